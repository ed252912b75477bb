//go:build !linux

package watch

import "safesh/internal/env/state"

var errNotLinux = &UnavailableError{"it needs Linux"}

// A Watch is not to be had here.
type Watch struct{}

// Start fails, and does not call fork.
func Start(Config, func() (int, error)) (*Watch, int, error) { return nil, 0, errNotLinux }

// Try says why Start would fail.
func Try() error { return errNotLinux }

// TakesPrivileges is false, as there is no filter.
func TakesPrivileges() bool { return false }

// IsPrivileged is never asked.
func IsPrivileged(string) bool { return false }

// Inherit has nothing to inherit.
func Inherit(Beginner) int { return 1 }

// Begin does nothing.
func (*Watch) Begin(state.Origin, Scope) {}

// End has nothing to say.
func (*Watch) End(state.Origin) Outcome { return Outcome{} }

// Reap does nothing.
func (*Watch) Reap() {}

// Close does nothing.
func (*Watch) Close() {}

// ask gets no answer, as there is no outer watch either.
func ask(int, ...string) (reply []byte, ok bool) { return nil, false }

// Unlink removes nothing.
func (Outer) Unlink(string) error { return errNotLinux }
