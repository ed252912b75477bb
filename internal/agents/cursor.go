package agents

var cursor = Profile{
	Name:  "cursor",
	Title: "Cursor",
	Signs: Signs{Mark: "CURSOR_AGENT"},
	Home:  Folder{UnderHome: ".cursor"},
}
