package agents

import "time"

// VS Code has no set-up of its own. It runs the hooks of Claude Code and of
// Copilot CLI, for every tool, whatever their matchers say.
var vscode = Profile{
	Name:  "vscode",
	Title: "VS Code",
	Hook: Hook{
		Events: commonEvents, Guest: true, Tools: []string{"run_in_terminal", "runTerminalCommand"},
		Sparse: true, Patience: 30 * time.Second,
	},
}
