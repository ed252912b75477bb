package live

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/tty"
)

// These methods are the terminal as safesh itself reads it and writes to it.

// Keys returns what has been typed and not yet taken.
func (r *Relay) Keys() []byte { return r.keys }

// Take removes the first n keys.
func (r *Relay) Take(n int) { r.keys = r.keys[n:] }

// Write prints text, with a carriage return before each newline.
func (r *Relay) Write(text string) {
	r.write([]byte(strings.ReplaceAll(text, "\n", "\r\n")))
}

// Width returns the number of columns.
func (r *Relay) Width() int {
	if size, err := unix.IoctlGetWinsize(r.Slave, unix.TIOCGWINSZ); err == nil && size.Col > 1 {
		return int(size.Col)
	}
	return 80
}

// Height returns the number of rows.
func (r *Relay) Height() int {
	if size, err := unix.IoctlGetWinsize(r.Slave, unix.TIOCGWINSZ); err == nil && size.Row > 1 {
		return int(size.Row)
	}
	return 24
}

// Echoes is false after `stty -echo`.
func (r *Relay) Echoes() bool { return r.modes().Lflag&unix.ECHO != 0 }

// Resized reports whether the size has changed since it was last called.
func (r *Relay) Resized() bool {
	resized := r.resized
	r.resized = false
	return resized
}

// TakeInterrupt takes the keys up to one that raises a signal, if there is one.
func (r *Relay) TakeInterrupt() bool {
	at := r.signalKey(r.keys)
	r.keys = r.keys[at+1:]
	return at >= 0
}

// WasInterrupted reads what has been typed since the last Wait. It drops all keys up to a Ctrl-C, if there
// is one. Otherwise the new ones reach the next command as if they were typed while it runs.
func (r *Relay) WasInterrupted() bool {
	if !tty.Readable(0, 0) {
		return false
	}
	earlier := r.keys
	r.keys = nil
	r.readKeys()
	if modes := r.modes(); modes.Lflag&unix.ISIG != 0 {
		if at := indexOfKey(r.keys, modes.Cc[unix.VINTR]); at >= 0 {
			r.keys = r.keys[at+1:]
			return true
		}
	}
	r.forCommand = r.keys
	r.keys = earlier
	return false
}

// SetKeysAside hides what has been typed so far, until restore is called.
func (r *Relay) SetKeysAside() (restore func()) {
	earlier := r.keys
	r.keys = nil
	return func() { r.keys = slices.Concat(earlier, r.keys) }
}

// DropKeys throws away what has been typed, and gives the command no more.
func (r *Relay) DropKeys() {
	r.keys = nil
	r.lent = false
}
