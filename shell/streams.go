package shell

import (
	"context"
	"fmt"
	"os"

	"safesh/internal/report"
	"safesh/internal/tty"
	"safesh/shell/internal/judge"
)

// standardStreams is the audience of -c.
type standardStreams struct{}

func (standardStreams) Say(message string) { fmt.Fprint(os.Stderr, message) }

func (s standardStreams) Person() judge.Person {
	if tty.Is(os.Stdin, os.Stderr) {
		return s
	}
	return nil
}

func (standardStreams) Colour() bool { return tty.WantsColour(os.Getenv("TERM")) }

func (standardStreams) Watch(work func(context.Context, func(int64))) {
	tty.Watch(report.Progress, work)
}

func (standardStreams) Answer(question string) string {
	line, _ := tty.Ask(os.Stderr, question)
	return line
}
