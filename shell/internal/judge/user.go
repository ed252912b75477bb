package judge

import (
	"context"
	"fmt"
	"os"

	"safesh/internal/report"
	"safesh/internal/tty"
)

// A User reads the gate's messages, and at a terminal answers its question.
type User interface {
	Say(message string)
	// AtTerminal has to hold for the methods below to be called.
	AtTerminal() bool
	// Watch runs work, which counts entries as it goes, until it ends. Ctrl-C
	// cancels its context.
	Watch(work func(ctx context.Context, progress func(entries int64)))
	// Answer reads one line, which was typed after the question was shown.
	Answer(question string) string
	Colour() bool
}

// Streams is the User where safesh has no prompt of its own.
type Streams struct{ In, Out *os.File }

// Standard returns the standard input and the standard error.
func Standard() Streams { return Streams{os.Stdin, os.Stderr} }

func (s Streams) AtTerminal() bool                            { return tty.Is(s.In, s.Out) }
func (Streams) Colour() bool                                  { return tty.WantsColour(os.Getenv("TERM")) }
func (Streams) Watch(work func(context.Context, func(int64))) { tty.Watch(report.Progress, work) }

func (s Streams) Say(message string) {
	if message != "" {
		fmt.Fprint(s.Out, message)
	}
}

func (s Streams) Answer(question string) string {
	answer, _ := tty.AskAt(s.In, s.Out, question)
	return answer
}
