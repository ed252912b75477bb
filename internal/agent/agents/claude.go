package agents

import "time"

// Claude Code silently passes over a shell without "bash" in its path. Its Monitor
// tool drops a hook's rewrite.
var claude = Profile{
	Name:  "claude",
	Title: "Claude Code",
	Signs: Signs{Conversation: "CLAUDE_CODE_SESSION_ID", Marks: []string{"CLAUDECODE"}},
	Home:  Folder{Variable: "CLAUDE_CONFIG_DIR", UnderHome: ".claude"},
	Own: []Folder{
		{UnderHome: ".claude.json"},
		{Variable: xdgCache, UnderVariable: "claude-cli-nodejs", UnderHome: ".cache/claude-cli-nodejs"},
		{Variable: xdgData, UnderVariable: "claude", UnderHome: ".local/share/claude"},
		{Variable: xdgState, UnderVariable: "claude", UnderHome: ".local/state/claude"},
	},
	Shell: Shell{
		From: FromSetting, Key: Key{"env", "CLAUDE_CODE_SHELL"}, Variable: "CLAUDE_CODE_SHELL", NamedBash: true,
		PrefixVariable: "CLAUDE_CODE_SHELL_PREFIX",
	},
	Sandbox: Sandbox{TempFolder: "claude", TempVariable: "CLAUDE_CODE_TMPDIR"},
	Settings: Settings{
		Files: []string{"settings.json"},
		Overrides: []string{
			"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json",
			".claude/settings.local.json", ".claude/settings.json",
		},
		Switches: []Switch{
			{Effect: HooksOff, Key: Key{"disableAllHooks"}, When: "true"},
			{Effect: HooksOff, Key: Key{"allowManagedHooksOnly"}, When: "true"},
		},
	},
	Hook: Hook{
		Events: claudeEvents, Tools: []string{"Bash"}, Optional: []string{"Monitor"}, Patience: time.Minute,
		FileTools: []FileTool{
			{Name: "Write", Path: "file_path"}, {Name: "Edit", Path: "file_path"},
			{Name: "NotebookEdit", Path: "notebook_path"},
		},
		Skipped: []string{
			"Read", "Glob", "Grep", "LSP", "WebFetch", "WebSearch", "ToolSearch", "Skill", "Agent", "Task", "TaskOutput",
			"TaskCreate", "TaskUpdate", "TaskGet", "TaskList", "TodoWrite", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode",
		},
	},
}
