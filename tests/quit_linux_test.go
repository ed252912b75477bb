package tests

import (
	"syscall"
	"testing"
)

// The Go runtime's own answer to SIGQUIT is to print its stacks and exit with status 2.
func TestQuitDuringTheCheckpointEndsAnUnwatchedLineQuietly(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a").with("SAFESH_WATCH=off")
	w.sh("touch first").wantStatus(0)
	held := holdCheckpoint(w)
	cmd := w.processes().start(safeshBin, "echo gone >a")
	held.awaitWaiter()
	must(t, cmd.Process.Signal(syscall.SIGQUIT))
	_ = cmd.Wait()
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGQUIT || status.CoreDump() {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
	held.lock.Close()
	w.wantContent("a", "x\n")
	w.safesh("undo").wantStatus(0).wantStdout("`touch first`")
}
