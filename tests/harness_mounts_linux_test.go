package tests

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// ownMounts gives the test's thread, and so its children, a mount namespace
// that ends with the test.
func ownMounts(t *testing.T) {
	t.Helper()
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		t.Skip("mounting needs root: ", err)
	}
	must(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
}

// mount mounts something on a folder, which it makes, until the test ends. Call ownMounts first.
func mount(w *world, name, source, kind string, flags uintptr, options string) {
	w.t.Helper()
	w.create(name + "/")
	must(w.t, unix.Mount(source, w.path(name), kind, flags, options))
	w.t.Cleanup(func() { _ = unix.Unmount(w.path(name), unix.MNT_DETACH) })
}

// inVolume returns a world whose project is the top of a mount, as in a container.
func inVolume(t *testing.T, files ...string) *world {
	w := newWorld(t)
	w.create(w.base + "/volume/")
	mount(w, ".", w.base+"/volume", "", unix.MS_BIND, "")
	w.create(files...)
	return w
}

// mountImage puts a new file system of some kind and size on a folder.
func mountImage(w *world, dir, kind string, size int64) {
	w.t.Helper()
	image := w.base + "/" + filepath.Base(dir) + ".image"
	w.create(dir+"/", image)
	must(w.t, os.Truncate(image, size))
	w.exec(need(w.t, "mkfs."+kind), "-q", image).wantStatus(0)
	if r := w.exec(need(w.t, "mount"), "-o", "loop", image, w.path(dir)); r.status != 0 {
		w.t.Skip("this kernel cannot mount it: ", r.stderr)
	}
	w.t.Cleanup(func() { _ = unix.Unmount(w.path(dir), unix.MNT_DETACH) })
}

// fillDisk leaves so many bytes free on the disk of a folder.
func fillDisk(w *world, dir string, free int64) {
	w.t.Helper()
	var disk unix.Statfs_t
	must(w.t, unix.Statfs(w.path(dir), &disk))
	filler, err := os.CreateTemp(w.path(dir), "filler")
	must(w.t, err)
	defer filler.Close()
	if bytes := int64(disk.Bavail)*disk.Bsize - free; bytes != 0 {
		must(w.t, unix.Fallocate(int(filler.Fd()), 0, 0, bytes))
	}
}

// allocate makes a file that takes so many bytes on disk.
func allocate(w *world, name string, bytes int64) {
	w.t.Helper()
	w.write(name, "")
	file, err := os.OpenFile(w.path(name), os.O_WRONLY, 0)
	must(w.t, err)
	defer file.Close()
	must(w.t, unix.Fallocate(int(file.Fd()), 0, 0, bytes))
}
