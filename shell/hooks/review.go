package hooks

import (
	"context"
	"fmt"
	"os"

	"safesh/approval"
	"safesh/internal/report"
	"safesh/internal/tty"
	"safesh/shell/internal/judge"
)

// Review puts a typed rm, which the guard has stopped, to the person who typed it. It asks
// at the terminal itself, since the line may have redirected rm. A job cannot be asked about.
func Review(gate *approval.Gate, stopped approval.Decision) (approved, asked bool) {
	file := tty.Foreground()
	if file == nil {
		return false, false
	}
	defer file.Close()
	return judge.Ask(gate, stopped, terminal{file}, terminal{file}), true
}

type terminal struct{ file *os.File }

func (t terminal) Say(message string)   { fmt.Fprint(t.file, message) }
func (t terminal) Person() judge.Person { return t }
func (terminal) Colour() bool           { return tty.WantsColour(os.Getenv("TERM")) }

func (terminal) Watch(work func(context.Context, func(int64))) { tty.Watch(report.Progress, work) }

func (t terminal) Answer(question string) string {
	answer, _ := tty.AskAt(t.file, t.file, question)
	return answer
}
