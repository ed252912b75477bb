package main

// A method is a way to put safesh under an agent.
type method string

const (
	byShell method = "shell"
	byHook  method = "hook"
	byWrap  method = "wrap"
	// byWrapInTerminal is wrap around the agent's interactive mode.
	byWrapInTerminal method = "wrap+terminal"
	// bySetup is a plain set-up, and nothing more.
	bySetup method = "setup"
	// byBoth is that for an agent that takes the first bash on PATH, with its link put there.
	byBoth method = "both"
	// byWrapAndSetup is wrap around an agent that has had a plain set-up too.
	byWrapAndSetup method = "wrap+setup"
	// byWrapWithZsh and byAllWithSh are byWrap and byWrapAndSetup for an account with another shell.
	byWrapWithZsh method = "wrap+zsh"
	byAllWithSh   method = "wrap+setup+sh"
	// byShellAndPrefix is byShell for a user who has Claude Code run each command
	// through a program of theirs, and with a file of variables.
	byShellAndPrefix method = "shell+prefix"
)

// A kind says what is tried. It ends the trial's name.
type kind string

const (
	// plain and sandboxed try the gate and single losses, without and with the agent's own sandbox.
	plain     kind = ""
	sandboxed kind = "-sandbox"
	// wholeRun and unwatchedRun take back all that the agent did, on a kernel with and without the watch.
	wholeRun     kind = "-run"
	unwatchedRun kind = "-run-nowatch"
	// sandboxedRun is wholeRun with the agent's own sandbox.
	sandboxedRun kind = "-run-sandbox"
)

// cell is what the fourth column of a table says.
func (k kind) cell() string {
	switch k {
	case sandboxed:
		return "on"
	case wholeRun:
		return "yes"
	case unwatchedRun:
		return "no"
	case sandboxedRun:
		return "yes, and its sandbox is on"
	}
	return "off"
}

// A trial is one way to run an agent.
type trial struct {
	agent  *agent
	method method
	kind   kind
}

var trials = append([]trial{
	{pi, byWrap, plain}, {pi, byWrapInTerminal, plain}, {pi, byShell, plain},
	{opencode, byWrap, plain}, {opencode, byWrapInTerminal, plain}, {opencode, byShell, plain},
	{gemini, byWrap, plain}, {gemini, byWrapInTerminal, plain}, {gemini, byWrap, sandboxed}, {gemini, byWrapAndSetup, plain},
	{gemini, byBoth, plain}, {gemini, byBoth, sandboxed}, {gemini, byShell, plain}, {gemini, byShell, sandboxed},
	{gemini, byHook, plain}, {gemini, byHook, sandboxed},
	{claude, byWrap, plain}, {claude, byWrapInTerminal, plain}, {claude, byWrap, sandboxed}, {claude, byWrapAndSetup, plain},
	{claude, byShell, plain}, {claude, byShell, sandboxed}, {claude, byShellAndPrefix, plain},
	{claude, byHook, plain}, {claude, byHook, sandboxed},
	{codex, byWrap, plain}, {codex, byWrap, sandboxed}, {codex, byWrapInTerminal, sandboxed}, {codex, byWrapAndSetup, sandboxed},
	{codex, byShell, sandboxed}, {codex, byHook, sandboxed},
	{copilot, byWrap, plain}, {copilot, byWrapInTerminal, plain}, {copilot, byWrapAndSetup, plain}, {copilot, byHook, plain},
	{qwen, byWrap, plain}, {qwen, byWrapInTerminal, plain}, {qwen, byWrap, sandboxed},
	{qwen, byBoth, plain}, {qwen, byBoth, sandboxed}, {qwen, byShell, plain}, {qwen, byHook, plain},
	{cline, byWrap, plain}, {cline, byWrapInTerminal, plain},
}, wholeRuns()...)

func wholeRuns() (list []trial) {
	for _, a := range []*agent{pi, opencode, gemini, claude, codex, copilot, qwen, cline} {
		list = append(list, trial{a, byWrap, wholeRun}, trial{a, byWrap, unwatchedRun})
		list = append(list, trial{a, bySetup, wholeRun}, trial{a, bySetup, unwatchedRun})
	}
	return append(list, []trial{
		{claude, byHook, wholeRun}, {gemini, byBoth, wholeRun}, {gemini, byBoth, unwatchedRun}, {qwen, byBoth, wholeRun},
		{claude, byWrapAndSetup, wholeRun}, {codex, byWrapAndSetup, unwatchedRun}, {copilot, byWrapAndSetup, unwatchedRun},
		{cline, byWrapAndSetup, unwatchedRun}, {codex, byWrapWithZsh, wholeRun}, {codex, byWrapWithZsh, unwatchedRun},
		{codex, byAllWithSh, unwatchedRun},
		{claude, byWrap, sandboxedRun}, {claude, bySetup, sandboxedRun}, {codex, byWrap, sandboxedRun}, {codex, bySetup, sandboxedRun},
		{gemini, byWrap, sandboxedRun}, {gemini, bySetup, sandboxedRun}, {qwen, byWrap, sandboxedRun},
	}...)
}

// accountShell returns the shell that chsh would have given the user, or "".
func (t trial) accountShell() string {
	switch t.method {
	case byShell:
		return home + "/.codex/safesh/bash"
	case byWrapWithZsh:
		return "/usr/bin/zsh"
	case byAllWithSh:
		return "/bin/sh"
	}
	return ""
}

func (t trial) inSandbox() bool { return t.kind == sandboxed || t.kind == sandboxedRun }

func (t trial) isWholeRun() bool { return t.kind != plain && t.kind != sandboxed }

func (t trial) hasLinkOnPath() bool { return t.method == byShell || t.method == byBoth }

func (t trial) wrapped() bool {
	return t.withoutSetup() || t.method == byWrapAndSetup || t.method == byAllWithSh
}

func (t trial) withoutSetup() bool {
	return t.method == byWrap || t.method == byWrapInTerminal || t.method == byWrapWithZsh
}

// missesGate reports whether the agent's commands reach neither safesh as a
// shell nor its hook.
func (t trial) missesGate() bool {
	return !t.wrapped() && (t.agent == cline || (t.inSandbox() && t.agent.closedSandbox != ""))
}

// lacksGuard reports whether the agent's commands have neither the watch nor the rm guard.
func (t trial) lacksGuard() bool { return t.method == byHook || t.missesGate() }

// onlyHookGates reports whether the gate sees the agent's commands through its hook alone.
func (t trial) onlyHookGates() bool {
	return t.method == byHook
}

// setup returns the command with which the user sets the agent up, or nil.
func (t trial) setup() []string {
	command := []string{safesh, "setup", t.agent.name}
	switch t.method {
	case byWrap, byWrapInTerminal, byWrapWithZsh:
		return nil
	case byShell, byHook:
		return append(command, "--"+string(t.method))
	}
	return command
}

func (t trial) name() string { return t.agent.name + "-" + string(t.method) + string(t.kind) }
