package agents

import "time"

// Copilot CLI runs /bin/bash, with no BASH_ENV. Its help does not list the variable that names
// another. With the events spelled as here, its hooks and the names of its tools follow Claude Code's.
var copilot = Profile{
	Name:  "copilot",
	Title: "Copilot CLI",
	Signs: Signs{Conversation: "COPILOT_AGENT_SESSION_ID", Marks: []string{"COPILOT_CLI"}},
	Home:  Folder{Variable: "COPILOT_HOME", UnderHome: ".copilot"},
	Own:   []Folder{{Variable: xdgCache, UnderVariable: "copilot", UnderHome: ".cache/copilot"}},
	Shell: Shell{Variable: "COPILOT_BASH_PATH"},
	Settings: Settings{
		Files: []string{"hooks/safesh.json"}, Blank: "{\n  \"version\": 1\n}\n",
		Overrides: []string{".github/copilot/settings.local.json", ".github/copilot/settings.json"},
		Others:    []string{"settings.json", "config.json"},
		Switches:  []Switch{{Effect: HooksOff, Key: Key{"disableAllHooks"}, When: "true"}},
	},
	Hook: Hook{
		Events: claudeEvents, Tools: []string{"Bash"}, Answer: NestedFlatNotice, Patience: 30 * time.Second,
		FileTools: []FileTool{{Name: "Write", Path: "path"}, {Name: "Edit", Path: "path", Patch: "input"}},
		Skipped:   []string{"Read", "Glob", "Grep", "WebFetch", "WebSearch", "Agent", "Task", "TodoWrite", "AskUserQuestion", "report_intent"},
	},
}
