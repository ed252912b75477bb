//go:build !linux

package monitor

import "errors"

// Ask has no answer on this system.
func Ask(_, _, _ string) Answer { return Answer{} }

// IsWanted is false on this system.
func IsWanted(_, _ string) bool { return false }

// Serve fails on this system.
func Serve(_, _ string) error { return errors.ErrUnsupported }
