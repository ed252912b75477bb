//go:build !portable

package parent

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

func TestASentinelTellsOfASignalOnce(t *testing.T) {
	var s sentinel
	s.start()
	defer s.Dismiss()
	first := s.pid
	if first == 0 || unix.Kill(first, unix.SIGUSR1) != nil {
		t.Fatal("there is no sentinel")
	}
	caught := make(chan os.Signal)
	got := func(sig syscall.Signal) bool {
		s.taken++
		return s.got(sig, caught)
	}
	if got(unix.SIGUSR2) || !got(unix.SIGUSR1) || got(unix.SIGUSR1) {
		t.Error("it does not tell of that signal alone, and once")
	}
	if fsx.Exists(fsx.ProcFile(first, "")) {
		t.Error("the spent one is still there")
	}
}

func TestAReaperKillsOnceItsLifelineEnds(t *testing.T) {
	child := exec.Command("sleep", "30")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	reaper, err := StartHelper("reaper", nil, true, strconv.Itoa(child.Process.Pid))
	if err != nil {
		t.Fatal(err)
	}
	unix.Close(reaper.lifeline)
	_ = child.Wait()
	_, _ = syscall.Wait4(reaper.pid, nil, 0, nil)
	if status := child.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != unix.SIGKILL {
		t.Errorf("the child ended with %v", child.ProcessState)
	}
}

func TestAHelperInheritsNoDescriptor(t *testing.T) {
	fd, err := unix.Open(os.DevNull, unix.O_RDONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(fd)
	helper, err := StartHelper("sentinel", nil, true)
	if err != nil {
		t.Fatal(err)
	}
	defer helper.Dismiss()
	AwaitHelpers()
	if open, _ := fsx.List(fsx.Cwd, fsx.ProcFile(helper.pid, "fd")); len(open) != 3 {
		t.Errorf("it has %q open", open)
	}
}
