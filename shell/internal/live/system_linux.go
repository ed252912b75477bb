package live

import (
	"golang.org/x/sys/unix"

	"safesh/internal/parent"
)

const (
	getModes   = unix.TCGETS
	setModes   = unix.TCSETS
	inputCount = unix.TIOCINQ
)

// Children returns the processes that bash has started, and has not seen the end of.
func (p *Bash) Children() []int { return parent.Children(p.PID) }
