package agents

var cline = Profile{
	Name:  "cline",
	Title: "Cline",
	Signs: Signs{Mark: "CLINE_ACTIVE"},
	Home:  Folder{Variable: "CLINE_DIR", UnderHome: ".cline"},
	Own:   []Folder{{Variable: "CLINE_DATA_DIR"}},
}
