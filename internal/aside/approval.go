package aside

import (
	"safesh/internal/state"
	"safesh/internal/text"
)

// Gate goes with an approval.Gate.
type Gate struct {
	// Shell is set if safesh itself runs the lines, with the rm guard on PATH.
	// Under a hook it does not.
	Shell bool
	// Watched reports whether the watch will see all that a line does. nil means no.
	Watched func(line string) bool
	// WatchesTool reports whether a file tool, where the line itself names it as a
	// command, will run under a watch of its own. nil means no.
	WatchesTool func(line, tool string) bool
	// Screening is set by the rm guard.
	Screening *Screening
}

// A Screening is what the rm guard knows of a call, besides its arguments.
type Screening struct {
	Origin state.Origin
	User   state.Owner
	// Unkeepable is set once the guard has found that it cannot keep what it must.
	Unkeepable bool
}

// Decision goes with an approval.Decision.
type Decision struct {
	// Late says what becomes of a name that was left out, if the line makes it.
	Late Late
	// MustKeep is set for a call that needs no review as long as all of it is kept.
	MustKeep bool
	// Prose is set if a call under review stands in what is probably meant as text.
	Prose bool
}

// Late is what becomes of a name that exists only by the time that rm runs.
type Late uint8

// The zero Late is for a line that has no such name.
const (
	LateKept    Late = iota + 1 // it is deleted, and kept
	LateRefused                 // the call deletes nothing, and fails
)

// Denial goes with an approval.Denial.
type Denial struct {
	// ForPerson is set if a person at a terminal will read it, not an agent.
	ForPerson bool
	// Prose is as in Call, and Unquoted as in Word.
	Prose, Unquoted bool
	// Verbatim is a file whose name is the operand's very text.
	Verbatim string
	// Literal is set if the call's operands are all written out.
	Literal bool
}

// Summary goes with an approval.Summary.
type Summary struct {
	Late Late
	// Own is set if the person who is asked has just typed the line.
	Own bool
	// HookOf is the session, if a hook raised the request.
	HookOf string
	// Routine has the roots that would be kept for a day at most.
	Routine []string
}

// Grant goes with an approval.Grant, and is stored with it.
type Grant struct {
	// Written is set if the call has its operands as they were written. They may
	// name more than the roots, and less.
	Written bool `json:"written,omitempty"`
	// Scratch is the number of operands, at the front, that are from mktemp.
	Scratch int `json:"scratch,omitempty"`
	// Late is what becomes of what they name besides.
	Late Late `json:"late,omitempty"`
	// Home and Config say what is protected, whatever the line does to the environment.
	Home   text.Raw `json:"home,omitempty"`
	Config text.Raw `json:"config,omitempty"`
	// Weights has the large roots that nothing in the line can have changed since the
	// review, by their place among the roots.
	Weights map[int]Weight `json:"weights,omitempty"`
}

// Weight goes with a snapshot.Part. It is zero if the walk read no sizes, or met a file
// with several names.
type Weight struct {
	// Files counts all that is no folder, and Disk is the bytes of all blocks.
	Files int64 `json:"files"`
	Disk  int64 `json:"disk"`
	// Routine is set if the name of each file says that a tool makes it again.
	Routine bool `json:"routine,omitempty"`
}
