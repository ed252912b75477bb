//go:build !linux

package monitor

import "errors"

// Ask has no answer on this system.
func (Monitor) Ask(string, ...string) Answer { return Answer{} }

// IsWanted is false on this system.
func (Monitor) IsWanted() bool { return false }

// IsConfined is false on this system.
func IsConfined() bool { return false }

// Serve fails on this system.
func (Monitor) Serve() error { return errors.ErrUnsupported }
