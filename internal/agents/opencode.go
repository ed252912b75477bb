package agents

var opencode = Profile{
	Name:  "opencode",
	Title: "opencode",
	Signs: Signs{Conversation: "OPENCODE_PID", Mark: "OPENCODE"},
	Home:  Folder{Variable: xdgConfig, UnderVariable: "opencode", UnderHome: ".config/opencode"},
	Own: []Folder{
		{Variable: xdgCache, UnderVariable: "opencode", UnderHome: ".cache/opencode"},
		{Variable: xdgData, UnderVariable: "opencode", UnderHome: ".local/share/opencode"},
		{Variable: xdgState, UnderVariable: "opencode", UnderHome: ".local/state/opencode"},
	},
}
