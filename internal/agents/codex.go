package agents

var codex = Profile{
	Name:  "codex",
	Title: "Codex",
	Signs: Signs{Conversation: "CODEX_THREAD_ID", Mark: "CODEX_SANDBOX"},
	Home:  Folder{Variable: "CODEX_HOME", UnderHome: ".codex"},
}
