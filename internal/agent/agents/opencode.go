package agents

import "time"

// opencode follows $SHELL too, but the setting holds however it is started.
var opencode = Profile{
	Name:  "opencode",
	Title: "opencode",
	Signs: Signs{Conversation: "OPENCODE_PID", Marks: []string{"OPENCODE"}},
	Home:  Folder{Variable: xdgConfig, UnderVariable: "opencode", UnderHome: ".config/opencode"},
	Own: []Folder{
		{Variable: xdgCache, UnderVariable: "opencode", UnderHome: ".cache/opencode"},
		{Variable: xdgData, UnderVariable: "opencode", UnderHome: ".local/share/opencode"},
		{Variable: xdgState, UnderVariable: "opencode", UnderHome: ".local/state/opencode"},
	},
	Shell: Shell{From: FromSetting, Key: Key{"shell"}},
	Settings: Settings{
		Files: []string{"opencode.jsonc", "opencode.json"}, Comments: true,
		Overrides: []string{".opencode/opencode.jsonc", ".opencode/opencode.json", "opencode.jsonc", "opencode.json"},
	},
	Hook: Hook{
		Events: commonEvents, Plugin: "plugins/safesh.js", Patience: time.Minute,
		FileTools: []FileTool{
			{Name: "write", Path: "filePath"}, {Name: "edit", Path: "filePath"}, {Name: "apply_patch", Patch: "patchText"},
		},
		Skipped: []string{
			"bash", // safesh is its shell
			"read", "glob", "grep", "list", "lsp", "webfetch", "websearch", "todowrite", "skill", "task", "question",
		},
	},
}
