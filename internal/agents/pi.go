package agents

var pi = Profile{
	Name:  "pi",
	Title: "pi",
	Signs: Signs{Conversation: "PI_SESSION_ID", Mark: "PI_CODING_AGENT"},
	Home:  Folder{Variable: "PI_CODING_AGENT_DIR", UnderHome: ".pi/agent", ExpandsTilde: true},
}
