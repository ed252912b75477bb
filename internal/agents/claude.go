package agents

var claude = Profile{
	Name:  "claude",
	Title: "Claude Code",
	Signs: Signs{Conversation: "CLAUDE_CODE_SESSION_ID", Mark: "CLAUDECODE"},
	Home:  Folder{Variable: "CLAUDE_CONFIG_DIR", UnderHome: ".claude"},
	Own: []Folder{
		{UnderHome: ".claude.json"},
		{Variable: xdgCache, UnderVariable: "claude-cli-nodejs", UnderHome: ".cache/claude-cli-nodejs"},
		{Variable: xdgData, UnderVariable: "claude", UnderHome: ".local/share/claude"},
		{Variable: xdgState, UnderVariable: "claude", UnderHome: ".local/state/claude"},
	},
}
