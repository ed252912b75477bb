package agents

import "time"

// Qwen Code has no setting for its shell.
var qwen = Profile{
	Name:    "qwen",
	Title:   "Qwen Code",
	Signs:   Signs{Conversation: "QWEN_CODE_SESSION_ID", Marks: []string{"QWEN_CODE"}},
	Home:    Folder{Variable: "QWEN_HOME", UnderHome: ".qwen", ExpandsTilde: true},
	Shell:   Shell{From: FromPath, NamedBash: true},
	Sandbox: Sandbox{ForgetsTemp: true},
	Settings: Settings{
		Files: []string{"settings.json"}, Comments: true,
		Overrides:     []string{"/etc/qwen-code/settings.json", ".qwen/settings.json"},
		VariableFiles: []string{".qwen/.env", ".env"},
		Switches: []Switch{
			{Effect: HooksOff, Key: Key{"disableAllHooks"}, When: "true"},
			{Effect: Container, Key: Key{"tools", "sandbox"}, Variable: "QWEN_SANDBOX", Unless: noContainer},
			{Effect: OwnSandbox, Key: Key{"tools", "executionSandbox", "filesystem"}},
		},
	},
	Hook: Hook{
		Events: claudeEvents, Tools: []string{"run_shell_command", "monitor"}, DirFields: []string{"directory"},
		Answer: NestedNoRewrite, Patience: time.Minute,
		FileTools: []FileTool{
			{Name: "write_file", Path: "file_path"}, {Name: "edit", Path: "file_path"},
			{Name: "notebook_edit", Path: "notebook_path"},
		},
		Skipped: []string{
			"read_file", "list_directory", "glob", "grep_search", "web_fetch", "web_search", "todo_write", "skill", "agent",
			"ask_user_question", "exit_plan_mode",
		},
	},
}
