package agents

// Cline runs /bin/bash, and a hook's refusal ends its whole run, so it has no
// set-up. The first mark is its command line's, the second its editor extension's.
var cline = Profile{
	Name:  "cline",
	Title: "Cline",
	Signs: Signs{Marks: []string{"CLINE_CONNECTOR_CLI_LAUNCH", "CLINE_ACTIVE"}},
	Home:  Folder{Variable: "CLINE_DIR", UnderHome: ".cline"},
	Own:   []Folder{{Variable: "CLINE_DATA_DIR"}},
}
