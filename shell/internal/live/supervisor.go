package live

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"safesh/internal/parent"
	"safesh/internal/tty"
	"safesh/shell/internal/inherit"
)

// FrontEndVar tells a safesh that it is the prompt under a supervisor. It holds
// the descriptors of a handoff.
const FrontEndVar = "SAFESH_FRONT_END"

// A Handoff is what the supervisor gives the prompt.
type Handoff struct {
	master int
	// Slave is the pseudo-terminal as bash has it.
	Slave int
	// lifeline is readable once the supervisor is gone. It carries directories to
	// the supervisor, each ended by NUL.
	lifeline int
}

func (h Handoff) String() string { return fmt.Sprintf("%d %d %d", h.master, h.Slave, h.lifeline) }

// ParseHandoff reads the value of FrontEndVar.
func ParseHandoff(value string) (h Handoff, err error) {
	if _, err := fmt.Sscan(value, &h.master, &h.Slave, &h.lifeline); err != nil || !term.IsTerminal(h.Slave) {
		return h, errors.New(FrontEndVar + " is set, but not by safesh: unset it")
	}
	for _, fd := range [...]int{h.master, h.Slave, h.lifeline} {
		unix.CloseOnExec(fd)
	}
	return h, nil
}

// Supervise runs the prompt as a child and does little else, so that however
// the prompt ends, there is a process left to put the terminal right.
func Supervise(program string, argv []string) (status int, err error) {
	modes, err := term.GetState(0)
	if err != nil {
		return 0, fmt.Errorf("reading the terminal's modes: %w", err)
	}
	caught := make(chan os.Signal, 16)
	parent.CatchCommon(caught)
	child, master, lifeline, err := startFrontEnd(program, argv)
	if err != nil {
		return 0, err
	}
	defer master.Close()
	defer lifeline.Close()
	go func() {
		for sig := range caught {
			_ = child.Signal(sig)
		}
	}()
	go followDirectories(lifeline)
	ended, err := child.Wait()
	if err != nil {
		return 0, fmt.Errorf("waiting for the prompt: %w", err)
	}
	if now, err := term.GetState(0); err == nil && *now != *modes {
		_ = term.Restore(0, modes)
		_, _ = unix.Write(terminalOutput(), []byte(pasteOff+"\n"))
		awaitHangUp(int(master.Fd()))
	}
	return parent.EndAs(ended.Sys().(syscall.WaitStatus)), nil
}

func followDirectories(lifeline *os.File) {
	dirs := bufio.NewReader(lifeline)
	for {
		dir, err := dirs.ReadString(0)
		if err != nil {
			return
		}
		_ = os.Chdir(strings.TrimSuffix(dir, "\x00"))
	}
}

// pasteOff ends bracketed paste, which the editor may have left on.
const pasteOff = "\x1b[?2004l"

func startFrontEnd(program string, argv []string) (child *os.Process, master, lifeline *os.File, err error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, nil, nil, fmt.Errorf("opening a pseudo-terminal: %w", err)
	}
	defer slave.Close()
	ends, err := socketPair(unix.SOCK_STREAM)
	if err != nil {
		return nil, nil, nil, err
	}
	lifeline = os.NewFile(uintptr(ends[0]), "lifeline")
	far := os.NewFile(uintptr(ends[1]), "lifeline")
	defer far.Close()
	var copies [3]int
	for i, file := range [...]*os.File{master, slave, far} {
		if copies[i], err = inherit.Copy(int(file.Fd())); err != nil {
			return nil, nil, nil, err
		}
		defer unix.Close(copies[i])
	}
	child, err = os.StartProcess(program, argv, &os.ProcAttr{
		Env:   append(os.Environ(), FrontEndVar+"="+Handoff{copies[0], copies[1], copies[2]}.String()),
		Files: []*os.File{os.Stdin, os.Stdout, os.Stderr},
	})
	return child, master, lifeline, err
}

// awaitHangUp gives a bash that has lost its prompt a moment to end its jobs,
// before the pseudo-terminal is closed under it.
func awaitHangUp(master int) {
	buffer := make([]byte, 4096)
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); {
		if tty.Readable(master, max(time.Until(deadline), 0)) {
			if n, err := unix.Read(master, buffer); n <= 0 && !errors.Is(err, unix.EAGAIN) {
				return
			}
		}
	}
}

// StreamFor returns the pseudo-terminal for a stream that goes to the user's
// terminal, and any other stream as it is.
func (h Handoff) StreamFor(fd int) int {
	if term.IsTerminal(fd) {
		return h.Slave
	}
	return fd
}
