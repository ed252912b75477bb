package tests

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestFullDiskFailsNoCall(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := watchedWorld(t)
	mount(w, w.home, "tmpfs", "tmpfs", 0, "size=2m")
	w = w.with("SAFESH_STATE_DIR="+w.home+"/state", "CLAUDECODE=1")
	allocate(w, "old.tar", 900<<10)
	allocate(w, "notes", 100<<10)
	w.sh("touch first").wantStatus(0)
	fillDisk(w, ".", 0)
	w.sh("unlink old.tar && head -c 800K /dev/zero > new.tar && echo short > notes").wantStatus(0).
		wantStderr("could not keep old.tar", "no room")
	w.wantContent("notes", "short\n")
}

func TestReadOnlyStoreFailsNoCall(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := watchedWorld(t, "a", "b", "c").with("CLAUDECODE=1")
	w.sh("unlink c").wantStatus(0)
	mount(w, w.state, w.state, "", unix.MS_BIND, "")
	must(t, unix.Mount("", w.state, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, ""))
	w.sh("unlink a && echo new > b").wantStatus(0).wantStderr("safesh undo")
	w.wantGone("a")
	w.wantContent("b", "new\n")
	w.safesh("undo").wantStatus(0) // another place was found for them
	w.wantContent("a", "x\n")
	w.wantContent("b", "x\n")
}

func TestMountCanGoInMidLine(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := watchedWorld(t)
	// The unmounting has to meet the start of a helper, which a busy machine draws out.
	for range 2 {
		w.processes().start("bash", "while :; do :; done")
	}
	for range 60 {
		mount(w, "disk", "tmpfs", "tmpfs", 0, "")
		w.create("disk/a", "disk/b")
		w.sh("unlink disk/a; echo new > disk/b; umount disk").wantStatus(0)
	}
}

func TestShredLeavesNoCopy(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"shred -n1 -u key", "shred -n1 key; rm key", "sed -i s/^/x/ key; shred -n1 -u key", "echo >> key; shred -zn0 key"} {
		w := watchedWorld(t)
		w.write("key", "hunter2\n")
		w.sh(line).wantStatus(0)
		if found := w.bash("grep -rl hunter2 " + w.base); found.status != 1 {
			t.Errorf("%s leaves %s", line, found)
		}
	}
}

func TestKeptCopiesArePrivate(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t)
	w.write("a", "hunter2\n")
	w.write("b", "hunter2\n")
	w.sh("umask 0; unlink a; echo new > b").wantStatus(0)
	kept := strings.Fields(w.bash("grep -rl hunter2 " + w.base).wantStatus(0).stdout)
	info, err := os.Stat(w.state)
	if must(t, err); info.Mode().Perm() != 0o700 || len(kept) != 1 || !strings.HasPrefix(kept[0], w.state) {
		t.Errorf("the state folder is %v, and the copies are %v", info.Mode(), kept)
	}
	w.safesh("purge", "a").wantStatus(0)
	w.safesh("purge", "b").wantStatus(0)
	w.eventually("the copies to go", func() bool { return w.bash("grep -rq hunter2 "+w.base).status == 1 })
}

func TestCallThatFailsIsNotRecorded(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "full/f", "other/f", "locked/f", "file", "second")
	must(t, os.Chmod(w.path("locked"), 0o555))
	w = w.unprivileged()
	before := w.inventory(".")
	w.sh("rmdir full; mv -T other full; mv full full/in; unlink locked/f; mv file locked/f; mv -n file second; exec 3<> file").wantStatus(0)
	w.wantInventory(before, ".")
	if steps, links := w.history().shownSteps(), w.bash("find . -type f -links +1"); len(steps) > 0 || links.stdout != "" {
		t.Errorf("the store has %+v, and links to %s", steps, links.stdout)
	}
}

// The server's own calls are watched too, and the call that it serves waits for them.
func TestFuseServerBelowTheWatch(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := watchedWorld(t, "real/a", "real/b", "real/c", "view/")
	line := need(t, "bindfs") + ` -f real view & until [ -e view/a ]; do sleep 0.01; done
		unlink view/a; echo new > view/b; mv view/c view/d
		for i in {1..100}; do echo > view/t; unlink view/t; done
		mkdir ../served; ` + untilGo + `; umount view; wait`
	cmd := w.processes().start(safeshBin, line)
	w.eventually("the calls", func() bool { return w.exists("../served") })
	w.wantContent("real/b", "new\n")
	w.safesh("undo", "view/a").wantStatus(0)
	w.wantContent("real/a", "x\n")
	w.create("go")
	must(t, cmd.Wait())
}

func TestKeyHolderIsNoMiss(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t).with("CLAUDECODE=1").unprivileged()
	// A copy is not setgid.
	line := "cp " + need(t, "ssh-agent") + ` .; ./ssh-agent -D -a socket > /dev/null 2>&1 &
		until SSH_AUTH_SOCK=socket ssh-add -D 2> /dev/null; do sleep 0.01; done; kill $!; wait`
	if r := w.sh(line).wantStatus(0); r.stderr != "" {
		t.Error(r)
	}
}

func TestLineThatWipesTheStoreUnwatchedIsAnnounced(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a").with("SAFESH_WATCH=off", "CLAUDECODE=1")
	w.sh(`find a "$SAFESH_STATE_DIR/store" -delete`).wantStatus(0).
		wantStderr("could not keep some files: the line has removed safesh's own store")
}
