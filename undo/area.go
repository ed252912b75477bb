package undo

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/journal"
	"safesh/internal/state"
	"safesh/snapshot"
)

const (
	homeAreaName = "kept"          // in the state folder
	areaPrefix   = ".safesh-kept-" // on every other volume
	indexName    = "areas"         // links to those, in the state folder
)

// A Store is all of one user's holding areas. An area exists only while it
// holds something.
type Store struct {
	// DataDir is the state folder, and WorkDir where the line began.
	DataDir, WorkDir string
	// Session is the one on whose behalf the store is used.
	Session string
}

// digest returns eight hexadecimal digits that stand for the parts.
func digest(parts ...string) string {
	sum := fnv.New64a()
	sum.Write([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%08x", uint32(sum.Sum64()>>32^sum.Sum64()))
}

// areaName is the name of an area outside the state folder. Users, and state
// folders such as the demo's, never share one.
func (s Store) areaName() string {
	return areaPrefix + digest(strconv.Itoa(os.Geteuid()), s.DataDir)
}

// homeArea returns the area in the state folder, with links resolved, or "".
func (s Store) homeArea() string {
	if s.DataDir == "" {
		return ""
	}
	existing, _ := state.Nearest(s.DataDir)
	return filepath.Join(snapshot.Physical(existing), strings.TrimPrefix(s.DataDir, existing), homeAreaName)
}

// areas returns those that exist. It creates nothing.
func (s Store) areas() []string {
	name := s.areaName()
	places := append([]string{s.homeArea()}, s.nearbyAreas()...)
	for _, dir := range state.Folders(s.DataDir) {
		index := filepath.Join(dir, indexName)
		links, _ := listDir(index)
		for _, link := range links {
			if area, _ := os.Readlink(filepath.Join(index, link)); filepath.Base(area) == name {
				places = append(places, area)
			}
		}
	}
	var areas []string
	seen := map[[2]uint64]bool{} // a bind mount gives an area a second path
	for _, place := range places {
		stat, err := lstat(place)
		if identity := [2]uint64{stat.volume.device, stat.inode}; err == nil && isPrivate(stat) && !seen[identity] {
			seen[identity] = true
			areas = append(areas, place)
		}
	}
	return areas
}

// nearbyAreas lists the places that are searched even if no index names them:
// a sandbox may leave nowhere to keep an index.
func (s Store) nearbyAreas() []string {
	name := s.areaName()
	var places []string
	for _, dir := range append(lineage(snapshot.Physical(s.WorkDir)), snapshot.Physical("/tmp"), snapshot.Physical(os.TempDir())) {
		places = append(places, filepath.Join(dir, name))
	}
	return places
}

// isPrivate is false for a folder that came with a clone, or that another user
// could have filled.
func isPrivate(stat status) bool {
	return stat.isDir() && stat.owner == os.Geteuid() && stat.mode&0o077 == 0
}

// placesFor lists where the entries of a folder could be kept, best first: the
// state folder, /tmp if they are in it, and then each ancestor on their volume
// from the top down. The higher an area is, the less likely that a script wants
// to remove the folder around it.
func (s Store) placesFor(dir string) []string {
	here, err := lstat(dir)
	if err != nil {
		return nil
	}
	onVolume := func(path string) bool {
		stat, err := lstat(path)
		return err == nil && stat.volume == here.volume
	}
	var places []string
	if home := s.homeArea(); home != "" {
		if existing, _ := state.Nearest(home); onVolume(existing) {
			places = append(places, home)
		}
	}
	name := s.areaName()
	ancestors := lineage(dir)
	for _, ancestor := range slices.Concat([]string{snapshot.Physical("/tmp")}, ancestors) {
		place := filepath.Join(ancestor, name)
		if slices.Contains(ancestors, ancestor) && !slices.Contains(places, place) && onVolume(ancestor) {
			places = append(places, place)
		}
	}
	return places
}

// makeArea creates an area if need be. It returns an error that isMissing if
// another process has tidied it away meanwhile.
func makeArea(area string) error {
	if filepath.Base(area) == homeAreaName {
		if err := state.Claim(filepath.Dir(area)); err != nil {
			return err
		}
	}
	if err := os.Mkdir(area, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	stat, err := lstat(area)
	if err == nil && !isPrivate(stat) {
		_ = unix.Rmdir(area)
		err = fmt.Errorf("%s is not a private folder of this user's", area)
	}
	return err
}

// register makes sure that a later process will find an area.
func (s Store) register(area string) error {
	if filepath.Base(area) == homeAreaName {
		return nil
	}
	var err error
	for _, dir := range state.Folders(s.DataDir) {
		index := filepath.Join(dir, indexName)
		if err = state.Claim(dir); err == nil {
			err = state.MakePrivate(index)
		}
		if err == nil {
			err = os.Symlink(area, filepath.Join(index, digest(area)))
		}
		if err == nil || errors.Is(err, fs.ErrExist) {
			return nil
		}
	}
	if slices.Contains(s.nearbyAreas(), area) {
		return nil
	}
	return err
}

// tidy removes an area if it is empty.
func (s Store) tidy(area string) {
	if unix.Rmdir(area) != nil || filepath.Base(area) == homeAreaName {
		return
	}
	for _, dir := range state.Folders(s.DataDir) {
		_ = unix.Unlink(filepath.Join(dir, indexName, digest(area)))
	}
	if _, err := lstat(area); err == nil {
		_ = s.register(area) // another process has made it again, and saw the old link
	}
}

// log records an event. A log that cannot be written stops no deletion and no undo.
func (s Store) log(entry journal.Entry) {
	entry.Session = s.Session
	_ = journal.AppendIn(s.DataDir, entry)
}

// lineage lists the ancestors of an absolute path from the top down, and then the path.
func lineage(path string) []string {
	if !filepath.IsAbs(path) {
		return nil
	}
	paths := []string{filepath.Clean(path)}
	for path = paths[0]; path != "/"; paths = append(paths, path) {
		path = filepath.Dir(path)
	}
	slices.Reverse(paths)
	return paths
}

// A pathSet holds absolute paths whose parents are resolved.
type pathSet map[string]bool

// covering returns the member that is path or holds it.
func (set pathSet) covering(path string) (member string, found bool) {
	for _, ancestor := range lineage(path) {
		if set[ancestor] {
			return ancestor, true
		}
	}
	return "", false
}
