package agents

// Cline runs /bin/bash, and a hook's refusal ends its whole run, so it has no
// set-up. The first mark is its command line's, the second its editor extension's.
var cline = Profile{
	Name:  "cline",
	Title: "Cline",
	Signs: Signs{Marks: []string{"CLINE_CONNECTOR_CLI_LAUNCH", "CLINE_ACTIVE"}},
	Home:  Folder{Variable: "CLINE_DIR", UnderHome: ".cline"},
	Own:   []Folder{{Variable: "CLINE_DATA_DIR"}},
	// In a terminal it ignores CLINE_SESSION_BACKEND_MODE, and works alone only if it finds no record of a hub.
	Server: Server{Variable: "CLINE_HUB_DISCOVERY_PATH", Local: "/dev/null/no-hub-under-safesh-wrap"},
}
