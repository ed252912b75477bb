package watch

import (
	"cmp"
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// maxLinks is the kernel's own limit on the links in one path.
const maxLinks = 40

// A target is what a call's path names, reached through our own mounts. Its Stat is
// zero if there is nothing of that name.
type target struct {
	fsx.Entry
	in *folder
}

func (t target) exists() bool { return t.Stat.Mode != 0 }

// A lookup follows one path as the kernel will for the process that gave it.
type lookup struct {
	*call
	// root is the link in /proc that an absolute path starts from.
	root  string
	links int
}

// startLink names the link in /proc for a descriptor.
func startLink(dir int) string {
	if dir == unix.AT_FDCWD {
		return "cwd"
	}
	return "fd/" + strconv.Itoa(dir)
}

// resolve follows a path up to its last name, and with follow through that too. root and
// start are the links in /proc that an absolute and a relative path start from.
func (c *call) resolve(root, start, path string, follow bool) (target, error) {
	l := &lookup{call: c, root: root}
	if path == "" || path[0] == '/' {
		return l.find(nil, path, follow)
	}
	from, err := l.folderBehind(start)
	if err != nil {
		return target{}, err
	}
	return l.find(from, path, follow)
}

// find needs a folder to start from only for a relative path.
func (l *lookup) find(from *folder, path string, follow bool) (target, error) {
	dirPart, name := splitLast(path)
	if name == "" {
		return l.findFolder(from, path)
	}
	in, err := l.folderAt(from, dirPart)
	if err != nil {
		return target{}, err
	}
	if in.kind == procFolder && follow {
		return l.openFile(in.theirs, name)
	}
	t, err := in.entry(name)
	if err != nil || !follow || !t.Stat.Mode.IsLink() {
		return t, err
	}
	if !l.mayFollow() {
		return target{}, errNothingToKeep
	}
	path, _ = fsx.ReadLink(in.theirs, name)
	return l.find(in, path, follow)
}

// findFolder is find for a path that ends in a dot or two. Only its mode can be changed.
func (l *lookup) findFolder(from *folder, path string) (target, error) {
	if path == "" || l.action != actSetMode {
		return target{}, errNothingToKeep
	}
	folder, err := l.folderAt(from, path)
	if err != nil || folder.path == "/" {
		return target{}, cmp.Or(err, errNothingToKeep)
	}
	above, err := l.folderAt(folder, "..")
	if err != nil {
		return target{}, err
	}
	return above.entry(filepath.Base(folder.path))
}

// splitLast gives no name for a path that ends in none that could be removed or made.
func splitLast(path string) (dirPart, name string) {
	path = strings.TrimRight(path, "/")
	cut := strings.LastIndexByte(path, '/') + 1
	if name = path[cut:]; name == "." || name == ".." {
		return "", ""
	}
	return path[:cut], name
}

func (l *lookup) mayFollow() bool {
	l.links++
	return l.links <= maxLinks
}

// folderBehind returns the folder that a link of the process leads to.
func (l *lookup) folderBehind(link string) (*folder, error) {
	stat, err := statThrough(l.process.dir, link)
	if f := l.folders.known[identify(stat)]; err == nil && f != nil {
		return f, nil
	}
	dir, err := l.openBehind(link)
	if err != nil {
		return nil, err
	}
	return l.folders.adopt(dir, l.process)
}

func (l *lookup) openBehind(link string) (int, error) {
	dir, err := unix.Openat(l.process.dir, link, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.EACCES) || errors.Is(err, unix.EPERM) {
		err = errUnreadable
	}
	return dir, err
}

// folderAt returns the folder at a path, which may be relative to another.
func (l *lookup) folderAt(from *folder, path string) (_ *folder, err error) {
	if path == "" {
		return from, nil
	}
	// A path without links means the same to us as to the process.
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	if path[0] == '/' {
		how.Resolve |= unix.RESOLVE_IN_ROOT
		if from, err = l.folderBehind(l.root); err != nil {
			return nil, err
		}
	}
	dir, err := unix.Openat2(from.theirs, path, &how)
	if err != nil && !fsx.IsMissing(err) {
		dir, err = l.walk(from.theirs, path)
	}
	if err != nil {
		return nil, err
	}
	return l.folders.adopt(dir, l.process)
}

// walk opens a folder one name at a time.
func (l *lookup) walk(from int, path string) (dir int, err error) {
	if path[0] == '/' {
		dir, err = l.openBehind(l.root)
	} else {
		dir, err = fsx.Open(from, ".", unix.O_PATH, 0)
	}
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if err != nil {
			break
		}
		above := dir
		dir, err = l.step(above, name)
		unix.Close(above)
	}
	return dir, err
}

func (l *lookup) step(dir int, name string) (int, error) {
	if name == ".." && l.isRoot(dir) {
		name = "."
	}
	next, err := fsx.Open(dir, name, unix.O_PATH|unix.O_DIRECTORY, 0)
	if !errors.Is(err, unix.ENOTDIR) && !errors.Is(err, unix.ELOOP) {
		return next, err
	}
	switch {
	case !l.mayFollow():
		return -1, errNothingToKeep
	case kindOf(dir) != procFolder:
		if path, err := fsx.ReadLink(dir, name); err == nil {
			return l.walk(dir, path)
		}
		return -1, errNothingToKeep
	case name == "self" || name == "thread-self":
		return fsx.Open(l.process.dir, ".", unix.O_PATH, 0)
	}
	return unix.Openat(dir, name, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
}

func (l *lookup) isRoot(dir int) bool {
	root, _ := statThrough(l.process.dir, l.root)
	here, _ := fsx.StatAt(dir, "")
	return identify(root) == identify(here)
}

// openFile finds the regular file or the folder behind a link of /proc, by the name that it has now.
func (c *call) openFile(dir int, link string) (target, error) {
	stat, err := statThrough(dir, link)
	if errors.Is(err, unix.EACCES) {
		return target{}, errUnreadable
	}
	isFileOrFolder := stat.Mode.IsFile() || stat.Mode.IsDir()
	if err != nil || stat.Links == 0 || !isFileOrFolder {
		return target{}, errNothingToKeep
	}
	path, err := fsx.ReadLink(dir, link)
	if err != nil {
		return target{}, errNothingToKeep
	}
	// The path is from the top of the process's mounts, whatever its root is.
	if root, _ := fsx.ReadLink(c.process.dir, "root"); root != "/" {
		path = strings.TrimPrefix(path, root)
	}
	t, err := c.resolve("root", "", path, false)
	if err == nil && t.Stat.Inode != stat.Inode {
		err = errNothingToKeep
	}
	return t, err
}
