package agent

// Claude Code silently passes over a shell without "bash" in its path.
var claude = Agent{
	Name:      "claude",
	Title:     "Claude Code",
	Method:    ByShell,
	folder:    folder{variable: "CLAUDE_CONFIG_DIR", underHome: ".claude"},
	files:     []string{"settings.json"},
	shellKey:  key{"env", "CLAUDE_CODE_SHELL"},
	wantsBash: true,
	hook: &hookProtocol{
		event: preToolUse, tool: "Bash",
		offKey: key{"disableAllHooks"}, offValue: "true",
		block: blockPreToolUse, rewrite: rewritePreToolUse,
	},
}

const preToolUse = "PreToolUse"

func blockPreToolUse(reason string) reply {
	return reply{Specific: &specificReply{Event: preToolUse, Permission: "deny", PermissionReason: reason}}
}

// rewritePreToolUse gives no decision: "allow" would skip the permission prompt.
func rewritePreToolUse(input toolInput, note string) reply {
	return reply{Specific: &specificReply{Event: preToolUse, UpdatedInput: input, Context: note}}
}
