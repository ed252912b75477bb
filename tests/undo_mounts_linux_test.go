package tests

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"safesh/internal/journal"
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

func (w *world) mountAt(name, source, kind string, flags uintptr, options string) {
	w.t.Helper()
	w.create(name + "/")
	must(w.t, unix.Mount(source, w.path(name), kind, flags, options))
	w.t.Cleanup(func() { _ = unix.Unmount(w.path(name), unix.MNT_DETACH) })
}

// fillDisk leaves so many bytes free on the disk of a folder.
func (w *world) fillDisk(dir string, free int64) {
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
func (w *world) allocate(name string, bytes int64) {
	w.t.Helper()
	w.write(name, "")
	file, err := os.OpenFile(w.path(name), os.O_WRONLY, 0)
	must(w.t, err)
	defer file.Close()
	must(w.t, unix.Fallocate(int(file.Fd()), 0, 0, bytes))
}

func TestSecondFileSystem(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t, "here/f", "../source/")
	disk, bound := w.base+"/disk", w.base+"/bound"
	w.mountAt(disk, "tmpfs", "tmpfs", 0, "size=8m")
	w.mountAt(bound, w.path("../source"), "", unix.MS_BIND, "")
	w.create(disk+"/me/project/build/f", bound+"/build/f")
	w = w.unprivileged()
	must(t, os.Chown(disk, 0, 0)) // the top of a volume is rarely writable
	must(t, os.Chmod(disk, 0o755))
	roots := []string{"here", disk + "/me/project/build", bound + "/build"}
	before := w.inventory(roots[:2]...) // the top of a mount has no place out of sight, so the last is copied
	w.deleteReviewed("rm -rf " + strings.Join(roots, " ")).undoID()
	w.wantGone(roots...)
	if areas, _ := filepath.Glob(disk + "/me/.safesh-store-*/history/items/*/f"); len(areas) != 1 {
		t.Fatalf("on the second disk: %v", w.inventory(disk).paths())
	}
	w.in(w.home).safesh("undo").wantStatus(0)
	w.wantInventory(before, roots[:2]...)
	w.wantPresent(bound + "/build/f")
	w.wantNoArea()

	w.allocate(roots[1]+"/f", 100<<10)
	w.allocate("here/f", 100<<10)
	w.guardedRm("-r", roots[1]).wantStatus(0)
	w.configure(`keep_max = "150KiB"`)
	w.guardedRm("-r", "here").wantStatus(0)
	if areas, _ := filepath.Glob(disk + "/me/.safesh-store-*"); len(areas) > 0 {
		t.Errorf("expiry missed the second disk: %v", areas)
	}
}

func TestNearlyFullDisk(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	begin := func() *world {
		w := newWorld(t)
		w.mountAt("disk", "tmpfs", "tmpfs", 0, "size=4m")
		for _, name := range []string{"oldest", "older", "new"} {
			w.allocate("disk/"+name+"/f", 400<<10)
		}
		w.guardedRm("-r", "disk/oldest").wantStatus(0)
		w.guardedRm("-r", "disk/older").wantStatus(0)
		return w
	}

	// A reviewed deletion is kept, and takes no more room than it did.
	for _, free := range []int64{40 << 10, 0} {
		w := begin()
		w.fillDisk("disk", free)
		w.deleteReviewed("rm -rf disk/new").undoID()
		w.sh("safesh undo && safesh undo && safesh undo").wantStatus(0)
		w.wantPresent("disk/new/f", "disk/older/f", "disk/oldest/f")
	}

	// An unreviewed one frees its space, and pushes nothing out.
	for _, free := range []int64{40 << 10, 0} {
		w := begin()
		w.fillDisk("disk", free)
		if r := w.guardedRm("-r", "disk/new"); !r.isSilentSuccess() {
			t.Errorf("a script saw the guard: %s", r)
		}
		w.allocate("disk/next", 400<<10)
		if removed := w.logged(journal.Removed); len(removed) != 1 || !strings.Contains(removed[0].Reason, "nearly full") {
			t.Errorf("logged %+v", removed)
		}
		w.safesh("undo", "disk/new").wantStatus(1).wantStderr("nearly full")
		w.safesh("undo", "disk/older", "disk/oldest").wantStatus(0)
		w.wantPresent("disk/older/f", "disk/oldest/f")
	}
}

func TestDiskThatFillsAfterThePromise(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t, "here/f")
	w.mountAt("disk", "tmpfs", "tmpfs", 0, "size=1m")
	w.create("disk/build/f")
	before := w.inventory("here", "disk/build")
	w.deleteReviewed("cat /dev/zero >disk/filler; rm -rf here disk/build").wantStatus(77).wantStderr("deleted nothing", "no space left")
	w.wantInventory(before, "here", "disk/build")
	w.wantNoArea()
}

func TestUndoAndPurgeOnAFullDisk(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t)
	w.mountAt(w.home, "tmpfs", "tmpfs", 0, "size=1m")
	w = w.with("SAFESH_STATE_DIR=" + w.home + "/state")
	w.create("a/f", "b/f")
	w.guardedRm("-r", "a").wantStatus(0)
	w.guardedRm("-r", "b").wantStatus(0)
	w.fillDisk(".", 0)
	w.safesh("undo").wantStatus(0)
	w.wantPresent("b/f")
	w.fillDisk(".", 0)
	w.safesh("purge", "--all").wantStatus(0)
	w.wantGone("a", w.home+"/state/store")
}

func TestOverlay(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t)
	layers := w.base + "/layers"
	w.mountAt(layers, "tmpfs", "tmpfs", 0, "")
	w.create(layers+"/lower/image/f", layers+"/lower/image2/f", layers+"/lower/file", layers+"/upper/", layers+"/work/")
	w.mountAt("merged", "overlay", "overlay", 0, "redirect_dir=off,lowerdir="+layers+"/lower,upperdir="+layers+"/upper,workdir="+layers+"/work")
	w = w.in("merged")
	w.create("merged/made/f", "merged/image/new", "merged/image2/new")
	all := []string{"merged/made/f", "merged/file", "merged/image/f", "merged/image/new", "merged/image2/f", "merged/image2/new"}
	for _, inRepository := range []bool{false, true} {
		if inRepository {
			w.create("merged/.git/")
		}
		w.deleteReviewed("rm -rf made file image").undoID()
		if r := w.guardedRm("-r", "image2"); !r.isSilentSuccess() {
			t.Errorf("a script saw the guard: %s", r)
		}
		w.wantGone("merged/made", "merged/file", "merged/image", "merged/image2")
		w.sh("safesh undo && safesh undo").wantStatus(0)
		w.wantPresent(all...)
		w.wantNoArea()
	}
}

func TestMountsAreNeitherKeptNorPurged(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t, "precious/f", "build/mnt/", "old/mnt/")
	t.Cleanup(func() { _ = unix.Unmount(w.path("build/mnt"), unix.MNT_DETACH) })
	w.deleteReviewed("mount --bind precious build/mnt; rm -rf build").wantStatus(77).wantStderr("mount point")
	w.guardedRm("-rf", "build").wantStatus(77)
	w.guardedRm("-rf", "old").wantStatus(0)
	inside, _ := filepath.Glob(w.state + "/store/history/items/*/mnt")
	must(t, unix.Mount(w.path("precious"), inside[0], "", unix.MS_BIND, ""))
	w.safesh("purge", "--all").wantStatus(1).wantStderr("busy")
	w.wantPresent("precious/f", "build/mnt/f")
	inside, _ = filepath.Glob(w.state + "/store/history/trash/*/mnt")
	must(t, unix.Unmount(inside[0], 0))
	w.safesh("purge", "--all").wantStatus(0)
	w.wantNoArea()
}

func TestUndoInASandbox(t *testing.T) {
	t.Parallel()
	bwrap, git := need(t, "bwrap"), need(t, "git")
	w := newWorld(t, "build/f", "src/gen/f", "src/main.c").with("SAFESH_STATE_DIR=")
	w.finish(w.command(git, "init", "-q")).wantStatus(0)
	temp := w.base + "/tmp"
	// The home is read-only, and the workspace is a mount of its own.
	sandboxed := func(dir string, keepsTemp bool, args ...string) result {
		options := []string{"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--bind", w.app, w.app, "--tmpfs", temp}
		if keepsTemp {
			options = append(options, "--bind", temp, temp)
		}
		return w.finish(w.in(dir).command(bwrap, append(append(options, safeshBin), args...)...))
	}
	before := w.inventory("build", "src")
	id := sandboxed(".", true, "-c", "rm -rf build").requestID()
	sandboxed(".", true, "validate", id).wantStatus(0)
	sandboxed(".", true, "-c", "rm -rf build").undoID()
	sandboxed("src", false, "-c", "rm -r gen").wantStatus(0)
	w.wantGone("build", "src/gen")
	if status := w.finish(w.command(git, "status", "--porcelain")); status.stdout != "?? src/\n" {
		t.Errorf("git sees the holding area: %s", status)
	}
	sandboxed("src", true, "log").wantStatus(0).wantStdout("safesh undo " + id)
	sandboxed(".", false, "undo").wantStatus(0).wantStdout("gen")
	sandboxed("src", false, "undo").wantStatus(0).wantStdout("build")
	w.wantInventory(before, "build", "src")
	w.wantNoArea()
}
