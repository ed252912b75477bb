package hooks

import (
	"safesh/approval"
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
	return judge.Ask(gate, stopped, judge.Streams{In: file, Out: file}), true
}
