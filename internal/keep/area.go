package keep

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

const (
	homeAreaName = "store"         // in the state folder
	areaStem     = "safesh-store-" // elsewhere; beside a user's files, with a dot before it
	linesName    = "lines"
	goneName     = "gone" // in lines: what is released, and not yet erased
	ignoreName   = ".gitignore"
)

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

// An area is a private folder that holds parts of lines. It exists only while it
// holds something.
type area struct {
	root   string
	site   Site
	legacy bool
}

// lines returns the folder with the parts.
func (a area) lines() string {
	if a.legacy {
		return a.root
	}
	return a.root + "/" + linesName
}

// anchor returns the folder whose files the area is for. Whoever can write there
// may have written the records. It is "" for the state folder.
func (a area) anchor() string {
	switch a.site {
	case InStateFolder:
		return ""
	case Beside:
		return fsx.Parent(a.root)
	}
	return fsx.Parent(fsx.Parent(a.root))
}

// areaAt recognises an area outside the state folder by its name.
func areaAt(root string) (area, bool) {
	switch name := filepath.Base(root); {
	case !filepath.IsAbs(root):
	case strings.HasPrefix(name, legacyStem):
		return area{root, Beside, true}, true
	case strings.HasPrefix(name, "."+areaStem):
		return area{root, Beside, false}, true
	case strings.HasPrefix(name, areaStem) && filepath.Base(fsx.Parent(root)) == ".git":
		return area{root, InGitFolder, false}, true
	case strings.HasPrefix(name, areaStem) && filepath.Base(fsx.Parent(root)) == tempFolderName():
		return area{root, InTempFolder, false}, true
	}
	return area{}, false
}

func tempFolderName() string { return filepath.Base(state.TempDir()) }

// ownerDigest is in the name of each area outside the state folder. Users, and
// state folders such as the demo's, never share one.
func (s *Store) ownerDigest() string { return places.Digest(strconv.Itoa(os.Geteuid()), s.StateDir) }

func (s *Store) homeArea() area { return area{s.realState + "/" + homeAreaName, InStateFolder, false} }

func (s *Store) tempArea(temp string) area {
	return area{fsx.Join(temp, tempFolderName()) + "/" + areaStem + s.digest, InTempFolder, false}
}

func (s *Store) gitArea(top string) area {
	return area{fsx.Join(top, ".git") + "/" + areaStem + s.digest, InGitFolder, false}
}

func (s *Store) areaIn(dir string) area {
	return area{fsx.Join(dir, "."+areaStem+s.digest), Beside, false}
}

// isOwnFolder is false for a folder that another user could have put in an area's place.
func isOwnFolder(stat fsx.Stat) bool { return stat.Mode.IsDir() && stat.Owner == os.Geteuid() }

// makeArea creates an area if need be, and makes it private again after a chmod -R.
// It returns an error that fsx.IsMissing if another process tidies it away meanwhile.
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
	if err == nil && (!isOwnFolder(stat) || stat.Mode&0o077 != 0) {
		_ = unix.Rmdir(a.root)
		err = fmt.Errorf("%s is not a private folder of this user's", a.root)
	}
	if err == nil && !fsx.Exists(a.lines()+"/"+goneName) {
		err = errors.Join(makeFolder(fsx.Cwd, a.lines()), makeFolder(fsx.Cwd, a.lines()+"/"+goneName))
	}
	if err == nil && a.site == Beside && !fsx.Exists(a.root+"/"+ignoreName) {
		err = hideFromGit(a)
	}
	if err == nil && a.site != InStateFolder {
		err = s.register(a)
	}
	return err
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
	return makeFolder(fsx.Cwd, a.root)
}

// makeFolder makes a private folder, unless it exists, whatever the umask.
func makeFolder(dir int, name string) error {
	err := unix.Mkdirat(dir, name, 0o700)
	if errors.Is(err, unix.EEXIST) {
		return nil
	}
	if err != nil {
		return &fs.PathError{Op: "mkdir", Path: name, Err: err}
	}
	if !fsx.CanChange(dir, name) {
		return fsx.Chmod(dir, name, 0o700)
	}
	return nil
}

// hideFromGit makes git ignore an area, and take its lines for another
// repository, which `git clean -fdx` and `git stash -a` leave alone.
func hideFromGit(a area) error {
	decoy := a.lines() + "/.git"
	return errors.Join(
		makeFolder(fsx.Cwd, decoy), makeFolder(fsx.Cwd, decoy+"/objects"), makeFolder(fsx.Cwd, decoy+"/refs"),
		os.WriteFile(decoy+"/HEAD", []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(a.root+"/"+ignoreName, []byte("*\n"), 0o600),
	)
}

// keepIgnored puts back the one file of an area that `git clean -x` takes.
func (a area) keepIgnored() {
	if a.site == Beside && !a.legacy && !fsx.Exists(a.root+"/"+ignoreName) && fsx.Exists(a.lines()+"/.git") {
		_ = hideFromGit(a) // the next look tries again
	}
}

// removeIfEmpty removes an area that holds no line.
func (s *Store) removeIfEmpty(a area) {
	if a.legacy {
		s.removeLegacyArea(a)
		return
	}
	if !holdsLittle(a.lines()) {
		return
	}
	// Whoever adds a line holds this lock. A full disk may have no room for it.
	if c, err := lockCatalogue(a); err == nil {
		defer c.close()
	}
	names, _ := fsx.List(fsx.Cwd, a.lines())
	holdsLine := slices.ContainsFunc(names, func(name string) bool { _, ok := parseKey(name); return ok })
	if holdsLine || fsx.IsOccupied(unix.Rmdir(a.lines()+"/"+goneName)) {
		return
	}
	for _, name := range append(names, catalogueName) {
		_ = fsx.EraseAt(fsx.Cwd, a.lines()+"/"+name, name)
	}
	_ = unix.Rmdir(a.lines())
	for _, name := range []string{ignoreName, ".DS_Store"} {
		_ = unix.Unlink(a.root + "/" + name)
	}
	if unix.Rmdir(a.root) == nil {
		s.unregister(a)
	}
}

// holdsLittle reports whether a folder is small enough to be listed in passing.
func holdsLittle(path string) bool {
	dir, err := fsx.OpenDir(fsx.Cwd, path)
	if err != nil {
		return fsx.IsMissing(err)
	}
	defer unix.Close(dir)
	var buffer [2048]byte
	_, _ = fsx.ReadSome(dir, buffer[:])
	more, err := fsx.ReadSome(dir, buffer[:])
	return len(more) == 0 && err == nil
}

// AreaAround returns the area that path is, or lies in, going by names alone.
func (s *Store) AreaAround(path string) (root string, site Site, found bool) {
	for _, home := range []string{s.homeArea().root, s.legacyHomeArea().root} {
		if s.realState != "" && fsx.Within(path, home) {
			return home, InStateFolder, true
		}
	}
	if !strings.Contains(path, s.digest) {
		return "", 0, false
	}
	for dir := range fsx.Upwards(path) {
		if a, ok := areaAt(dir); ok && strings.HasSuffix(dir, s.digest) {
			return dir, a.site, true
		}
	}
	return "", 0, false
}

func (s *Store) isGitArea(path string) bool {
	return strings.HasSuffix(path, "/.git/"+areaStem+s.digest)
}

// isIgnoreFile reports whether path is the file that keepIgnored puts back.
func (s *Store) isIgnoreFile(path string) bool {
	dir, found := strings.CutSuffix(path, "/"+ignoreName)
	return found && filepath.Base(dir) == "."+areaStem+s.digest
}

// Guards reports whether a change to path would harm the store.
func (s *Store) Guards(path string) bool {
	_, _, inArea := s.AreaAround(path)
	return inArea && !s.isIgnoreFile(path) || s.realState != "" && fsx.Within(path, s.realState+"/"+indexName)
}
