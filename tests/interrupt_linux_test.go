package tests

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A heldCheckpoint is locked by the test, so that safesh waits for it as for a long scan.
type heldCheckpoint struct {
	w    *world
	lock *os.File
}

func holdCheckpoint(w *world) heldCheckpoint {
	w.t.Helper()
	locks, _ := filepath.Glob(w.state + "/store/history/checkpoints/*.lock")
	lock, err := os.Open(locks[0])
	must(w.t, err)
	w.t.Cleanup(func() { lock.Close() })
	must(w.t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	return heldCheckpoint{w, lock}
}

func (h heldCheckpoint) awaitWaiter() {
	h.w.t.Helper()
	h.w.eventually("safesh to wait for the checkpoint", func() bool {
		return isOpenIn(processesWith("SAFESH_STATE_DIR="+h.w.state), h.lock.Name())
	})
}

// pressWhileWaiting lets the checkpoint go after the key, and passes over all up to the next prompt.
func (h heldCheckpoint) pressWhileWaiting(ty *typist, key string) (printed string) {
	h.awaitWaiter()
	before := len(ty.raw())
	ty.press(key)
	time.Sleep(300 * time.Millisecond) // fish shows no sign of the key
	h.lock.Close()
	ty.until("the prompt", func() bool { return strings.Contains(ty.raw()[before:], "$ ") })
	ty.read = len(ty.raw())
	return ty.raw()[before:]
}

// isOpenIn reports whether one of some processes, given by their folders in /proc, has a file open.
func isOpenIn(processes []string, path string) bool {
	for _, process := range processes {
		descriptors, _ := filepath.Glob(process + "/fd/*")
		for _, descriptor := range descriptors {
			if target, _ := os.Readlink(descriptor); target == path {
				return true
			}
		}
	}
	return false
}

func TestAKeyDuringTheFirstCheckpointLeavesNoLineUnkept(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		for _, key := range []string{"\x03", "\x1c"} {
			w := newWorld(t, "a")
			ty := sh.startHooked(w, "")
			ty.run("touch first").wantStatus(0)
			held := holdCheckpoint(w)
			w.write("a", "saved just now")
			ty.press("truncate -s0 a\r")
			if printed := held.pressWhileWaiting(ty, key); strings.Contains(printed, "error") || strings.Contains(printed, "goroutine") {
				t.Errorf("after %q there is a complaint: %q", key, printed)
			}
			if w.holds("a", "") {
				ty.run("safesh undo --yes").wantStatus(0).wantOutput("`truncate -s0 a`")
			}
			w.wantContent("a", "saved just now")
		}
	})
}

func TestALineIsTheLatestThoughItsSecondCheckpointWasInterrupted(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "a", "b")
		ty := sh.startHooked(w, "")
		ty.run("touch first").wantStatus(0)
		w.writeProgram(w.base+"/harm", "#!/bin/sh\nrm a; : >b; until [ -e ~/go ]; do sleep 0.01; done\n")
		ty.press(w.base + "/harm\r")
		w.eventually("the harm", func() bool { return w.holds("b", "") })
		held := holdCheckpoint(w)
		w.create(w.home + "/go")
		held.pressWhileWaiting(ty, "\x03")
		w.safesh("list").wantStatus(0).wantStdout("/harm")
		ty.run("safesh undo --yes").wantStatus(0).wantOutput("/harm`")
		w.wantPresent("a", "first")
		w.wantContent("b", "x\n")
	})
}

func TestCtrlCDuringTheCheckpointCancelsALineAtThePrompt(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "a").with(setting)
		y := w.prompt(safeshBin, "")
		y.enter("touch first")
		held := holdCheckpoint(w)
		y.press("unlink a\r")
		held.awaitWaiter()
		y.press("\x03")
		held.lock.Close()
		y.awaitPrompts(1)
		y.expect("echo status $?", "status 130")
		w.wantPresent("a")
		y.expect("safesh undo --yes", "`touch first`")
	})
}

// The checkpoint is still held when safesh has ended. Had it waited, it would have run the line.
func TestASignalDuringTheCheckpointEndsALineAtOnce(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "a").with(setting)
		w.sh("touch first").wantStatus(0)
		held := holdCheckpoint(w)
		cmd := w.processes().start(safeshBin, "echo gone >a")
		held.awaitWaiter()
		time.Sleep(100 * time.Millisecond) // until safesh looks after its children
		must(t, cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait()
		if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGTERM {
			t.Errorf("it ended with %v", cmd.ProcessState)
		}
		held.lock.Close()
		w.wantContent("a", "x\n")
		w.safesh("undo").wantStatus(0).wantStdout("`touch first`")
	})
}
