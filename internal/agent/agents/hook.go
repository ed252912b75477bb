package agents

import "time"

// A Hook is how an agent shows the use of a tool before it happens.
type Hook struct {
	Event string
	// Tools run the command in their argument "command".
	Tools []string
	// Optional tools run one if they have that argument. They need no place in a
	// matcher, since one for Tools gets them under that name.
	Optional []string
	// DirFields are the arguments that move a command away from the event's cwd.
	DirFields []string
	// Sparse is set if an event may lack its conversation and its cwd.
	Sparse bool
	// FileTools are its own tools that replace or delete files.
	FileTools []FileTool
	Answer    Answer
	// Patience is how long it waits for an answer. Then it runs the command.
	Patience time.Duration
	Trust    Trust
}

// A FileTool names its file in the argument Path, or has a patch in Codex's
// format in the argument Patch, or in place of its arguments.
type FileTool struct{ Name, Path, Patch string }

// An Answer is the form in which an agent reads a hook's verdict.
type Answer uint8

// The forms of an answer.
const (
	// Nested has permissionDecision and updatedInput in hookSpecificOutput.
	Nested Answer = iota
	// NestedAllow takes a rewrite only with the decision "allow". There the word
	// just ends the hook: rules, approvals and the sandbox still apply.
	NestedAllow
	// NestedNoRewrite ignores a rewrite.
	NestedNoRewrite
	// Decision has decision and reason, and tool_input in hookSpecificOutput.
	Decision
	// Flat has permission and updated_input at the top, and is never empty.
	Flat
)

// Trust is what an agent's user must have trusted for a hook to run.
type Trust uint8

// What may need trust.
const (
	TrustHook Trust = iota + 1
	TrustFolder
)

const preToolUse = "PreToolUse"
