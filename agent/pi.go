package agent

// pi hands the model's command to its shell as it is.
var pi = Agent{
	Name:     "pi",
	Title:    "pi",
	Method:   ByShell,
	folder:   folder{variable: "PI_CODING_AGENT_DIR", underHome: ".pi/agent"},
	files:    []string{"settings.json"},
	shellKey: key{"shellPath"},
}
