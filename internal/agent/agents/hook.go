package agents

import (
	"slices"
	"time"
)

// A Hook is how an agent shows its prompts and the uses of its tools.
type Hook struct {
	Events Events
	// Plugin is set if it runs no program by itself. It is the file in its Home with which
	// set-up has it send Claude Code's events. A plugin stops no command.
	Plugin string
	// Guest is set if it runs the hooks in other agents' settings too.
	Guest bool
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
	// Skipped tools need no step: they write no file, or only by way of other tools. Any
	// tool that is not listed may write.
	Skipped []string
	Answer  Answer
	// Patience is how long it waits for an answer. Then it runs the command.
	Patience time.Duration
	Trust    Trust
}

// Events has an agent's names for the moments at which it calls a hook.
type Events struct {
	// Prompt begins a turn, and Stop ends it.
	Prompt, Stop string
	// Before comes before a tool. After follows it, or else Failure if it has that and the tool has failed.
	Before, After, Failure string
}

// All lists those that it has, in the order in which they come.
func (e Events) All() []string {
	return slices.DeleteFunc([]string{e.Prompt, e.Before, e.After, e.Failure, e.Stop}, func(name string) bool { return name == "" })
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
	// NestedFlatNotice takes additionalContext after a tool only at the top.
	NestedFlatNotice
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

var (
	// commonEvents are those of Claude Code that all its followers have.
	commonEvents = Events{Prompt: "UserPromptSubmit", Before: "PreToolUse", After: "PostToolUse", Stop: "Stop"}
	claudeEvents = Events{
		Prompt: "UserPromptSubmit", Before: "PreToolUse", After: "PostToolUse", Failure: "PostToolUseFailure", Stop: "Stop",
	}
)
