//go:build !portable

package parent

import (
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"safesh/internal/fsx"
)

// A sentinel tells a signal to our process group from one to us alone, which the
// kernel does not. It is a helper in that group, and what is sent to it stays
// pending, where it can be seen.
type sentinel struct {
	Helper
	// seen has signals that an earlier sentinel got, and that we have yet to take.
	seen signalSet
	// Several of one signal leave one mark. So up to a count of signals taken, all that
	// are in merged are put down to the group: signals may merge, but never multiply.
	merged      signalSet
	mergedUntil int
}

type signalSet uint64

func setOf(sig syscall.Signal) signalSet { return 1 << (sig - 1) }

func (s *sentinel) start() { s.Helper, _ = StartHelper(Script("sentinel"), nil, false) }

func (s *sentinel) pending() signalSet {
	set, _ := strconv.ParseUint(fsx.StatusField(fsx.Cwd, fsx.ProcFile(s.pid, "status"), "ShdPnd"), 16, 64)
	return signalSet(set)
}

// got reports whether the group was sent the signal that was last taken from an inbox. A
// pending signal cannot be cleared from outside, so that takes a new sentinel.
func (s *sentinel) got(sig syscall.Signal, in *inbox) bool {
	if in.taken > s.mergedUntil {
		s.merged = 0
	}
	if s.pending()&setOf(sig) != 0 {
		spent := *s
		s.start()
		had := spent.pending()
		spent.Dismiss()
		s.seen |= had &^ s.pending()
		s.merged, s.mergedUntil = s.merged|had, in.arrived(sig)
	}
	got := (s.seen|s.merged)&setOf(sig) != 0
	s.seen &^= setOf(sig)
	return got
}

// An inbox has the signals that we have caught.
type inbox struct {
	caught chan os.Signal
	taken  int
}

// arrived counts all signals so far, also those that were on their way to the channel.
// sig is any one that is being caught.
func (in *inbox) arrived(sig syscall.Signal) int {
	other := make(chan os.Signal, 1)
	signal.Notify(other, sig)
	signal.Stop(other) // which waits until nothing is being delivered
	return in.taken + len(in.caught)
}
