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
	// taken counts the signals that we have taken from our channel.
	taken int
	// Several of one signal leave one mark. So up to a count of signals taken, all that
	// are in merged are put down to the group: signals may merge, but never multiply.
	merged      signalSet
	mergedUntil int
}

type signalSet uint64

func setOf(sig syscall.Signal) signalSet { return 1 << (sig - 1) }

func (s *sentinel) start() { s.Helper, _ = StartHelper("sentinel", nil, false) }

func (s *sentinel) end() {
	if s.pid != 0 {
		s.Dismiss()
		signal.Reset(syscall.SIGTTOU) // or a message from the background would spin
	}
}

func (s *sentinel) pending() signalSet {
	set, _ := strconv.ParseUint(fsx.StatusField(fsx.Cwd, fsx.ProcFile(s.pid, "status"), "ShdPnd"), 16, 64)
	return signalSet(set)
}

// got reports whether the group was sent the signal that was last taken from caught. A
// pending signal cannot be cleared from outside, so that takes a new sentinel.
func (s *sentinel) got(sig syscall.Signal, caught chan os.Signal) bool {
	if s.taken > s.mergedUntil {
		s.merged = 0
	}
	if s.pending()&setOf(sig) != 0 {
		spent := *s
		s.start()
		had := spent.pending()
		spent.Dismiss()
		s.seen |= had &^ s.pending()
		s.merged |= had
		awaitDelivery(sig)
		s.mergedUntil = s.taken + len(caught)
	}
	got := (s.seen|s.merged)&setOf(sig) != 0
	s.seen &^= setOf(sig)
	return got
}

// awaitDelivery waits for the signals that are on their way to a channel. sig is any one that is being caught.
func awaitDelivery(sig syscall.Signal) {
	other := make(chan os.Signal, 1)
	signal.Notify(other, sig)
	signal.Stop(other) // which waits until nothing is being delivered
}
