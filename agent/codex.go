package agent

// Codex has no setting for its shell. Its hooks follow Claude Code's.
var codex = Agent{
	Name:             "codex",
	Title:            "Codex",
	Method:           ByHook,
	TrustsHooks:      true,
	UsesAccountShell: true,
	folder:           folder{variable: "CODEX_HOME", underHome: ".codex"},
	files:            []string{"hooks.json"},
	wantsBash:        true,
	hook:             &hookProtocol{event: preToolUse, tool: "Bash", block: blockPreToolUse, rewrite: rewriteForCodex},
}

// rewriteForCodex says "allow" because Codex drops a rewrite without it. There
// the word only ends the hook: rules, approvals and the sandbox still apply.
func rewriteForCodex(input toolInput, note string) reply {
	answer := rewritePreToolUse(input, note)
	answer.Specific.Permission = "allow"
	return answer
}
