// Package config reads the user's settings and a project's. Reading never
// fails: a broken file gives the defaults, and the fault is part of the result.
package config

import (
	"time"

	"safesh/intercept"
)

// Guard says which rm calls are reviewed.
type Guard string

// The values of the guard setting.
const (
	GuardRecursiveForce Guard = "recursive-force"
	GuardRecursive      Guard = "recursive"
)

// Approve says who approves a request.
type Approve string

// The values of the approve setting, from the loosest to the tightest.
const (
	ApproveRetry  Approve = "retry"
	ApproveAsk    Approve = "ask"
	ApprovePerson Approve = "person"
)

// Dynamic says what happens to a call whose targets are known only at run time.
type Dynamic string

// The values of the dynamic setting.
const (
	DynamicDeny    Dynamic = "deny"
	DynamicRuntime Dynamic = "runtime"
)

// Settings are the values in force for one directory.
type Settings struct {
	TTL        time.Duration
	MaxEntries int64
	Guard      Guard
	Approve    Approve
	Dynamic    Dynamic
	Strict     bool
	Protect    []string // absolute paths
	SkipReview []string // path patterns
	Keep       time.Duration
	KeepMax    int64            // bytes
	Rules      []intercept.Rule // built in, from packs, and the user's own
	// Fault is what is wrong with a settings file. While there is one, no
	// deletion is approved, and Keep and KeepMax are not the user's word.
	Fault error
}
