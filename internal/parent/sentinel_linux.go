package parent

import (
	"strconv"
	"strings"
	"syscall"

	"safesh/internal/fsx"
)

// A sentinel tells a signal to our process group from one to us alone, which the
// kernel does not. It is a companion in that group, and what is sent to it stays
// pending, where it can be seen.
type sentinel struct {
	Companion
	// seen has signals that an earlier sentinel got, and that we have yet to take.
	seen signalSet
}

type signalSet uint64

func setOf(sig syscall.Signal) signalSet { return 1 << (sig - 1) }

func (s *sentinel) start() { s.Companion, _ = Accompany(Script("sentinel"), nil, false) }

func (s *sentinel) pending() signalSet {
	_, rest, _ := strings.Cut(fsx.ReadSmall(fsx.Cwd, "/proc/"+strconv.Itoa(s.pid)+"/status"), "\nShdPnd:\t")
	digits, _, _ := strings.Cut(rest, "\n")
	set, _ := strconv.ParseUint(digits, 16, 64)
	return signalSet(set)
}

// got reports whether the group was sent a signal that we have just received. A
// pending signal cannot be cleared from outside, so that takes a new sentinel.
func (s *sentinel) got(sig syscall.Signal) bool {
	if s.pending()&setOf(sig) != 0 {
		spent := *s
		s.start()
		s.seen |= spent.pending() &^ s.pending()
		spent.Dismiss()
	}
	got := s.seen&setOf(sig) != 0
	s.seen &^= setOf(sig)
	return got
}
