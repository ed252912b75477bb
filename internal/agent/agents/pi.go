package agents

import "time"

// pi hands the model's command to its shell as it is.
var pi = Profile{
	Name:     "pi",
	Title:    "pi",
	Signs:    Signs{Conversation: "PI_SESSION_ID", Marks: []string{"PI_CODING_AGENT"}},
	Home:     Folder{Variable: "PI_CODING_AGENT_DIR", UnderHome: ".pi/agent", ExpandsTilde: true},
	Shell:    Shell{From: FromSetting, Key: Key{"shellPath"}},
	Settings: Settings{Files: []string{"settings.json"}, Overrides: []string{".pi/settings.json"}},
	Hook: Hook{
		Events: commonEvents, Plugin: "extensions/safesh.js", Patience: time.Minute,
		FileTools: []FileTool{{Name: "write", Path: "path"}, {Name: "edit", Path: "path"}},
		Skipped:   []string{"bash", "read", "grep", "find", "ls"}, // safesh is its shell
	},
}
