package checkpoint

import (
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// mount puts a file system on a folder, in a namespace that only the test's thread is in.
func mount(t *testing.T, kind, dir string) {
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		t.Skip("mounting needs root: ", err)
	}
	procs := runtime.GOMAXPROCS(1) // so that a scan starts no goroutine
	must(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	must(t, unix.Mount(kind, dir, kind, 0, ""))
	t.Cleanup(func() {
		runtime.GOMAXPROCS(procs)
		_ = unix.Unmount(dir, unix.MNT_DETACH)
	})
}

// On ramfs, changes within one tick of the clock have the same times.
func TestEditsWithinOneTickAreSeen(t *testing.T) {
	base := fsx.Physical(t.TempDir())
	mount(t, "ramfs", base)
	worldAt(t, base).disturbAndCompare(2, 300)
}

func TestWhatAMountHidesOrShowsHasNotChanged(t *testing.T) {
	w := newWorld(t)
	w.write("mnt/below", "x")
	w.scan()
	mount(t, "tmpfs", w.path("mnt"))
	w.write("mnt/secret", "x")
	w.wantChanges("")
	w.wantCopied("", "mnt/secret")
	must(t, unix.Unmount(w.path("mnt"), 0))
	w.wantChanges("")
	w.wantCopied("mnt/below", "mnt/below")
}

func TestASecondWriteThroughAMappingIsSeen(t *testing.T) {
	w := newWorld(t)
	w.write("db", "0")
	file, err := os.OpenFile(w.path("db"), os.O_RDWR, 0)
	must(t, err)
	mapped, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_WRITE, unix.MAP_SHARED)
	must(t, err)
	defer func() { must(t, unix.Munmap(mapped)) }()
	must(t, file.Close())
	if !fsx.IsOpenForWriting(w.path("db")) {
		t.Skip("this file system has no leases")
	}
	mapped[0] = '1'
	settle()
	w.scan()
	mapped[0] = '2'
	if c := w.wantChanges("~db")[0]; w.content(c.Before) != "1" {
		t.Errorf("it had %q", w.content(c.Before))
	}
}
