package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"

	"safesh/internal/journal"
)

func TestSecondFileSystem(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t, "here/f", "../source/")
	disk, bound := w.base+"/disk", w.base+"/bound"
	mount(w, disk, "tmpfs", "tmpfs", 0, "size=8m")
	mount(w, bound, w.path("../source"), "", unix.MS_BIND, "")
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
	w.history().wantNoArea()

	allocate(w, roots[1]+"/f", 100<<10)
	allocate(w, "here/f", 100<<10)
	w.guard().rm("-r", roots[1]).wantStatus(0)
	w.configure(`keep_max = "150KiB"`)
	w.guard().rm("-r", "here").wantStatus(0)
	if areas, _ := filepath.Glob(disk + "/me/.safesh-store-*"); len(areas) > 0 {
		t.Errorf("expiry missed the second disk: %v", areas)
	}
}

func TestNearlyFullDisk(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	begin := func() *world {
		w := newWorld(t)
		mount(w, "disk", "tmpfs", "tmpfs", 0, "size=4m")
		for _, name := range []string{"oldest", "older", "new"} {
			allocate(w, "disk/"+name+"/f", 400<<10)
		}
		w.guard().rm("-r", "disk/oldest").wantStatus(0)
		w.guard().rm("-r", "disk/older").wantStatus(0)
		return w
	}

	// A reviewed deletion is kept, and takes no more room than it did.
	for _, free := range []int64{40 << 10, 0} {
		w := begin()
		fillDisk(w, "disk", free)
		w.deleteReviewed("rm -rf disk/new").undoID()
		w.sh("safesh undo && safesh undo && safesh undo").wantStatus(0)
		w.wantPresent("disk/new/f", "disk/older/f", "disk/oldest/f")
	}

	// An unreviewed one frees its space, and pushes nothing out.
	for _, free := range []int64{40 << 10, 0} {
		w := begin()
		fillDisk(w, "disk", free)
		if r := w.guard().rm("-r", "disk/new"); !r.isSilentSuccess() {
			t.Errorf("a script saw the guard: %s", r)
		}
		allocate(w, "disk/next", 400<<10)
		if removed := w.history().log(journal.Removed); len(removed) != 1 || !strings.Contains(removed[0].Reason, "nearly full") {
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
	mount(w, "disk", "tmpfs", "tmpfs", 0, "size=1m")
	w.create("disk/build/f")
	before := w.inventory("here", "disk/build")
	w.deleteReviewed("cat /dev/zero >disk/filler; rm -rf here disk/build").wantStatus(77).
		wantStderr("deleted nothing", "no space left")
	w.wantInventory(before, "here", "disk/build")
	w.history().wantNoArea()
}

func TestUndoAndPurgeOnAFullDisk(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t)
	mount(w, w.home, "tmpfs", "tmpfs", 0, "size=1m")
	w = w.with("SAFESH_STATE_DIR=" + w.home + "/state")
	w.create("a/f", "b/f")
	w.guard().rm("-r", "a").wantStatus(0)
	w.guard().rm("-r", "b").wantStatus(0)
	fillDisk(w, ".", 0)
	w.safesh("undo").wantStatus(0)
	w.wantPresent("b/f")
	fillDisk(w, ".", 0)
	w.safesh("purge", "--all").wantStatus(0)
	w.wantGone("a", w.home+"/state/store")
}

func TestOverlay(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t)
	layers := w.base + "/layers"
	mount(w, layers, "tmpfs", "tmpfs", 0, "")
	w.create(layers+"/lower/image/f", layers+"/lower/image2/f", layers+"/lower/file", layers+"/upper/", layers+"/work/")
	mount(w, "merged", "overlay", "overlay", 0, "redirect_dir=off,lowerdir="+layers+"/lower,upperdir="+layers+"/upper,workdir="+layers+"/work")
	w = w.in("merged")
	w.create("merged/made/f", "merged/image/new", "merged/image2/new")
	all := []string{"merged/made/f", "merged/file", "merged/image/f", "merged/image/new", "merged/image2/f", "merged/image2/new"}
	for _, inRepository := range []bool{false, true} {
		if inRepository {
			w.create("merged/.git/")
		}
		w.deleteReviewed("rm -rf made file image").undoID()
		if r := w.guard().rm("-r", "image2"); !r.isSilentSuccess() {
			t.Errorf("a script saw the guard: %s", r)
		}
		w.wantGone("merged/made", "merged/file", "merged/image", "merged/image2")
		w.sh("safesh undo && safesh undo").wantStatus(0)
		w.wantPresent(all...)
		w.history().wantNoArea()
	}
}

func TestMountsAreNeitherKeptNorPurged(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t, "precious/f", "build/mnt/", "old/mnt/")
	t.Cleanup(func() { _ = unix.Unmount(w.path("build/mnt"), unix.MNT_DETACH) })
	w.deleteReviewed("mount --bind precious build/mnt; rm -rf build").wantStatus(77).wantStderr("mount point")
	w.guard().rm("-rf", "build").wantStatus(77)
	w.guard().rm("-rf", "old").wantStatus(0)
	inside, _ := filepath.Glob(w.state + "/store/history/items/*/mnt")
	must(t, unix.Mount(w.path("precious"), inside[0], "", unix.MS_BIND, ""))
	w.safesh("purge", "--all").wantStatus(1).wantStderr("busy")
	w.wantPresent("precious/f", "build/mnt/f")
	inside, _ = filepath.Glob(w.state + "/store/history/trash/*/mnt")
	must(t, unix.Unmount(inside[0], 0))
	w.safesh("purge", "--all").wantStatus(0)
	w.history().wantNoArea()
}

func TestUndoInASandbox(t *testing.T) {
	t.Parallel()
	bwrap, git := need(t, "bwrap"), need(t, "git")
	w := newWorld(t, "build/f", "src/gen/f", "src/main.c").with("SAFESH_STATE_DIR=")
	w.exec(git, "init", "-q").wantStatus(0)
	temp := w.base + "/tmp"
	// The home is read-only, and the workspace is a mount of its own.
	sandboxed := func(dir string, keepsTemp bool, args ...string) result {
		options := []string{"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--bind", w.app, w.app, "--tmpfs", temp}
		if keepsTemp {
			options = append(options, "--bind", temp, temp)
		}
		return w.in(dir).exec(bwrap, append(append(options, safeshBin), args...)...)
	}
	before := w.inventory("build", "src")
	id := sandboxed(".", true, "-c", "rm -rf build").requestID()
	sandboxed(".", true, "validate", id).wantStatus(0)
	sandboxed(".", true, "-c", "rm -rf build").undoID()
	sandboxed("src", false, "-c", "rm -r gen").wantStatus(0)
	w.wantGone("build", "src/gen")
	if status := w.exec(git, "status", "--porcelain"); status.stdout != "?? src/\n" {
		t.Errorf("git sees the holding area: %s", status)
	}
	sandboxed("src", true, "log").wantStatus(0).wantStdout("safesh undo " + id)
	sandboxed(".", false, "undo").wantStatus(0).wantStdout("gen")
	sandboxed("src", false, "undo").wantStatus(0).wantStdout("build")
	w.wantInventory(before, "build", "src")
	w.history().wantNoArea()
}

// The overlay copies each file up for its new mode, which gives it the creation time of a new one.
func TestANewModeOnAnOverlayMakesNoFileTheLinesOwn(t *testing.T) {
	t.Parallel()
	for _, removal := range []string{"rm -r image", "rm -r image/f", "find image -delete"} {
		t.Run(removal, func(t *testing.T) {
			t.Parallel()
			w := inImage(t).with("SAFESH_WATCH=on")
			w.configure("checkpoint = false")
			before := w.tree()
			w.sh("chmod -R g+w image; " + removal).wantStatus(0)
			w.safesh("undo").wantStatus(0)
			w.wantTree("after the undo", before)
		})
	}
}

func TestAMountInTheProjectIsCoveredWhereALineNamesIt(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"find data -type f -delete", "find data/ -name 'a*' -exec truncate -s 0 {} +", "chmod -R go= data",
		"cp notes data", "echo new >single",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			ownMounts(t)
			w := newWorld(t, "notes", "single", "../../volume/a", "../../volume/sub/b", "../../shared").with("SAFESH_WATCH=off")
			mount(w, "data", w.home+"/volume", "", unix.MS_BIND, "")
			must(t, unix.Mount(w.home+"/shared", w.path("single"), "", unix.MS_BIND, ""))
			t.Cleanup(func() { _ = unix.Unmount(w.path("single"), unix.MNT_DETACH) })
			before := w.tree()
			w.sh(line).wantStatus(0)
			w.safesh("undo").wantStatus(0)
			w.wantTree("after the undo", before)
		})
	}
}

// No content leaves a tmpfs, and its top has no place that is out of sight.
func TestALineDoesNotComeAcrossTheCopiesOfWhatItReads(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"tar cvf all.tar ~/vault", "tar cvf all.tar inner", "cd ~/vault && tar cvf ~/all.tar ."} {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			ownMounts(t)
			w := newWorld(t).with(setting)
			for _, dir := range []string{w.home + "/vault", "inner"} {
				mount(w, dir, "tmpfs", "tmpfs", 0, "size=8m")
				w.create(dir + "/sub/key")
			}
			want := w.mustBash(line).stdout
			if got := w.sh(line).wantStatus(0).stdout; got != want {
				t.Errorf("bash lists:\n%s\nsafesh:\n%s", want, got)
			}
		})
	}
}

func TestALossAtTheTopOfATmpfsIsAnnounced(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t).with("SAFESH_WATCH=off")
	w.configure(`notice = "always"`)
	mount(w, "data", "tmpfs", "tmpfs", 0, "size=8m")
	w.create("data/a", "data/sub/b")
	w.sh("find data/sub -type f -delete").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantPresent("data/sub/b")
	w.sh("find data -name a -delete").wantStatus(0).wantStderr("data/a", "tmpfs")
}

func TestMountingAndUnmountingChangeNoFile(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"mount --bind ~/volume ~/point", "mount --bind ~/volume point", "mkdir ~/new && mount --bind ~/volume ~/new",
		"mount --bind ~/volume ~/point && cd ~/point && sync a", "mount --bind ~/volume ~/point && sync ~/point/sub/b",
		"mount --bind ~/volume/a ~/point/a", "umount ~/mounted", "umount mounted", "sync ~/mounted/sub/b; umount ~/mounted",
		"cd mounted && sync a && cd .. && umount mounted",
	} {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			ownMounts(t)
			w := newWorld(t, "../../volume/a", "../../volume/sub/b").with(setting)
			for _, dir := range []string{w.home + "/point", w.home + "/mounted", "point", "mounted"} {
				w.write(dir+"/a", "hidden")
				w.write(dir+"/only", "hidden")
			}
			mount(w, w.home+"/mounted", w.home+"/volume", "", unix.MS_BIND, "")
			mount(w, "mounted", w.home+"/volume", "", unix.MS_BIND, "")
			t.Cleanup(func() { w.bash("umount -l ~/point ~/point/a ~/new point") })
			w.sh(line).wantStatus(0)
			seen := []string{w.home + "/volume", w.home + "/point", w.home + "/mounted", "."}
			before := w.inventory(seen...)
			w.safesh("undo", "--yes", "--since", "1h")
			w.wantInventory(before, seen...)
		})
	}
}

func TestAMountInARepositoryIsAProjectForALineThatWorksThere(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t, ".git/", "../../volume/a", "../../volume/sub/b").with("SAFESH_WATCH=off")
	mount(w, "data", w.home+"/volume", "", unix.MS_BIND, "")
	before := w.tree()
	script := hiddenInScript(w, "find . -type f -delete")
	w.sh("cd data && " + script).wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantTree("after a line that went there", before)
	w.in("data/sub").sh(script).wantStatus(0)
	w.in("data/sub").safesh("undo").wantStatus(0)
	w.wantTree("after a line that began there", before)
}

func TestNamedPathsOnAFuseMount(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t, "../../source/sub/a", "../../remote/").with("SAFESH_WATCH=off")
	if r := w.exec(need(t, "bindfs"), w.home+"/source", w.home+"/remote"); r.status != 0 {
		t.Skip("this kernel cannot mount it: ", r.stderr)
	}
	t.Cleanup(func() { _ = unix.Unmount(w.home+"/remote", unix.MNT_DETACH) })
	w.sh("cp -a ~/remote/sub copy").wantStatus(0)
	w.bash("ls -A ~/remote").wantStdout("sub").wantNowhere(".safesh")
	for _, line := range []string{"sed -i s/x/y/ ~/remote/sub/a", "echo y >>~/remote/sub/a", "cd ~/remote/sub && sort -o a /dev/null"} {
		w.sh(line).wantStatus(0)
		w.safesh("undo").wantStatus(0)
		w.wantContent(w.home+"/remote/sub/a", "x\n")
	}
}

func TestTheModeOfAFolderComesBackThoughItsParentIsAnothers(t *testing.T) {
	t.Parallel()
	ownMounts(t) // for root
	w := newWorld(t, "disks/mine/").unprivileged()
	must(t, os.Chown(w.path("disks"), 0, 0))
	before := w.tree()
	w.sh("chmod 700 disks/mine").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantTree("after the undo", before)
}

func TestAProjectComesBackThoughItsLastLineRanInASandbox(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "notes")
	w.exec(need(t, "bwrap"), "--ro-bind", "/", "/", "--dev", "/dev", "--bind", w.base, w.base, safeshBin, "-c", "touch a").wantStatus(0)
	must(t, os.RemoveAll(w.app))
	w.in(w.home).safesh("undo", "--yes", w.app).wantStatus(0)
	w.wantPresent("a", "notes")
}

func TestAProjectThatMovedToAnotherDiskIsNotRemoved(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t, "a", "../../volume/").with("SAFESH_WATCH=off")
	mount(w, w.home+"/disk", w.home+"/volume", "", unix.MS_BIND, "")
	w.sh("mv ~/work ~/disk/work && ln -s disk/work ~/work").wantStatus(0)
	w.in(w.home).safesh("undo", "--yes", w.in(w.home).history().newestID()).wantStatus(1)
	w.wantPresent(w.home + "/disk/work/app/a")
}

// The record of a step in a sandbox lies in the project, and counts only for that.
func TestALineInASandboxIsTakenBackThoughItWroteElsewhereToo(t *testing.T) {
	for _, line := range []string{"echo new >a; echo new >~/other/b", "echo new >a; cd ~/other; touch c"} {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			w := newWorld(t, "a", ".git/", "../../other/b", "../../other/.git/").with("SAFESH_STATE_DIR=", setting)
			other, temp := w.home+"/other", w.base+"/tmp"
			sandbox := []string{"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"}
			for _, dir := range []string{w.app, other, temp} {
				sandbox = append(sandbox, "--bind", dir, dir)
			}
			w.exec(need(t, "bwrap"), append(sandbox, safeshBin, "-c", line)...).wantStatus(0)
			w.safesh("undo").wantStatus(0)
			w.wantContent("a", "x\n")
		})
	}
}

func TestADiskThatComesAndGoesAtAProjectChangesNoFile(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		ownMounts(t)
		w := newWorld(t, "older").with(setting)
		w.sh("touch hidden").wantStatus(0)
		mountImage(w, ".", "xfs", 320<<20)
		w.create("a", "b")
		w.sh("echo more >>a").wantStatus(0)
		w.safesh("undo", "--yes", "--since", "1h").wantStatus(0)
		w.wantContent("a", "x\n")
		w.wantPresent("b")

		must(t, unix.Unmount(w.app, unix.MNT_DETACH))
		w.sh("touch later").wantStatus(0)
		w.safesh("undo", "--yes", "--since", "1h")
		w.wantPresent("older")
		w.wantGone("b")
	})
}

func TestAProjectThatWasMadeAnewKeepsItsCheckpointInASandbox(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "notes")
	w.sh("touch first").wantStatus(0)
	w.in(w.home).mustBash("mkdir work/new; rm -r work/app; mv work/new work/app")
	w.exec(need(t, "bwrap"), "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind", w.base, w.base, "--bind", w.app, w.app,
		safeshBin, "-c", "touch a").wantStatus(0)
	w.safesh("undo", "notes").wantStatus(0)
	w.wantContent("notes", "x\n")
}

func TestAnotherFolderOfTheSameDiskThatIsMountedBetweenStepsKeepsItsFiles(t *testing.T) {
	for _, point := range []string{".", ".."} {
		watchedAndNot(t, point, func(t *testing.T, setting string) {
			ownMounts(t)
			w := newWorld(t, "../../second/app/a", "../../second/b").with(setting)
			w.sh("touch one").wantStatus(0)
			mount(w, point, w.home+"/second", "", unix.MS_BIND, "")
			before := w.inventory(w.home + "/second")
			w.sh("touch two").wantStatus(0)
			w.safesh("undo", "--yes", "--since", "1h")
			w.wantInventory(before, w.home+"/second")
		})
	}
}

func TestAnUndoThatCannotGiveAFileBackToItsOwnerFails(t *testing.T) {
	t.Parallel()
	ownMounts(t) // for root
	w := newWorld(t, "a").unprivileged()
	mine, err := fsx.Lstat(w.path("a"))
	must(t, err)
	must(t, os.Chown(w.path("a"), 0, 0))
	w.sh("touch first").wantStatus(0)
	must(t, os.Chown(w.path("a"), mine.Owner, mine.Group))
	w.safesh("undo", "a").wantStatus(1).wantStderr("only root can give it back")
}

func TestAMoveFromAnotherDiskStaysWhileItsOriginalCannotComeBack(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		ownMounts(t)
		w := newWorld(t).with(setting)
		card := w.home + "/card"
		mountImage(w, card, "ext4", 16<<20)
		w.write(card+"/1.jpg", "Monday")
		w.create("notes")
		w.sh("mv ~/card/1.jpg .; rm notes").wantStatus(0)
		id := w.history().newestID()

		w.create(w.home + "/away/")
		must(t, unix.Mount(card, w.home+"/away", "", unix.MS_MOVE, ""))
		w.safesh("undo", id).wantStatus(1).wantStderr("not mounted")
		w.safesh("undo", id, ".").wantStatus(1)
		w.wantPresent("notes", "1.jpg")
		must(t, unix.Mount(w.home+"/away", card, "", unix.MS_MOVE, ""))
		w.write(card+"/1.jpg", "Tuesday")
		w.safesh("undo", id).wantStatus(1).wantStderr("exists again")
		w.wantContent("1.jpg", "Monday")

		must(t, os.Remove(card+"/1.jpg"))
		w.safesh("undo", id).wantStatus(0)
		w.wantContent(card+"/1.jpg", "Monday")
		w.wantGone("1.jpg")
	})
}
