package agents

var qwen = Profile{
	Name:  "qwen",
	Title: "Qwen Code",
	Signs: Signs{Conversation: "QWEN_CODE_SESSION_ID", Mark: "QWEN_CODE"},
	Home:  Folder{Variable: "QWEN_HOME", UnderHome: ".qwen", ExpandsTilde: true},
}
