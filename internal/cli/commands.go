package cli

import (
	"math"
	"strings"

	"safesh/internal/agent/agents"
	"safesh/shell/hooks"
)

// A command is one subcommand. Its parsing, its help and its completion come from here.
type command struct {
	name     string
	usage    string // what follows the name
	summary  string
	options  []option
	examples []example
	// operands says what may stand there. It is nil if there is nothing to offer.
	operands completer
	// least and most bound the number of operands.
	least, most  int
	refusesEmpty bool
	// unlisted are the flags that only safesh itself gives.
	unlisted []option
	// unparsed is set if run takes the arguments as they are.
	unparsed bool
	run      func(*call) error
}

// An option is a flag. Its spelling has the name of its value too, if it takes one.
type option struct{ spelling, help string }

func (o option) name() string { return strings.Fields(o.spelling)[0] }

// An example is what follows the command's name, and what that does.
type example struct{ args, does string }

var (
	sinceOption  = option{"--since WHEN", "Everything from then on. WHEN is a duration (20m), a time (14:30, 2026-03-02 14:30) or an ID."}
	forceOption  = option{"--force", "Also replace what has changed since. That is kept too."}
	yesOption    = option{"--yes", "Ask nothing, and include changes that may be another program's."}
	dryRunOption = option{"--dry-run", "Only say what would happen."}
	jsonOption   = option{"--json", "Print JSON."}
)

// commands lists the subcommands, in the order of the help.
func commands() []command {
	shells := strings.Join(hooks.Names(), "|")
	hooked := agents.Names((*agents.Profile).CanSetUp)
	setUps := shells + "|" + hooked
	return []command{
		{
			name: "undo", run: runUndo, most: math.MaxInt, refusesEmpty: true, operands: stepsAndPaths,
			usage:   "[--since WHEN] [--to DIR] [--force] [--yes] [--git | --no-git] [--dry-run] [-i] [ID] [PATH...]",
			summary: "Take back a step, a turn or a run, or only some paths. By default it is this session's latest step here.",
			options: []option{
				sinceOption, {"--to DIR", "Put copies in DIR, and change nothing else."}, forceOption, yesOption,
				{"--git", "Also rewind a commit that has been pushed."}, {"--no-git", "Leave refs and the index alone."},
				dryRunOption, {"-i", "Pick from the history."},
			},
			examples: []example{{"", "the last command"}, {"notes.md", "the last change to one file"}, {"--since 20m", "the last 20 minutes"}},
		},
		{
			name: "redo", run: runRedo, usage: "[--force] [--yes] [--dry-run]",
			summary:  "Take back this session's latest undo.",
			options:  []option{forceOption, yesOption, dryRunOption},
			examples: []example{{"--dry-run", "see what that would change"}},
		},
		{
			name: "list", run: runList, most: 2, operands: stepsAndPaths, usage: "[--since WHEN] [--all] [--json] [RUN] [PATH]",
			summary: "List the steps that changed work in this project, under their runs and prompts.",
			options: []option{
				sinceOption, {"--all", "Every step, also of other projects and of routine files."}, {"--json", "Print one object to a line."},
			},
			examples: []example{{"--since 14:30", "this afternoon's steps"}, {"thesis.tex", "find a lost file by its name"}},
		},
		{
			name: "diff", run: runDiff, most: math.MaxInt, refusesEmpty: true, operands: stepsAndPaths,
			usage:    "[--stat] [--since WHEN] [ID] [PATH...]",
			summary:  "Show what a step, a turn or a run did, as a patch. By default it is what undo would take back.",
			options:  []option{{"--stat", "Only count the changes in each file."}, sinceOption},
			examples: []example{{"", "what the last command did"}, {"--stat --since 1h src", "an hour's changes in one folder"}},
		},
		{
			name: "show", run: runShow, most: 2, refusesEmpty: true, operands: stepsAndPaths, usage: "[--diff] [--json] [ID [PATH]]",
			summary:  "Show what a step changed, and what was not kept. By default it is the one that undo would take.",
			options:  []option{{"--diff", "Show it as a patch."}, jsonOption},
			examples: []example{{"3f2a build", "what that step did in build, file by file"}},
		},
		{
			name: "purge", run: runPurge, most: 2, refusesEmpty: true, operands: stepsAndPaths,
			usage:   "[--routine] [--older-than AGE] [--all | [ID] [PATH]]",
			summary: "Erase kept files for good and free their space. By default it is the step that undo would take.",
			options: []option{
				{"--routine", "Only what a tool makes again."}, {"--older-than AGE", "Only steps older than an age such as 36h or 2d."},
				{"--all", "Everything, of every session, and the requests for review."},
			},
			examples: []example{{".env", "every kept version of a secret"}, {"--older-than 2d", "all but the last two days"}},
		},
		{
			name: "setup", run: runSetup, least: 1, most: 1, operands: oneOf(setUps),
			usage:   "[--dry-run] [--remove] [--hook | --shell] " + setUps,
			summary: "Put safesh into a shell's start-up file, or into a coding agent's settings.",
			options: []option{
				dryRunOption, {"--remove", "Take it out again."},
				{"--hook", "For an agent: have its hooks call safesh."}, {"--shell", "For an agent: make safesh its shell."},
			},
			examples: []example{{"zsh", "each line that you type can be undone"}, {"claude", "and each command of Claude Code"}},
		},
		{
			name: "wrap", run: runWrap, unparsed: true, operands: programs, usage: "PROGRAM [ARG...]",
			summary:  "Run a program, usually an agent, so that all that it changes can be undone.",
			examples: []example{{"codex", "one run, which safesh undo takes back by its ID"}},
		},
		{
			name: "doctor", run: runDoctor,
			summary:  "Say what can be undone here, and prove that this shell is guarded or say what to fix.",
			examples: []example{{"", "type it in the shell, or ask the agent to run it"}},
		},
		{
			name: "demo", run: runDemo,
			summary:  "Try safesh on a throw-away home and project, with a short tour.",
			examples: []example{{"", "nothing outside the demo can be deleted with rm"}},
		},
		{
			name: "check", run: runCheck, least: 1, most: 1, usage: "[--json] [--] LINE",
			summary:  "Give the verdict on a line without running it. With - for LINE, read it from standard input.",
			options:  []option{jsonOption},
			examples: []example{{"'rm -rf build'", "status 0 allows, 75 reviews and 77 denies"}},
		},
		{
			name: "validate", run: runValidate, most: 1, operands: requests, usage: "[--json] [ID]",
			summary:  "Show what a stopped line would delete, and allow one retry. Also named validate_rm.",
			options:  []option{jsonOption},
			examples: []example{{"", "the latest request of this session"}},
		},
		{
			name: "review", run: runReview, most: 1, operands: requests, usage: "[ID]",
			summary:  "As a person in another terminal, approve or reject pending requests.",
			examples: []example{{"", "list them, and pick one"}},
		},
		{
			name: "log", run: runLog, usage: "[--all] [--json]",
			summary:  "Show what was asked, decided and removed, and what can be undone.",
			options:  []option{{"--all", "Every entry, and not only the latest."}, {"--json", "Print every entry, one object to a line."}},
			examples: []example{{"--all", "the whole log"}},
		},
		{
			name: "init", run: runInit, least: 1, most: 1, operands: oneOf(shells), usage: shells,
			summary:  "Print the hook and the completion for a shell. `safesh setup SHELL` has the shell load them.",
			unlisted: []option{{spelling: "--begin PID"}, {spelling: "--end"}},
			examples: []example{{"fish | source", "try it in one fish"}},
		},
		{
			name: "completion", run: runCompletion, least: 1, most: 1, unparsed: true, operands: oneOf(shells), usage: shells,
			summary:  "Print only the completion for a shell: commands, flags, IDs and kept paths.",
			examples: []example{{"zsh >~/.zfunc/_safesh", "for a folder in $fpath"}},
		},
		{
			name: "hook", run: runHook, least: 1, most: 1, operands: oneOf(hooked),
			usage:   "[--step | --checkpoint | --files] " + hooked,
			summary: "Answer a coding agent's hook, which `safesh setup` installs.",
			options: []option{
				{"--step", "Judge a command, and take a checkpoint before one that may run."},
				{"--checkpoint", "Take a checkpoint at a prompt, or before or after a tool, and never block."},
				{"--files", "Only keep what the agent's file tools change. Earlier releases set this up."},
			},
			examples: []example{{"claude <event.json", "as Claude Code calls it"}},
		},
		{name: "--help", run: runHelp, unparsed: true, summary: "Show this help."},
		{name: "--version", run: runVersion, unparsed: true, summary: "Show the version."},
	}
}

func commandNamed(name string) (command, bool) {
	for _, c := range commands() {
		if c.name == name {
			return c, true
		}
	}
	return command{}, false
}
