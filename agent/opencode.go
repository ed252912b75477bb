package agent

// opencode follows $SHELL too, but the setting holds however it is started.
var opencode = Agent{
	Name:     "opencode",
	Title:    "opencode",
	Method:   ByShell,
	folder:   folder{variable: "XDG_CONFIG_HOME", underVariable: "opencode", underHome: ".config/opencode"},
	files:    []string{"opencode.jsonc", "opencode.json"},
	comments: true,
	shellKey: key{"shell"},
}
