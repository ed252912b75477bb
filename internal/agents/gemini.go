package agents

var gemini = Profile{
	Name:  "gemini",
	Title: "Gemini CLI",
	Signs: Signs{Mark: "GEMINI_CLI"},
	Home:  Folder{Variable: "GEMINI_CLI_HOME", UnderVariable: ".gemini", UnderHome: ".gemini"},
}
