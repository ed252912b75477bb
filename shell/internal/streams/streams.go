// Package streams is the gate's audience where safesh has no prompt of its own.
package streams

import (
	"context"
	"fmt"
	"os"

	"safesh/internal/report"
	"safesh/internal/tty"
	"safesh/shell/internal/judge"
)

// A Pair is a judge.Audience, and at a terminal its judge.Person too.
type Pair struct{ In, Out *os.File }

// Standard returns the standard input and the standard error.
func Standard() Pair { return Pair{os.Stdin, os.Stderr} }

func (p Pair) Say(message string)                          { fmt.Fprint(p.Out, message) }
func (Pair) Colour() bool                                  { return tty.WantsColour(os.Getenv("TERM")) }
func (Pair) Watch(work func(context.Context, func(int64))) { tty.Watch(report.Progress, work) }

func (p Pair) Person() judge.Person {
	if tty.Is(p.In, p.Out) {
		return p
	}
	return nil
}

func (p Pair) Answer(question string) string {
	answer, _ := tty.AskAt(p.In, p.Out, question)
	return answer
}
