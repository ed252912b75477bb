package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/term"

	"safesh/approval"
	"safesh/internal/report"
	"safesh/internal/state"
	"safesh/undo"
)

// newGate returns the gate for this process's session.
func newGate() *approval.Gate {
	session := approval.CurrentSession(state.WorkDir())
	return &approval.Gate{Session: session, Keeper: undo.Keeper{}, Recursive: session.Under("codex")}
}

// lineHere returns text as a line for a new bash in this directory.
func lineHere(text string) approval.Line {
	options := strings.Split(os.Getenv("BASHOPTS")+":"+os.Getenv("SHELLOPTS"), ":")
	return approval.Line{Text: text, Dir: state.LiveDir(), Env: os.Environ(), Options: options}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func useColour() bool {
	return isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// walking runs a walk that Ctrl-C cancels, and shows its progress on a terminal.
func walking(walk func(context.Context, func(int64)) approval.Summary) approval.Summary {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if !isTerminal(os.Stderr) {
		return walk(ctx, nil)
	}
	shown := ""
	summary := walk(ctx, func(entries int64) {
		shown = report.Progress(entries)
		fmt.Fprint(os.Stderr, "\r", shown)
	})
	if shown != "" {
		fmt.Fprint(os.Stderr, "\r", strings.Repeat(" ", len(shown)+2), "\r")
	}
	return summary
}
