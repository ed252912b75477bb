package agents

import "time"

// Cursor has no set-up of its own. It runs the hooks in Claude Code's settings.
var cursor = Profile{
	Name:     "cursor",
	Title:    "Cursor",
	Programs: []string{"cursor-agent"},
	Signs:    Signs{Marks: []string{"CURSOR_AGENT"}},
	Home:     Folder{UnderHome: ".cursor"},
	Hook: &Hook{
		Event: "preToolUse", Tools: []string{"Shell"}, DirFields: []string{"working_directory", "cwd"},
		Sparse: true, Answer: Flat, Patience: 30 * time.Second,
	},
}
