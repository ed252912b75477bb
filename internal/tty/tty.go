// Package tty talks to a person on this process's own terminal, and waits for input.
package tty

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Is reports whether all the files are terminals.
func Is(files ...*os.File) bool {
	for _, file := range files {
		if !term.IsTerminal(int(file.Fd())) {
			return false
		}
	}
	return true
}

// ForegroundGroup returns the process group that has a terminal, or -1.
func ForegroundGroup(terminal int) int {
	group, err := unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
	if err != nil {
		return -1
	}
	return int(int32(group))
}

// InForeground reports whether this process's group has a terminal.
func InForeground(terminal int) bool { return ForegroundGroup(terminal) == unix.Getpgrp() }

// Foreground opens this process's terminal, or returns nil if it has none or is in the background there.
func Foreground() *os.File {
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	if !InForeground(int(terminal.Fd())) {
		terminal.Close()
		return nil
	}
	return terminal
}

// WantsColour reports whether to use colour on a terminal of this type.
func WantsColour(terminalType string) bool {
	return os.Getenv("NO_COLOR") == "" && terminalType != "dumb"
}

// Ask puts a question and reads one line. Keys typed earlier never answer it.
func Ask(out io.Writer, question string) (answer string, ok bool) {
	return AskAt(os.Stdin, out, question)
}

// AskAt is Ask for a terminal that need not be the standard input.
func AskAt(terminal *os.File, out io.Writer, question string) (answer string, ok bool) {
	if discardInput(int(terminal.Fd())) != nil {
		return "", false
	}
	fmt.Fprint(out, question)
	line, err := bufio.NewReader(terminal).ReadString('\n')
	if err != nil {
		fmt.Fprintln(out)
		return "", false
	}
	return strings.TrimSpace(line), true
}

// Watch runs work, which Ctrl-C cancels. If stderr is a terminal, the latest
// count that work reports is shown there, in the words of describe.
func Watch(describe func(int64) string, work func(ctx context.Context, progress func(int64))) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if !Is(os.Stderr) {
		work(ctx, nil)
		return
	}
	shown := ""
	work(ctx, func(n int64) {
		shown = describe(n)
		fmt.Fprint(os.Stderr, "\r", shown)
	})
	if shown != "" {
		fmt.Fprint(os.Stderr, "\r", strings.Repeat(" ", len(shown+"^C")), "\r")
	}
}
