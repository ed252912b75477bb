package agents

import "time"

// Cursor has no setting for its shell. It runs the hooks in Claude Code's settings too.
var cursor = Profile{
	Name:     "cursor",
	Title:    "Cursor",
	Programs: []string{"cursor-agent"},
	Signs:    Signs{Marks: []string{"CURSOR_AGENT"}},
	Home:     Folder{UnderHome: ".cursor"},
	Settings: Settings{Files: []string{"hooks.json"}, Comments: true, Blank: "{\n  \"version\": 1\n}\n"},
	Hook: Hook{
		Events: Events{
			Prompt: "beforeSubmitPrompt", Before: "preToolUse", After: "postToolUse", Failure: "postToolUseFailure", Stop: "stop",
		},
		Guest: true, Tools: []string{"Shell"}, DirFields: []string{"working_directory", "cwd"},
		Sparse: true, Answer: Flat, Patience: 30 * time.Second,
		FileTools: []FileTool{{Name: "Write", Path: "file_path"}, {Name: "Delete", Path: "file_path"}},
		Skipped:   []string{"Read", "Grep", "Glob", "Task", "WebFetch", "WebSearch"},
	},
}
