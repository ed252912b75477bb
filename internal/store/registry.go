package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

const (
	// registryName is a folder of links to the areas outside the state folder. In a
	// link's target, mountMark follows the mount point.
	registryName = "stores"
	mountMark    = "/./"
	// slowSuffix ends the name of a link to a mount that may stall.
	slowSuffix = ".slow"
)

// An Unreachable is a mount that holds an area, and cannot be used now.
type Unreachable struct {
	Mount string
	// Stalled is set if it does not answer, rather than is not mounted.
	Stalled bool
}

// LookEverywhere makes the store search the mounts that may stall too, and note those
// that are out of reach. No line waits for that; a command about the history does.
func (s *Store) LookEverywhere() {
	s.looksEverywhere = true
	s.known = nil
}

// WorksAt makes the store search the mounts of some paths too, which its line waits for in any case.
func (s *Store) WorksAt(paths []string) {
	s.worksAt = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.worksAt, paths))))
	if s.hasPassedOver {
		s.known = nil
	}
}

// areas returns those that exist, the state folder's first.
func (s *Store) areas() []area {
	if s.known == nil {
		s.known = []area{}
		for _, a := range s.roots() {
			if fsx.Exists(a.path(trashDir)) || s.repair(a) {
				s.known = append(s.known, a)
				a.keepIgnored()
			}
		}
	}
	return s.known
}

// roots is areas, with those that hold only an older format.
func (s *Store) roots() (areas []area) {
	var home []area
	if s.realState != "" {
		home = append(home, s.homeArea())
	}
	var seen []fsx.Stat // a bind mount gives an area a second path
	for _, a := range slices.Concat(home, s.unregisteredAreas(), s.registeredAreas()) {
		stat, err := fsx.Lstat(a.root)
		if err == nil && isOwnFolder(stat) && !slices.ContainsFunc(seen, stat.Same) {
			areas = append(areas, a)
			seen = append(seen, stat)
		}
	}
	return areas
}

// unregisteredAreas lists the places that are searched even if no link names them:
// a sandbox may leave nowhere to put a link.
func (s *Store) unregisteredAreas() []area {
	var areas []area
	for dir := range fsx.Upwards(s.RealDir()) {
		areas = append(areas, s.areaIn(dir), s.gitArea(dir))
	}
	for _, temp := range s.Temps() {
		areas = append(areas, s.tempArea(temp))
	}
	return areas
}

func (s *Store) registeredAreas() (areas []area) {
	for _, dir := range state.Folders(s.StateDir) {
		for _, link := range list(dir + "/" + registryName) {
			target, _ := os.Readlink(dir + "/" + registryName + "/" + link)
			a, ok := s.areaAt(filepath.Clean(target))
			if !ok {
				continue
			}
			if strings.HasSuffix(link, slowSuffix) && !s.MayTouch(a.root) {
				s.hasPassedOver = true
				continue
			}
			if point, _, marked := strings.Cut(target, mountMark); marked && s.isUnmounted(point) && !fsx.Exists(a.root) {
				s.cannotReach(Unreachable{Mount: point})
				continue
			}
			areas = append(areas, a)
		}
	}
	return areas
}

func (s *Store) isUnmounted(point string) bool {
	return s.looksEverywhere && point != "" && s.mountOf(point).Point != point && len(s.mounts) > 0
}

func (s *Store) mountOf(path string) fsx.Mount {
	if s.mounts == nil {
		s.mounts, _ = fsx.Mounts()
	}
	return fsx.MountOf(s.mounts, path)
}

func (s *Store) cannotReach(u Unreachable) {
	if !slices.Contains(s.Unreachable, u) {
		s.Unreachable = append(s.Unreachable, u)
	}
}

// MayTouch reports whether a path can be used without the risk of hanging.
func (s *Store) MayTouch(path string) bool {
	mount := s.mountOf(path)
	isOnIt := func(other string) bool { return s.mountOf(other) == mount }
	if !mount.MayStall() || isOnIt(s.Project) || slices.ContainsFunc(s.worksAt, isOnIt) {
		return true
	}
	if !s.looksEverywhere {
		return false
	}
	answered, asked := s.answers[mount.Point]
	if !asked {
		answered = answers(mount.Point)
		s.answers[mount.Point] = answered
	}
	if !answered {
		s.cannotReach(Unreachable{mount.Point, true})
	}
	return answered
}

// Roots lists the folder of each area, whatever format is in it.
func (s *Store) Roots() (roots []string) {
	for _, a := range s.roots() {
		roots = append(roots, a.root)
	}
	return roots
}

// Areas lists the folders that no deletion may touch. One in a git folder is not among
// them: it moves out of the way.
func (s *Store) Areas() []string { return slices.DeleteFunc(s.Roots(), s.IsGitArea) }

// isSearched is false for a folder that only has an area's name, as in a copy of a project. Its files are like any others.
func (s *Store) isSearched(a area) bool {
	return slices.Contains(s.unregisteredAreas(), a) || slices.Contains(s.registeredAreas(), a)
}

// register makes sure that a later process will find an area.
func (s *Store) register(a area) (err error) {
	for _, dir := range state.Folders(s.StateDir) {
		link := dir + "/" + registryName + "/" + places.Digest(a.root)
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
	if slices.Contains(s.unregisteredAreas(), a) {
		return nil
	}
	return err
}

func (s *Store) unregister(a area) {
	for _, dir := range state.Folders(s.StateDir) {
		link := dir + "/" + registryName + "/" + places.Digest(a.root)
		_ = unix.Unlink(link)
		_ = unix.Unlink(link + slowSuffix)
	}
	if fsx.Exists(a.history()) {
		_ = s.register(a) // another process has made it again, and saw the old link
	}
}
