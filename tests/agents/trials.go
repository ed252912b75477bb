package main

// A method is a way to put safesh under an agent.
type method string

const (
	byShell method = "shell"
	byHook  method = "hook"
	byWrap  method = "wrap"
	// byWrapInTerminal is wrap around the agent's interactive mode.
	byWrapInTerminal method = "wrap+terminal"
	// byBoth is a plain set-up of an agent that takes the first bash on PATH.
	byBoth method = "both"
	// byWrapAndSetup is wrap around an agent that has had a plain set-up too.
	byWrapAndSetup method = "wrap+setup"
	// byShellAndPrefix is byShell for a user who has Claude Code run each command
	// through a program of theirs, and with a file of variables.
	byShellAndPrefix method = "shell+prefix"
)

// A trial is one way to run an agent.
type trial struct {
	agent   *agent
	method  method
	sandbox bool
}

var trials = []trial{
	{pi, byWrap, false}, {pi, byWrapInTerminal, false}, {pi, byShell, false},
	{opencode, byWrap, false}, {opencode, byWrapInTerminal, false}, {opencode, byShell, false},
	{gemini, byWrap, false}, {gemini, byWrapInTerminal, false}, {gemini, byWrap, true}, {gemini, byWrapAndSetup, false},
	{gemini, byBoth, false}, {gemini, byBoth, true}, {gemini, byShell, false}, {gemini, byShell, true},
	{gemini, byHook, false}, {gemini, byHook, true},
	{claude, byWrap, false}, {claude, byWrapInTerminal, false}, {claude, byWrap, true}, {claude, byWrapAndSetup, false},
	{claude, byShell, false}, {claude, byShell, true}, {claude, byShellAndPrefix, false},
	{claude, byHook, false}, {claude, byHook, true},
	{codex, byWrap, false}, {codex, byWrap, true}, {codex, byWrapInTerminal, true}, {codex, byWrapAndSetup, true},
	{codex, byShell, true}, {codex, byHook, true},
	{copilot, byWrap, false}, {copilot, byWrapInTerminal, false}, {copilot, byWrapAndSetup, false}, {copilot, byHook, false},
	{qwen, byWrap, false}, {qwen, byWrapInTerminal, false}, {qwen, byWrap, true},
	{qwen, byBoth, false}, {qwen, byBoth, true}, {qwen, byShell, false}, {qwen, byHook, false},
	{cline, byWrap, false}, {cline, byWrapInTerminal, false},
}

func (t trial) wrapped() bool { return t.withoutSetup() || t.method == byWrapAndSetup }

func (t trial) withoutSetup() bool { return t.method == byWrap || t.method == byWrapInTerminal }

// missesGate reports whether the agent's commands reach neither safesh as a
// shell nor its hook.
func (t trial) missesGate() bool {
	return t.withoutSetup() && t.agent.ownShell || t.sandbox && t.agent.closedSandbox != ""
}

// shutOut reports whether the agent's sandbox keeps safesh out altogether.
func (t trial) shutOut() bool { return t.missesGate() && !t.wrapped() }

// unwatched reports whether the agent's commands have neither the watch nor the rm guard.
func (t trial) unwatched() bool { return t.method == byHook || t.shutOut() }

// onlyHookGates reports whether the gate sees the agent's commands through its hook alone.
func (t trial) onlyHookGates() bool {
	return t.method == byHook || t.method == byWrapAndSetup && t.agent.ownShell
}

// setup returns the command with which the user sets the agent up, or nil.
func (t trial) setup() []string {
	plain := []string{safesh, "setup", t.agent.name}
	switch t.method {
	case byWrap, byWrapInTerminal:
		return nil
	case byShell, byHook:
		return append(plain, "--"+string(t.method))
	}
	return plain
}

func (t trial) name() string {
	name := t.agent.name + "-" + string(t.method)
	if t.sandbox {
		return name + "-sandbox"
	}
	return name
}
