package agent

// Gemini CLI runs the first bash on PATH, and has no setting for another.
var gemini = Agent{
	Name:          "gemini",
	Title:         "Gemini CLI",
	Method:        ByHook,
	TrustsFolders: true,
	folder:        folder{variable: "GEMINI_CLI_HOME", underVariable: ".gemini", underHome: ".gemini"},
	files:         []string{"settings.json"},
	comments:      true,
	wantsBash:     true,
	hook: &hookProtocol{
		event: "BeforeTool", tool: "run_shell_command", dirField: "dir_path", hidesTemp: true,
		offKey: key{"hooksConfig", "enabled"}, offValue: "false",
		block: blockBeforeTool, rewrite: rewriteBeforeTool,
	},
}

func blockBeforeTool(reason string) reply {
	return reply{Decision: "deny", Reason: reason}
}

func rewriteBeforeTool(input toolInput, note string) reply {
	return reply{SystemMessage: note, Specific: &specificReply{Event: "BeforeTool", ToolInput: input}}
}
