// Package stack gives the main goroutine its final stack while that is shallow. Left to
// itself it is copied several times, from deep inside other packages' initialisers
// and the store, which takes a few percent of the time of a plain rm.
//
// It imports nothing, so that it is initialised before them.
package stack

func init() { grow(0) }

// grow has a frame that is never written to, and so costs no memory.
//
//go:noinline
func grow(at int) byte {
	if at == 0 {
		return 0
	}
	var frame [40 << 10]byte
	frame[at] = 1
	return frame[at/2]
}
