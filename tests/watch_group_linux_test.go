package tests

import (
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestLineCanEndItsOwnGroup(t *testing.T) {
	t.Parallel()
	const script = `unlink a; sleep 99 & trap 'exit 9' TERM; kill -- -$$; echo survived`
	for _, line := range []string{script, "./end", "bash end"} {
		w := watchedWorld(t, "a")
		w.writeProgram("end", "#!/bin/bash\n"+script)
		cmd := w.command(safeshBin, "-c", line)
		cmd.SysProcAttr.Setsid = true
		w.finish(cmd).wantStatus(9)
		w.processes().awaitNone()
		w.safesh("undo").wantStatus(0)
		w.wantPresent("a")
	}
}

func TestSignalReachesTheGroupThatALineLeads(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{unix.SIGTERM, unix.SIGKILL} {
		w := watchedWorld(t)
		cmd := w.command(safeshBin, "-c", `sleep 99 & echo $! > pid; wait; kill -- -$$`)
		cmd.SysProcAttr.Setsid = true
		must(t, cmd.Start())
		awaitPIDFile(w, "pid")
		w.processes().await("sh -c read -r _\nkill")
		must(t, unix.Kill(-cmd.Process.Pid, sig))
		if how := ending(cmd); how != "signal: "+sig.String() {
			t.Error(how)
		}
		w.processes().awaitNone()
	}
}

func TestLineThatLeadsItsGroupHasTheTerminal(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t)
	w.write("ask", `echo as''king; read -r answer; echo "got $answer" | tee f; trap 'exit 9' TERM; kill -- -$$`)
	y := w.prompt("/bin/bash", "")
	y.press(safeshBin + " ask\r")
	y.awaitText("asking")
	y.press("\x1a")
	y.awaitText("Stopped")
	y.press("echo go''ing on; fg; echo status $?\r")
	y.awaitText("going on")
	y.press("yes\r")
	y.awaitText("got yes")
	y.awaitText("status 9")
}

// A caller ends a line's jobs through the group that it made, so they have to stay in it.
func TestNameWithTheShellsPIDLeavesTheGroupAlone(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t)
	cmd := w.command(safeshBin, "-c", `: > log-$$ > "out-$$" > tmp-"$$"; cut -d' ' -f5 /proc/$$/stat; :`)
	cmd.SysProcAttr.Setsid = true
	if r := w.finish(cmd).wantStatus(0); r.stdout != strconv.Itoa(cmd.Process.Pid)+"\n" {
		t.Errorf("safesh led group %d, and its line was in %s", cmd.Process.Pid, r.stdout)
	}
}
