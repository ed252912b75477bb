package keep

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/journal"
)

const (
	// indexName is a folder of links to the areas outside the state folder. In a
	// link's target, mountMark follows the mount point.
	indexName = "stores"
	mountMark = "/./"
	// slowSuffix ends the name of a link to a mount that may stall.
	slowSuffix = ".slow"
)

// A Store is all of one user's areas, as one line sees them. It is not safe for
// use by several goroutines.
type Store struct {
	places.Line
	// Brief is set by a command that acts on what it has just read, and then ends.
	Brief     bool
	lastRead  *Line
	realState string
	digest    string
	// These are read when they are needed.
	boot      string
	epoch     int64
	epochRead time.Time

	mounts  []fsx.Mount
	answers map[string]bool // whether a mount that may stall has answered
	// Unreachable lists the areas that a search could not look into.
	Unreachable []Unreachable
	legacy      []bundle
	legacyRead  bool
}

// An Unreachable is a mount that holds an area, and cannot be used now.
type Unreachable struct {
	Mount string
	// Stalled is set if it does not answer, rather than is not mounted.
	Stalled bool
}

// Open returns the store. It creates nothing.
func Open(line places.Line) *Store {
	s := &Store{Line: line}
	if line.StateDir != "" {
		s.realState = fsx.Physical(line.StateDir)
	}
	s.digest = s.ownerDigest()
	return s
}

// Writable reports whether the state folder can be written to, as it cannot in
// an agent's sandbox.
func (s *Store) Writable() bool {
	existing, _ := state.Nearest(s.realState)
	return s.realState != "" && fsx.CanChange(fsx.Cwd, existing)
}

func (s *Store) mountOf(path string) fsx.Mount {
	if s.mounts == nil {
		s.mounts, _ = fsx.Mounts()
	}
	return fsx.MountOf(s.mounts, path)
}

// A reach says how far a search for areas goes.
type reach uint8

const (
	// indexed is nearby without the places that only a sandbox leaves out of the index.
	indexed reach = iota
	// nearby leaves out format 1, and touches no mount that may stall unless the
	// line works on it.
	nearby
	// local adds format 1.
	local
	// everywhere gives each other mount a moment to answer.
	everywhere
)

// areas returns those that exist.
func (s *Store) areas(how reach) []area {
	var candidates []area
	if s.realState != "" {
		candidates = append(candidates, s.homeArea(), s.legacyHomeArea())
	}
	if how > indexed || !s.Writable() {
		candidates = append(candidates, s.unindexedAreas()...)
	}
	candidates = append(candidates, s.indexedAreas(indexName, how)...)
	if how > nearby {
		candidates = append(candidates, s.indexedAreas(legacyIndexName, how)...)
	}
	var areas []area
	var seen []fsx.Stat // a bind mount gives an area a second path
	for _, a := range candidates {
		if a.legacy && how <= nearby {
			continue
		}
		stat, err := fsx.Lstat(a.root)
		if err == nil && isOwnFolder(stat) && !slices.ContainsFunc(seen, stat.Same) {
			areas, seen = append(areas, a), append(seen, stat)
			a.keepIgnored()
		}
	}
	return areas
}

// unindexedAreas lists the places that are searched even if no index names them:
// a sandbox may leave nowhere to keep an index.
func (s *Store) unindexedAreas() []area {
	var areas []area
	for dir := range fsx.Upwards(fsx.Physical(s.Dir)) {
		areas = append(areas, s.areaIn(dir), s.gitArea(dir), s.legacyAreaIn(dir))
	}
	for _, temp := range s.Temps() {
		areas = append(areas, s.tempArea(temp), s.legacyAreaIn(temp))
	}
	return areas
}

func (s *Store) indexedAreas(index string, how reach) (areas []area) {
	for _, dir := range state.Folders(s.StateDir) {
		links, _ := fsx.List(fsx.Cwd, dir+"/"+index)
		for _, link := range links {
			target, _ := os.Readlink(dir + "/" + index + "/" + link)
			a, ok := areaAt(filepath.Clean(target))
			if !ok || !strings.HasSuffix(a.root, s.digest) {
				continue
			}
			if point, _, marked := strings.Cut(target, mountMark); marked && point != "" && how == everywhere {
				if s.mountOf(point).Point != point && len(s.mounts) > 0 && !fsx.Exists(a.root) {
					s.cannotReach(Unreachable{Mount: point})
					continue
				}
			}
			if !a.legacy && !strings.HasSuffix(link, slowSuffix) || s.mayTouch(a.root, how) {
				areas = append(areas, a)
			}
		}
	}
	return areas
}

func (s *Store) cannotReach(u Unreachable) {
	if !slices.Contains(s.Unreachable, u) {
		s.Unreachable = append(s.Unreachable, u)
	}
}

// mayTouch reports whether a path can be used without the risk of hanging.
func (s *Store) mayTouch(path string, how reach) bool {
	mount := s.mountOf(path)
	if !mount.MayStall() || mount == s.mountOf(s.Project) {
		return true
	}
	if how < everywhere {
		return false
	}
	answered, asked := s.answers[mount.Point]
	if !asked {
		if s.answers == nil {
			s.answers = map[string]bool{}
		}
		answered = answers(mount.Point)
		s.answers[mount.Point] = answered
	}
	if !answered {
		s.cannotReach(Unreachable{mount.Point, true})
	}
	return answered
}

// Areas lists the folders that no deletion may touch. One in a git folder is not
// among them: it moves out of the way.
func (s *Store) Areas() (roots []string) {
	for _, a := range s.areas(local) {
		if a.site != InGitFolder {
			roots = append(roots, a.root)
		}
	}
	return roots
}

// register makes sure that a later process will find an area.
func (s *Store) register(a area) (err error) {
	for _, dir := range state.Folders(s.StateDir) {
		link := dir + "/" + indexName + "/" + places.Digest(a.root)
		if fsx.Exists(link) || fsx.Exists(link+slowSuffix) {
			return nil
		}
		mount := s.mountOf(a.root)
		if mount.MayStall() {
			link += slowSuffix
		}
		point := strings.TrimSuffix(mount.Point, "/")
		if err = state.Claim(dir); err == nil {
			err = state.MakePrivate(fsx.Parent(link))
		}
		if err == nil {
			err = os.Symlink(point+mountMark+a.root[len(point)+1:], link)
		}
		if err == nil || errors.Is(err, fs.ErrExist) {
			return nil
		}
	}
	if slices.Contains(s.unindexedAreas(), a) {
		return nil
	}
	return err
}

func (s *Store) unregister(a area) {
	if a.site == InStateFolder {
		return
	}
	for _, dir := range state.Folders(s.StateDir) {
		link := dir + "/" + indexName + "/" + places.Digest(a.root)
		_, _ = unix.Unlink(link), unix.Unlink(link+slowSuffix)
	}
	if fsx.Exists(a.root) {
		_ = s.register(a) // another process has made it again, and saw the old link
	}
}

// Log records an event. A log that cannot be written stops no deletion and no undo.
func (s *Store) Log(entry journal.Entry) {
	entry.Session = s.Session
	_ = journal.AppendIn(s.StateDir, entry)
}

// projectID stands for the project's folder, under whatever name.
func (s *Store) projectID() string {
	stat, _ := fsx.Lstat(s.Project)
	return places.Digest(strconv.FormatUint(stat.Inode, 10), strconv.FormatInt(stat.Born, 10))
}
