package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestAreaInTheGitFolder(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	need(t, "git")
	w := inVolume(t, "src/secret.test.js", "main.c").unprivileged()
	w.mustBash("git init -q; git add main.c; git commit -qm first; git clone -q . ../origin")
	w.safesh("doctor").wantStatus(1).wantStdout("the project's git folder")
	before := w.inventory("src")
	w.guard().rm("-r", "src").wantStatus(0)
	tools := "git clean -fdx; git status -s; tar c --exclude .git . | tar t; touch new; git stash -aq; git stash pop -q; chmod -R g+rX ."
	w.mustBash(tools).wantNowhere("secret", "safesh")
	runScript(w, `find . -name '*.js' -exec rm -rf {} +`).wantStatus(0)
	w.safesh("undo", "src").wantStatus(0)
	w.wantInventory(before, "src")

	// The area moves out before .git goes, and leaves the volume empty.
	w.guard().rm("-r", "src").wantStatus(0)
	runScript(w.in(w.home), "rm -rf work/app/* work/app/.git; git clone -q work/origin work/app").wantStatus(0)
	w.safesh("undo", "src").wantStatus(0)
	w.wantPresent("src/secret.test.js")
}

func TestACopyOfAProjectWithAnAreaCanBeDeleted(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := watchedWorld(t)
	mount(w, ".", "tmpfs", "tmpfs", 0, "size=8m")
	w.create("old/f")
	w.mustBash("git init -q")
	w.sh("rm -r old").wantStatus(0)
	w.mustBash("ls -d .git/safesh-store-*; cp -a . ../copy")
	w.sh("find ../copy -delete").wantStatus(0)
	w.wantGone("../copy")
	w.safesh("undo", "old").wantStatus(0)
	w.wantPresent("old/f")
}

func TestATreeIsKeptInAnAreaThatIsNewToTheWatch(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := inVolume(t, "notes", "data/a").with("SAFESH_WATCH=on")
	w.mustBash("git init -q")
	w.sh("echo other >notes; rm -r data").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantPresent("data/a")
	w.wantContent("notes", "x\n")
}

func TestWhatAWrappedProgramMovesInFromATemporaryFolderGoesBack(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := inVolume(t)
	download := w.base + "/tmp/data/a"
	w.write(download, "work")
	time.Sleep(30 * time.Millisecond)
	w.safesh("wrap", "mv", w.base+"/tmp/data", ".").wantStatus(0)
	w.safesh("undo", "--yes", w.history().steps()[0].Run).wantStatus(0)
	w.wantContent(download, "work")
	w.wantGone("data")
}

func TestVolumeWithoutGitIsLeftEmpty(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := inVolume(t, "src/f", "notes").unprivileged()
	w.safesh("doctor").wantStatus(1).wantStdout("files are copied to " + w.state)
	runScript(w, "rm -r src; rm notes; test -z \"$(ls -A)\"").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantPresent("src/f", "notes")
	w.history().wantNoArea()
}

func TestAreaInTheProject(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	need(t, "git")
	w := newWorld(t)
	mount(w, ".", "tmpfs", "tmpfs", 0, "size=8m") // nothing is copied off one
	w.create("src/f", "main.c")
	w.safesh("doctor").wantStatus(1).wantStdout("stay inside the project")
	w.guard().rm("-r", "src").wantStatus(0)
	w.mustBash("git init -q; git add -A; git commit -qm first; git stash -a; git stash pop; git clean -fdx; chmod -R g+rX .")
	w.safesh("list").wantStatus(0).wantStdout("src/")
	if r := w.mustBash("git add -A; git status -s"); !r.isSilentSuccess() {
		t.Errorf("git sees the area: %s", r)
	}
	w.safesh("undo").wantStatus(0)
	w.wantPresent("src/f")
	w.history().wantNoArea()
}

func TestDiskThatIsAway(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t, "here/f", "there/f")
	disk, parked := w.home+"/disk", w.home+"/parked"
	mount(w, disk, "tmpfs", "tmpfs", 0, "size=8m")
	w.create(disk + "/data/f")
	w.guard().rm("-r", disk+"/data").wantStatus(0)
	mount(w, parked, disk, "", unix.MS_MOVE, "")
	w.safesh("log").wantStatus(0).wantStdout("kept on " + disk + ", which is not mounted")
	w.safesh("undo", disk+"/data").wantStatus(1).wantStderr("which is not mounted")
	w.wantGone(disk + "/data")

	// A FUSE mount that nobody serves answers no call. The index is told what kind it is.
	server, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if err != nil {
		t.Skip(err)
	}
	defer time.AfterFunc(time.Minute, func() { t.Error("something waits for the mount"); server.Close() }).Stop()
	defer server.Close()
	links, _ := filepath.Glob(w.state + "/stores/*")
	must(t, os.Rename(links[0], links[0]+".slow"))
	mount(w, disk, "stalled", "fuse", 0, fmt.Sprintf("fd=%d,rootmode=40000,user_id=0,group_id=0", server.Fd()))
	w.guard().rm("-r", "here").wantStatus(0)
	w.safesh("check", "rm -rf there").wantStatus(75)
	w.deleteReviewed("rm -rf there").undoID()
	w.safesh("log").wantStatus(0).wantStdout("kept on " + disk + ", which does not answer")

	server.Close()
	must(t, unix.Unmount(disk, unix.MNT_DETACH))
	mount(w, disk+"-back", parked, "", unix.MS_MOVE, "") // under another name
	w.in(disk+"-back").safesh("undo", "data").wantStatus(0)
	w.wantPresent(disk + "-back/data/f")
}

func TestScratchCopiesDoNotFillADisk(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t)
	mount(w, w.base+"/tmp", "tmpfs", "tmpfs", 0, "size=2m")
	w.write("fixture/f", strings.Repeat("x", 700<<10))
	must(t, os.Chtimes(w.path("fixture/f"), time.Time{}, time.Now().Add(-time.Hour)))
	runScript(w, `set -e; for i in {1..20}; do t=$(mktemp -d); cp -a fixture $t; rm -rf $t; done`).wantStatus(0)
	w.history().wantNoArea()

	// A full temporary folder can be emptied.
	w.create(w.base + "/tmp/junk/")
	fillDisk(w, w.base+"/tmp/junk", 0)
	w.with("SAFESH_STATE_DIR=").deleteReviewed("rm -rf " + w.base + "/tmp/junk").wantStatus(0)
	allocate(w, w.base+"/tmp/next", 1<<20)
}

func TestBtrfsSubvolume(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	mkfs, btrfs := need(t, "mkfs.btrfs"), need(t, "btrfs")
	w := newWorld(t, "disk/", "image")
	must(t, os.Truncate(w.path("image"), 128<<20))
	w.exec(mkfs, "-q", "image").wantStatus(0)
	if r := w.bash("mount -o loop image disk"); r.status != 0 {
		t.Skip("this kernel cannot mount it: ", r.stderr)
	}
	t.Cleanup(func() { _ = unix.Unmount(w.path("disk"), unix.MNT_DETACH) })
	w.create("disk/project/outer/")
	for _, name := range []string{"disk/project/sub", "disk/project/outer/inner"} {
		w.exec(btrfs, "subvolume", "create", name).wantStatus(0)
		w.create(name + "/f")
	}
	before := w.inventory("disk/project")
	w.in("disk/project").guard().rm("-r", "sub", "outer").wantStatus(0)
	w.wantGone("disk/project/sub", "disk/project/outer")
	w.safesh("undo").wantStatus(0)
	w.wantInventory(before, "disk/project")
}

func TestTreeDeeperThanTheOpenFileLimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, strings.Repeat("d/", 200)+"f")
	before := w.inventory("d")
	runScript(w, "ulimit -n 40; rm -r d && safesh undo").wantStatus(0)
	w.wantInventory(before, "d")
}

// TestKillAtEveryStepOfACopy kills rm while it copies to the state folder, and undo
// while it copies back.
func TestKillAtEveryStepOfACopy(t *testing.T) {
	t.Parallel()
	strace := need(t, "strace")
	for _, operation := range []string{"keep", "undo"} {
		t.Run(operation, func(t *testing.T) {
			t.Parallel()
			ownMounts(t)
			kills := 0
			for _, call := range []string{"write", "renameat", "renameat2", "copy_file_range", "utimensat"} {
				for n := 1; copyKilledAt(t, strace, operation, call, n); n++ {
					kills++
				}
			}
			if t.Logf("killed at %d points", kills); kills == 0 {
				t.Error("strace killed nothing")
			}
		})
	}
}

func copyKilledAt(t *testing.T, strace, operation, call string, n int) bool {
	names := []string{"tree/sub/f", "tree/g", "file"}
	w := inVolume(t, names...)
	victim := []string{w.guard().link(), "-r", "tree", "file"}
	if operation == "undo" {
		w.guard().rm(victim[1:]...).wantStatus(0)
		victim = []string{safeshBin, "undo"}
	}
	options := []string{"-f", "-o", os.DevNull, "-e", "trace=?" + call, "-e", fmt.Sprintf("inject=?%s:signal=KILL:when=%d", call, n)}
	r := inNewLine(w).exec(strace, append(options, victim...)...)
	next := w.safesh("undo")
	for _, name := range names {
		if content, _ := os.ReadFile(w.path(name)); string(content) != "x\n" {
			t.Fatalf("killed at %s number %d, %s holds %q after: %s", call, n, name, content, next)
		}
	}
	w.safesh("purge", "--all").wantStatus(0)
	if left := w.inventory("."); len(left) != 6 {
		t.Fatalf("killed at %s number %d, the project holds %v after: %s", call, n, left.paths(), next)
	}
	return r.status < 0
}

func TestRecordInAWorkspaceRestoresOnlyInsideIt(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := inVolume(t, ".git/", "docs/f", "../../notes")
	w.guard().rm("-r", "docs", w.home+"/notes").wantStatus(0)
	// Whoever can write to the workspace could have forged the copy of the record that is there.
	if copies, _ := filepath.Glob(w.path(".git/safesh-store-*/history/steps/*/*")); len(copies) != 1 {
		t.Fatalf("the workspace has %v", copies)
	}
	must(t, os.RemoveAll(w.state+"/store/history/steps"))
	must(t, os.Mkdir(w.state+"/store/history/steps", 0o700))
	w.safesh("undo", "--force").wantStatus(1).wantStderr("damaged")
	w.wantGone(w.home + "/notes")
}

// As under sudo -E. The store is then beside the project, on a mount that has only that.
func TestRootWithAnothersHomeTakesBackWhatLiesElsewhere(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := inVolume(t).with("SAFESH_STATE_DIR=")
	must(t, os.Chown(w.home, 1, 1))
	elsewhere := w.base + "/elsewhere"
	mount(w, elsewhere, "tmpfs", "tmpfs", 0, "")
	w.write(elsewhere+"/report", "precious")
	w.sh("mv " + elsewhere + "/report .").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantContent(elsewhere+"/report", "precious")
	w.wantGone("report")
}

// At the top of a tmpfs the only place out of sight is .git, and no content may leave for the state folder.
func TestWhatIsKeptInAGitFolderOutlivesThat(t *testing.T) {
	for name, earlier := range map[string]string{"alone": "rmdir old", "beside an earlier area": "rm -r old"} {
		for _, removal := range []string{"rm -r .git", "find .git -delete"} {
			t.Run(name+"/"+removal, func(t *testing.T) {
				t.Parallel()
				ownMounts(t)
				w := watchedWorld(t)
				mount(w, ".", "tmpfs", "tmpfs", 0, "size=8m")
				w.create("old/", "src/a", "notes")
				if earlier == "rm -r old" {
					w.create("old/f")
				}
				old := w.inventory("old")
				w.sh(earlier).wantStatus(0)
				first := w.history().newestID()
				w.mustBash("git init -q && git add notes && git commit -qm first")
				w.sh("rm -r src; echo more >>notes").wantStatus(0)
				w.sh(removal) // find fails on the area
				w.wantGone(".git/HEAD")
				w.safesh("undo").wantStatus(0)
				w.mustBash("git fsck --strict && git log").wantStdout("first")
				w.safesh("undo").wantStatus(0)
				w.wantContent("notes", "x\n")
				w.wantPresent("src/a")
				w.safesh("undo", first).wantStatus(0)
				w.wantInventory(old, "old")
			})
		}
	}
}
