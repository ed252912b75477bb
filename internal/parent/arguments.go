package parent

import (
	"os"
	"strings"
	"unsafe"
)

// Arguments returns a copy of this process's, which stays as it is through HideOperands.
func Arguments() []string {
	args := make([]string, len(os.Args))
	for i, arg := range os.Args {
		args[i] = strings.Clone(arg)
	}
	return args
}

// HideOperands blanks those of this process for others to see. Bash becomes the last program of its line, so
// a pgrep -f or pkill -f there finds no process with the line's text. It must not find the parent either.
func HideOperands() {
	for _, arg := range os.Args[1:] {
		if strings.HasPrefix(arg, "-") {
			continue
		}
		shown := unsafe.Slice(unsafe.StringData(arg), len(arg)) // the runtime leaves os.Args where the kernel put it
		for i := range shown {
			shown[i] = ' '
		}
	}
}
