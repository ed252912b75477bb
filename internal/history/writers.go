package history

import (
	"errors"
	"strconv"
	"time"

	"safesh/internal/env/session"
	"safesh/internal/fsx"
	"safesh/internal/store"
)

var errWritten = errors.New("a program from before that step is writing to it")

// hasOlderWriter reports whether a process from before a change's step has its file open. That
// is no job of the step's, and would lose all that it writes from now on if the file were replaced.
// Without Linux's /proc it is false.
func hasOlderWriter(c Change) bool {
	const tick = 10 * time.Millisecond // in which /proc counts the time since the machine started
	if !c.Flags.Has(store.StillOpen|store.Doubtful|store.Routine) || !fsx.IsOpenForWriting(c.Path) {
		return false
	}
	began := time.Duration(fsx.Uptime()) - time.Since(c.Record.Began)
	names, _ := fsx.List(fsx.Cwd, "/proc")
	for _, name := range names {
		pid, _ := strconv.Atoi(name)
		process, _ := session.Find(pid)
		ticks, err := strconv.ParseInt(process.Started, 10, 64)
		if err == nil && time.Duration(ticks+1)*tick <= began && fsx.WritesTo(pid, c.Path) {
			return true
		}
	}
	return false
}
