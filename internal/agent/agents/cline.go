package agents

import "time"

// Cline runs /bin/bash. It gets a plugin, because each of its hooks is one file with a fixed
// name, which its user may have taken. The first mark is its command line's, the second its
// editor extension's.
var cline = Profile{
	Name:  "cline",
	Title: "Cline",
	Signs: Signs{Marks: []string{"CLINE_CONNECTOR_CLI_LAUNCH", "CLINE_ACTIVE"}},
	Home:  Folder{Variable: "CLINE_DIR", UnderHome: ".cline"},
	Own:   []Folder{{Variable: "CLINE_DATA_DIR"}},
	// In a terminal it ignores CLINE_SESSION_BACKEND_MODE, and works alone only if it finds no record of a hub.
	Server: Server{Variable: "CLINE_HUB_DISCOVERY_PATH", Local: "/dev/null/no-hub-under-safesh-wrap"},
	Hook: Hook{
		Events: commonEvents, Plugin: "plugins/safesh.js", Tools: []string{"run_commands"}, Patience: time.Minute,
		FileTools: []FileTool{{Name: "editor", Path: "path"}, {Name: "apply_patch", Patch: "input"}},
		Skipped: []string{
			"read_files", "search_codebase", "fetch_web_content", "skills", "ask_question", "spawn_agent", "submit_and_exit",
		},
	},
}
