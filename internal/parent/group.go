package parent

import (
	"os/signal"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"safesh/internal/tty"
)

// A shell that leads its process group can end all that it started with `kill -- -$$`.
// Below a safesh that leads the group, $$ names none. So such a child gets its own.

// MayHandOverGroup reports whether safesh leads its process group, and a child can lead
// one in its place. At a terminal it cannot from the background or in a pipeline.
func MayHandOverGroup() bool {
	if unix.Getpgrp() != unix.Getpid() {
		return false
	}
	terminal, err := openTerminal()
	if err != nil {
		return true
	}
	unix.Close(terminal)
	return tty.InForeground(unix.Stdout)
}

func openTerminal() (int, error) {
	return unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
}

// A group is one that the child leads in our place.
type group struct {
	id int
	// terminal is open if the child was given ours, or else -1.
	terminal int
	// reaper kills it if safesh is killed, as a SIGKILL to our group would have.
	reaper Helper
}

func newGroup(pid int) *group {
	g := &group{id: pid}
	g.terminal, _ = openTerminal()
	g.reaper, _ = StartHelper("reaper", nil, true, strconv.Itoa(-pid))
	return g
}

// signal passes on what our group was sent. Whoever continues us may have given us the terminal.
func (g *group) signal(sig syscall.Signal) {
	if sig == unix.SIGCONT && tty.InForeground(g.terminal) {
		_ = unix.IoctlSetPointerInt(g.terminal, unix.TIOCSPGRP, g.id)
	}
	_ = unix.Kill(-g.id, sig)
}

// end takes the terminal back, for the notice.
func (g *group) end() {
	g.reaper.Dismiss()
	if tty.ForegroundGroup(g.terminal) == g.id {
		signal.Ignore(unix.SIGTTOU)
		_ = unix.IoctlSetPointerInt(g.terminal, unix.TIOCSPGRP, unix.Getpgrp())
	}
}
