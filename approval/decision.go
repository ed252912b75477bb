package approval

import (
	"safesh/intercept"
	"safesh/internal/config"
	"safesh/snapshot"
)

// An Input is a command as a front end received it, with the state of the shell
// that would run it.
type Input struct {
	// Text is what bash would run, after history and alias expansion.
	Text string
	// Dir is the shell's working directory, as in $PWD.
	Dir string
	// Env holds NAME=value for the shell's variables, as far as they are known.
	// HOME, OLDPWD, CDPATH, GLOBIGNORE, POSIXLY_CORRECT and the locale decide
	// what an operand means, and BASH_FUNC_rm%% says that rm is a function. The
	// others only improve the advice in a denial.
	Env []string
	// Options are the `shopt` and `set -o` options that are on, by name:
	// "dotglob", "noglob", "physical".
	Options []string
	// Args are the positional parameters, from $1 on.
	Args []string
}

// Verdict is the gate's answer.
type Verdict string

// The verdicts.
const (
	Allow  Verdict = "allow"
	Review Verdict = "review"
	Deny   Verdict = "deny"
)

// Status returns the exit status that stands for the verdict.
func (v Verdict) Status() int {
	switch v {
	case Allow:
		return 0
	case Review:
		return 75
	default:
		return 77
	}
}

// Reason is the class of a denial.
type Reason string

// The reasons for a denial. The first that applies is given.
const (
	ReasonProtected   Reason = "protected_target"
	ReasonRule        Reason = "rule"
	ReasonDynamic     Reason = "dynamic_target"
	ReasonUnsupported Reason = "unsupported_syntax"
	ReasonFilesystem  Reason = "filesystem_error"
)

// ID names a request: eight hexadecimal digits.
type ID string

// A Decision is what the gate says about a line. Only package report turns it
// into words.
type Decision struct {
	Verdict Verdict
	Reason  Reason
	// Rules are the ids of every rule that matched.
	Rules []string
	// Roots are what the line would delete: absolute, with parents resolved.
	Roots []string
	// Missing names and Unmatched patterns are left out of Command. If the line
	// makes one before rm runs, Run deletes and keeps it, or fails.
	Missing, Unmatched []string
	// Command is the line with each call rewritten to its roots.
	Command string

	// Run is the text to hand to bash when Admit allows a line: the line itself
	// if it is harmless, or else with its calls sent through the rm guard.
	Run string
	// Runtime is set when the rm guard has to review this line's calls.
	Runtime bool
	// LoginShell is set when the line starts one, whose profile may reset PATH.
	LoginShell bool
	// ID is the request that the line raised or spent.
	ID ID
	// Ask is set with Review when the front end should put the question to the
	// person at its terminal, if it has one.
	Ask bool
	// Grants holds, for an approved line, what each call may remove.
	Grants []Grant

	// Trace is what the gate saw of the line, so that nobody need parse it again. It may be nil.
	Trace *intercept.Trace

	// Denial is set with Deny.
	Denial *Denial
	// Reviewed are the review rules that matched.
	Reviewed []intercept.Match
	// Differs is set with Review if an approval nearly fitted the line.
	Differs *Difference
	// NeedsPerson is set with Review if validate_rm alone cannot approve it.
	NeedsPerson bool
	// Unforced is set if a reviewed call is a plain rm -r.
	Unforced bool
	// Midway is set when the rm guard decides, so that part of the line has run.
	Midway bool
	// Late says what becomes of a name that was left out, if the line makes it.
	Late Late
	// MustKeep is set for a call that needs no review as long as all of it is kept.
	MustKeep bool
	// Prose is set if a call under review stands in what is probably meant as text.
	Prose bool
	// Fault and Ignored are what is wrong with the settings.
	Fault   error
	Ignored []*config.Fault
}

// Late is what becomes of a name that exists only by the time that rm runs.
type Late uint8

// The zero Late is for a line that has no such name.
const (
	LateKept    Late = iota + 1 // it is deleted, and kept
	LateRefused                 // the call deletes nothing, and fails
)

// A Denial is the first thing that is wrong with a line. Of the fields from
// Violation to Err, one is set.
type Denial struct {
	// Call and Operand are as written. Either may be empty.
	Call, Operand string
	// Advice is a line to run instead, if one can be worked out.
	Advice string

	Violation snapshot.Violation
	Rule      *intercept.Rule
	Obstacle  intercept.Obstacle
	Limit     intercept.Limit
	// LinkTarget is where an operand such as link/ leads.
	LinkTarget string
	// FlagFile is a file that a wildcard matched, and that rm would take for options.
	FlagFile string
	// Rejection is a person's answer to this line's request.
	Rejection *Rejection
	Err       error

	// Remote is set if the call is for another machine.
	Remote bool
	// ForPerson is set if a person at a terminal will read it, not an agent.
	ForPerson bool
	// Prose is as in intercept.Call, and Unquoted as in intercept.Word.
	Prose, Unquoted bool
	// Verbatim is a file whose name is the operand's very text.
	Verbatim string
	// Literal is set if the call's operands are all written out.
	Literal bool
}

func (d *Denial) reason() Reason {
	switch {
	case d.Violation.Role != 0:
		return ReasonProtected
	case d.Rule != nil, d.Rejection != nil:
		return ReasonRule
	case d.Obstacle.Cause.Dynamic():
		return ReasonDynamic
	case d.Err != nil:
		return ReasonFilesystem
	}
	return ReasonUnsupported
}

// A Rejection is a person's no.
type Rejection struct{ Reason string }
