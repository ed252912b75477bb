package store

import (
	"errors"
	"fmt"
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
	homeAreaName = "store"         // in the state folder
	areaStem     = "safesh-store-" // elsewhere; beside a user's files, with a dot before it
	ignoreName   = ".gitignore"
	// Format 1 had these instead, which stay until they are imported.
	oldHomeAreaName, oldAreaStem = "kept", ".safesh-kept-"
	// historyName is the folder of an area that has all of format 3.
	historyName = "history"
)

// The folders in that.
const (
	stepsDir       = "steps"
	openDir        = "open"
	packsDir       = "packs"
	itemsDir       = "items"
	checkpointsDir = "checkpoints"
	scratchDir     = "scratch"
	// trashDir has what is released and not yet erased. It is made last, and removed first.
	trashDir = "trash"
)

var areaDirs = [...]string{stepsDir, openDir, packsDir, itemsDir, checkpointsDir, scratchDir, trashDir}

// A Site is the kind of place that an area is in.
type Site uint8

// The sites, best first.
const (
	InStateFolder Site = iota + 1
	InTempFolder
	InGitFolder
	// Beside is any other folder, which may or may not be in the project.
	Beside
)

// An area is a private folder of the store. Outside the state folder it exists only while
// it holds something.
type area struct {
	root string
	site Site
}

func (a area) history() string { return a.root + "/" + historyName }

func (a area) path(names ...string) string { return a.history() + "/" + strings.Join(names, "/") }

// reach returns the folder for whose paths an area's records count. Whoever can write beside an area may have
// written them, so that is its anchor. But with another user's HOME, as under sudo -E, there are no other records.
func (s *Store) reach(a area) string {
	if a.site != InStateFolder && state.IsAnothers(s.homeArea().root) {
		return "/"
	}
	return a.anchor()
}

// anchor returns the folder whose files the area is for. It is "/" for the state folder.
func (a area) anchor() string {
	switch a.site {
	case InStateFolder:
		return "/"
	case Beside:
		return fsx.Parent(a.root)
	}
	return fsx.Parent(fsx.Parent(a.root))
}

// areaAt recognises an area outside the state folder by its name.
func (s *Store) areaAt(root string) (area, bool) {
	if !filepath.IsAbs(root) {
		return area{}, false
	}
	name, parent := filepath.Base(root), filepath.Base(fsx.Parent(root))
	switch {
	case name == "."+areaStem+s.digest:
		return area{root, Beside}, true
	case name != areaStem+s.digest:
		return area{}, false
	case parent == ".git":
		return area{root, InGitFolder}, true
	}
	return area{root, InTempFolder}, parent == tempFolderName()
}

func tempFolderName() string { return filepath.Base(state.TempDir()) }

func (s *Store) homeArea() area { return area{s.realState + "/" + homeAreaName, InStateFolder} }

func (s *Store) tempArea(temp string) area {
	return area{fsx.Join(temp, tempFolderName()) + "/" + areaStem + s.digest, InTempFolder}
}

func (s *Store) gitArea(top string) area {
	return area{fsx.Join(top, ".git") + "/" + areaStem + s.digest, InGitFolder}
}

func (s *Store) areaIn(dir string) area { return area{fsx.Join(dir, "."+areaStem+s.digest), Beside} }

// isOwnFolder is false for a folder that another user could have put in an area's place.
func isOwnFolder(stat fsx.Stat) bool { return stat.Mode.IsDir() && stat.Owner == os.Geteuid() }

// makeArea creates an area if need be, and makes it private again after a chmod -R.
func (s *Store) makeArea(a area) error {
	stat, err := fsx.Lstat(a.root)
	if fsx.IsMissing(err) {
		if err = s.makeRoot(a); err == nil {
			stat, err = fsx.Lstat(a.root)
		}
	}
	if err == nil && isOwnFolder(stat) && stat.Mode.Perm()&0o777 != 0o700 {
		_ = fsx.Chmod(fsx.Cwd, a.root, 0o700)
		stat, err = fsx.Lstat(a.root)
	}
	if err != nil {
		return err
	}
	if !isOwnFolder(stat) || stat.Mode&0o077 != 0 {
		_ = unix.Rmdir(a.root)
		return fmt.Errorf("%s is not a private folder of this user's", a.root)
	}
	if !fsx.Exists(a.path(trashDir)) {
		if err := s.makeSubfolders(a); err != nil {
			s.removeIfEmpty(a)
			return err
		}
	}
	if a.site == InStateFolder {
		return nil
	}
	return s.register(a)
}

func (s *Store) makeRoot(a area) (err error) {
	switch a.site {
	case InStateFolder:
		err = state.Claim(s.realState)
	case InTempFolder:
		err = state.MakePrivate(fsx.Parent(a.root))
	}
	if err != nil {
		return err
	}
	return makeFolder(a.root)
}

func (s *Store) makeSubfolders(a area) error {
	s.known = nil
	if err := makeFolder(a.history()); err != nil {
		_ = unix.Rmdir(a.root)
		return err
	}
	if err := hideFromGit(a); err != nil {
		return err
	}
	return a.makeDirs()
}

func (a area) makeDirs() error {
	for _, dir := range areaDirs {
		if err := makeFolder(a.path(dir)); err != nil {
			return err
		}
	}
	return nil
}

// repair is for an area in use whose empty folders a cleanup of home has removed.
func (s *Store) repair(a area) bool { return !s.isEmpty(a) && a.makeDirs() == nil }

// hideFromGit makes git ignore an area, as home may be a repository too. One among a
// user's files also passes for another repository, which `git clean -fdx` leaves alone.
func hideFromGit(a area) error {
	if a.site == Beside {
		decoy := a.path(".git")
		err := errors.Join(makeFolder(decoy), makeFolder(decoy+"/objects"), makeFolder(decoy+"/refs"),
			os.WriteFile(decoy+"/HEAD", []byte("ref: refs/heads/none\n"), 0o600))
		if err != nil {
			return err
		}
	}
	return os.WriteFile(a.root+"/"+ignoreName, []byte("*\n"), 0o600)
}

// keepIgnored puts back the one file of an area that `git clean -x` takes.
func (a area) keepIgnored() {
	if a.site == Beside && !fsx.Exists(a.root+"/"+ignoreName) {
		_ = hideFromGit(a) // the next look tries again
	}
}

// removeIfEmpty removes an area that holds nothing, and that nobody uses.
func (s *Store) removeIfEmpty(a area) {
	if !s.isEmpty(a) {
		return
	}
	lock, err := lockArea(a, unix.LOCK_EX, 0)
	if err != nil {
		return
	}
	defer unix.Close(lock)
	if !s.isEmpty(a) || erase(a.path(trashDir)) != nil {
		return
	}
	s.known = nil
	_ = erase(a.history())
	for _, name := range []string{ignoreName, ".DS_Store"} {
		_ = unix.Unlink(a.root + "/" + name)
	}
	if unix.Rmdir(a.root) == nil {
		s.unregister(a)
	}
	if a.site == InTempFolder {
		_ = unix.Rmdir(fsx.Parent(a.root))
	}
}

// isEmpty is true too for an area with nothing but copies of the state folder's records.
func (s *Store) isEmpty(a area) bool {
	for _, dir := range areaDirs {
		if dir != stepsDir && slices.ContainsFunc(list(a.path(dir)), func(name string) bool { return name != indexFileName }) {
			return false
		}
	}
	for _, folder := range list(a.path(stepsDir)) {
		for _, name := range list(a.path(stepsDir, folder)) {
			if a.site == InStateFolder || !fsx.Exists(s.homeArea().path(stepsDir, folder, name)) {
				return false
			}
		}
	}
	return true
}

// AreaAround returns the area that path is, or lies in.
func (s *Store) AreaAround(path string) (root string, site Site, found bool) {
	if home := s.homeArea().root; s.realState != "" && fsx.Within(path, home) {
		return home, InStateFolder, true
	}
	if !strings.Contains(path, s.digest) {
		return "", 0, false
	}
	for dir := range fsx.Upwards(path) {
		if a, ok := s.areaAt(dir); ok && s.isSearched(a) {
			return dir, a.site, true
		}
	}
	return "", 0, false
}

// TrialStem begins the name of the empty folder on which doctor tries the gate. No checkpoint lists it.
const TrialStem = ".safesh-trial-"

// IsAreaName reports whether a folder's name is that of an area, of whichever user.
func IsAreaName(name string) bool {
	end := strings.LastIndex(name, "-") + 1
	hasStem := slices.Contains([]string{areaStem, "." + areaStem, oldAreaStem}, name[:end])
	return hasStem && places.IsID(name[end:]) // a digest has the form of an ID
}

// IsGitArea reports whether path is the place of an area in a git folder.
func (s *Store) IsGitArea(path string) bool {
	return strings.HasSuffix(path, "/.git/"+areaStem+s.digest)
}

// isIgnoreFile reports whether path is the file that keepIgnored puts back.
func (s *Store) isIgnoreFile(path string) bool {
	return strings.HasSuffix(path, "/."+areaStem+s.digest+"/"+ignoreName)
}

// Guards reports whether a change to path would harm the store.
func (s *Store) Guards(path string) bool {
	if _, _, inArea := s.AreaAround(path); inArea {
		return !s.isIgnoreFile(path)
	}
	if strings.Contains(path, "/"+oldAreaStem) {
		return true
	}
	return s.realState != "" && (fsx.Within(path, s.realState+"/"+registryName) || fsx.Within(path, s.realState+"/"+oldHomeAreaName))
}

// Owns reports whether a path is safesh's own, and so no part of any history.
func (s *Store) Owns(path string) bool {
	_, _, inArea := s.AreaAround(path)
	inState := s.realState != "" && fsx.Within(path, s.realState) && !fsx.Within(s.Project, s.realState)
	return inArea || inState || fsx.Within(path, s.realTemp) || state.InWorkspaceDir(path)
}
