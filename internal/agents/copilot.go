package agents

var copilot = Profile{
	Name:  "copilot",
	Title: "Copilot CLI",
	Signs: Signs{Conversation: "COPILOT_AGENT_SESSION_ID", Mark: "COPILOT_CLI"},
	Home:  Folder{Variable: "COPILOT_HOME", UnderHome: ".copilot"},
	Own:   []Folder{{Variable: xdgCache, UnderVariable: "copilot", UnderHome: ".cache/copilot"}},
}
