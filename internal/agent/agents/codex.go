package agents

import "time"

// Codex has no setting for its shell. Its hooks follow Claude Code's.
var codex = Profile{
	Name:  "codex",
	Title: "Codex",
	Signs: Signs{Conversation: "CODEX_THREAD_ID", Marks: []string{"CODEX_SANDBOX"}},
	Home:  Folder{Variable: "CODEX_HOME", UnderHome: ".codex"},
	Shell: Shell{From: FromAccount, NamedBash: true, RunsRecursive: true},
	// It takes an empty URL for none, but shares no server once that variable is set.
	Server: Server{Variable: "CODEX_EXEC_SERVER_URL", Flag: "--no-daemon", RemoteFlag: "--remote"},
	Settings: Settings{
		Files: []string{"hooks.json"}, Overrides: []string{".codex/config.toml"}, Others: []string{"config.toml"},
		Switches: []Switch{
			{Effect: HooksOff, Key: Key{"features", "hooks"}, When: "false"},
			{Effect: HooksOff, Key: Key{"features", "codex_hooks"}, When: "false"},
		},
	},
	Hook: Hook{
		Events: commonEvents, Tools: []string{"Bash"}, Answer: NestedAllow, Patience: time.Minute, Trust: TrustHook,
		FileTools: []FileTool{{Name: "apply_patch", Patch: "command"}},
		Skipped:   []string{"update_plan", "view_image", "request_user_input", "spawn_agent", "wait_agent"},
	},
}
