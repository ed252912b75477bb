//go:build !linux

package monitor

import "errors"

// Ask has no answer on this system.
func (Monitor) Ask(string, ...string) Answer { return Answer{} }

// IsWanted is false on this system.
func (Monitor) IsWanted() bool { return false }

// WouldBeWaitedFor is false on this system.
func WouldBeWaitedFor() bool { return false }

// Serve fails on this system.
func (Monitor) Serve() error { return errors.ErrUnsupported }
