package guard

// growStack gets the stack to its final size while it is shallow. Left to itself it is
// copied several times from deep inside the store, which takes a few percent
// of the time of a plain rm. The frame is never written to, so it costs no memory.
//
//go:noinline
func growStack(at int) byte {
	if at == 0 {
		return 0
	}
	var frame [40 << 10]byte
	frame[at] = 1
	return frame[at/2]
}
