package main

// The ways to put safesh under an agent.
const (
	byShell = "shell"
	byHook  = "hook"
	byWrap  = "wrap"
	// byBoth is a plain set-up of an agent that takes the first bash on PATH.
	byBoth = "both"
)

// A trial is one way to run an agent.
type trial struct {
	agent   *agent
	method  string
	sandbox bool
}

var trials = []trial{
	{pi, byWrap, false}, {pi, byShell, false},
	{opencode, byWrap, false}, {opencode, byShell, false},
	{gemini, byWrap, false}, {gemini, byWrap, true},
	{gemini, byBoth, false}, {gemini, byBoth, true}, {gemini, byShell, false}, {gemini, byShell, true},
	{gemini, byHook, false}, {gemini, byHook, true},
	{claude, byWrap, false}, {claude, byWrap, true},
	{claude, byShell, false}, {claude, byShell, true},
	{claude, byHook, false}, {claude, byHook, true},
	{codex, byWrap, true}, {codex, byShell, true}, {codex, byHook, true},
	{copilot, byWrap, false}, {copilot, byHook, false},
	{qwen, byWrap, false}, {qwen, byBoth, false}, {qwen, byShell, false}, {qwen, byHook, false},
	{cline, byWrap, false},
}

// missesGate reports whether the agent's commands reach neither safesh as a
// shell nor its hook.
func (t trial) missesGate() bool { return t.method == byWrap && t.agent.ownShell }

func (t trial) name() string {
	if t.sandbox {
		return t.agent.name + "-" + t.method + "-sandbox"
	}
	return t.agent.name + "-" + t.method
}
