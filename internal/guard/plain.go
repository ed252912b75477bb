package guard

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"safesh/internal/fsx"
)

// unlinkPlainFiles is the short way for a plain rm under the watch, which has the
// store open already. It returns the operands from the first that takes more than an unlink.
func (g guard) unlinkPlainFiles() (rest []string) {
	if slices.ContainsFunc(g.Call.Flags, func(flag string) bool { return flag != "-f" }) {
		return g.Call.Operands
	}
	asks := !g.Call.Force && term.IsTerminal(0)
	for i, operand := range g.Call.Operands {
		stat, err := fsx.Lstat(operand)
		if g.Call.Force && errors.Is(err, unix.ENOENT) {
			continue
		}
		wouldAsk := asks && unix.Faccessat(fsx.Cwd, operand, unix.W_OK, unix.AT_EACCESS) != nil
		if err != nil || !stat.Mode.IsFile() || wouldAsk {
			return g.Call.Operands[i:]
		}
		if g.Watch.Unlink(operand) != nil {
			return g.Call.Operands[i:]
		}
	}
	return nil
}
