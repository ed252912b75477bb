package agents

import "time"

// Gemini CLI has no setting for its shell. It takes the hooks out of the settings
// that it gives to its container.
var gemini = Profile{
	Name:    "gemini",
	Title:   "Gemini CLI",
	Signs:   Signs{Marks: []string{"GEMINI_CLI"}},
	Home:    Folder{Variable: "GEMINI_CLI_HOME", UnderVariable: ".gemini", UnderHome: ".gemini"},
	Shell:   Shell{From: FromPath, NamedBash: true},
	Sandbox: Sandbox{ForgetsTemp: true},
	Settings: Settings{
		Files: []string{"settings.json"}, Comments: true,
		Overrides:     []string{"/etc/gemini-cli/settings.json", ".gemini/settings.json"},
		VariableFiles: []string{".gemini/.env", ".env"},
		Switches: []Switch{
			{Effect: HooksOff, Key: Key{"hooksConfig", "enabled"}, When: "false"},
			{Effect: Container, Key: Key{"tools", "sandbox"}, Variable: "GEMINI_SANDBOX", Unless: noContainer},
			{Effect: Container, Key: Key{"tools", "sandbox", "enabled"}, When: "true"},
		},
	},
	Hook: Hook{
		Events: Events{Prompt: "BeforeAgent", Before: "BeforeTool", After: "AfterTool", Stop: "AfterAgent"},
		Tools:  []string{"run_shell_command"}, DirFields: []string{"dir_path"},
		Answer: Decision, Patience: time.Minute, Trust: TrustFolder,
		FileTools: []FileTool{{Name: "write_file", Path: "file_path"}, {Name: "replace", Path: "file_path"}},
		Skipped: []string{
			"read_file", "read_many_files", "list_directory", "glob", "grep_search", "web_fetch", "google_web_search",
			"write_todos", "ask_user", "activate_skill", "invoke_agent", "enter_plan_mode", "exit_plan_mode",
		},
	},
}
