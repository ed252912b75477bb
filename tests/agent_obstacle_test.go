package tests

import (
	"strings"
	"testing"
)

func TestSetupAndDoctorNameWhatIsInTheWay(t *testing.T) {
	for _, c := range []struct{ setup, sign, file, content, variable, want string }{
		{
			setup: "claude", sign: "CLAUDECODE=1", file: ".claude/settings.local.json",
			content: `{"env": {"CLAUDE_CODE_SHELL": "/bin/zsh"}}`, want: "safesh setup --hook claude",
		},
		{
			setup: "claude --hook", sign: "CLAUDECODE=1", file: ".claude/settings.json",
			content: "\ufeff{\"disableAllHooks\": true}\r\n", want: "disableAllHooks = true",
		},
		{setup: "claude", sign: "CLAUDECODE=1", variable: "CLAUDE_CONFIG_DIR=here", want: "no absolute path"},
		{setup: "pi", sign: "PI_SESSION_ID=1", file: ".pi/settings.json", content: `{"shellPath": "/bin/sh"}`, want: "/bin/sh"},
		{setup: "opencode", sign: "OPENCODE=1", file: "opencode.jsonc", content: `{"shell": "fish", /**/}`, want: "fish"},
		{setup: "gemini", sign: "GEMINI_CLI=1", variable: "GEMINI_SANDBOX=docker", want: "in a container"},
		{
			setup: "gemini", sign: "GEMINI_CLI=1", file: "../../.gemini/.env",
			content: "\ufeff# GEMINI_SANDBOX=false\r\nexport GEMINI_SANDBOX = \"docker\" # why\r\n", want: "GEMINI_SANDBOX = docker",
		},
		{
			setup: "gemini", sign: "GEMINI_CLI=1", file: ".gemini/settings.json",
			content: `{"tools": {"sandbox": "podman"}}`, want: "in a container",
		},
		{
			setup: "gemini", sign: "GEMINI_CLI=1", file: ".gemini/settings.json",
			content: `{"tools": {"sandbox": {"enabled": true}}}`, want: "tools.sandbox.enabled",
		},
		{
			setup: "codex", sign: "CODEX_THREAD_ID=1", file: "../../.codex/config.toml",
			content: "model = 'x'\r\n[features] # why\r\nhooks = false\r\n", want: "features.hooks = false",
		},
		{
			setup: "codex", sign: "CODEX_THREAD_ID=1", file: ".codex/config.toml",
			content: `features = { apps = true, "hooks" = false }`, want: "features.hooks = false",
		},
		{
			setup: "qwen", sign: "QWEN_CODE=1", file: ".qwen/settings.json",
			content: `{"tools": {"executionSandbox": {"filesystem": "read-only"}}}`, want: "safesh wrap qwen",
		},
		{
			setup: "copilot", sign: "COPILOT_CLI=1", file: "../../.copilot/settings.json",
			content: `{"disableAllHooks": true}`, want: "disableAllHooks",
		},
	} {
		t.Run(c.setup+" "+c.want, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ".git/", "sub/").in("sub")
			runSetup(w, c.setup+" --dry-run").wantStatus(0).wantNowhere("Not guarded yet")
			where := strings.Split(c.variable, "=")[0]
			if c.file != "" {
				w.write(c.file, c.content)
				where = w.path(c.file)
			} else {
				w = w.with(c.variable)
			}
			runSetup(w, c.setup).wantStatus(0).wantStdout("Not guarded yet", where, c.want)
			w.with(c.sign).safesh("doctor").wantStatus(1).wantStdout(where, c.want, "change that")
			w.sh("safesh doctor").wantStatus(0).wantStdout(where)
		})
	}
}

func TestWhatIsNotInTheWay(t *testing.T) {
	w := newWorld(t, ".git/").with("GEMINI_SANDBOX=false")
	w.write(w.home+"/.codex/config.toml", "[features]\nhooks = false\n")
	w.write(".codex/config.toml", "features.hooks = true\n[profiles.other.features]\nhooks = false\n")
	w.write(".gemini/settings.json", `{"tools": {"sandbox": "docker"}}`)
	w.write(".claude/settings.json", `{"disableAllHooks": true}`)
	w.write("../.pi/settings.json", `{"shellPath": "/bin/sh"}`)
	for _, name := range []string{"codex", "gemini", "claude", "pi"} {
		runSetup(w, name).wantStatus(0).wantNowhere("Not guarded yet")
	}
	w.safesh("setup", "claude").wantStatus(0).wantStdout("what the file tools of Claude Code replace is not kept")
}

func TestSetupReadsATildeAsPiDoes(t *testing.T) {
	w := newWorld(t).with("PI_CODING_AGENT_DIR=~/pi")
	w.safesh("setup", "pi").wantStatus(0)
	jsonSetting(w, w.home+"/pi/settings.json", "/shellPath")
	w.wantGone("~")
}

func TestSetupPrefersTheWatchAndSaysWhatIsLacking(t *testing.T) {
	w := newWorld(t, "build/a")
	w.safesh("setup", "gemini").wantStatus(0).
		wantStdout("a shell and a hook", "PATH="+w.home+"/.gemini/safesh:", "no watch", `guard = "final"`)
	w.safesh("setup", "codex").wantStatus(0).wantStdout("as a hook", "no watch", "safesh wrap codex")
	w.safesh("setup", "pi").wantStatus(0).wantStdout("as a shell", "+ plugin")
	w.safesh("setup", "cline").wantStatus(0).wantStdout("as a plugin", "stops no rm -rf", "safesh wrap cline")

	// Once the agent has safesh for its bash, the hook leaves the verdict to it.
	a := hookedAgent{world: w, name: "gemini", event: "BeforeTool", tool: "run_shell_command", conversation: "one"}
	viaBash := func(path string) string {
		cmd := w.with("PATH="+path).command("/usr/bin/env", "bash", "-c", safeshBin+" hook gemini || exit 2")
		cmd.Stdin = strings.NewReader(a.eventFor("rm -rf build"))
		return w.finish(cmd).wantStatus(0).stdout
	}
	if answer := viaBash(w.home + "/.gemini/safesh:/usr/bin:/bin"); answer != "" {
		t.Errorf("the hook answered %s", answer)
	}
	requestIn(t, viaBash("/usr/bin:/bin"))
	// Being started from a guarded terminal is not enough.
	w.write("event", a.eventFor("rm -rf build"))
	requestIn(t, w.sh("bash -c 'safesh hook gemini' <event").stdout)
}

func TestCopilotGetsAFileOfItsOwn(t *testing.T) {
	w := newWorld(t)
	file := w.home + "/.copilot/hooks/safesh.json"
	w.safesh("setup", "copilot").wantStatus(0).wantStdout(file, "safesh wrap copilot")
	if got := jsonSetting(w, file, "/hooks/PreToolUse/0/hooks/0/command"); got != safeshBin+" hook copilot --step || exit 2" {
		t.Errorf("the hook is %q", got)
	}
	w.safesh("setup", "copilot").wantStatus(0).wantStdout("already")
	w.safesh("setup", "copilot", "--remove").wantStatus(0)
	w.wantGone(file, file+".before-safesh")
}

func TestSetupNamesSettingsThatItCannotRead(t *testing.T) {
	w := newWorld(t, ".git/", ".codex")
	w.write(w.home+"/.codex/config.toml", "[features]\nhooks\u00a0= false\n")
	w.safesh("setup", "codex").wantStatus(0).wantStdout(w.home+"/.codex/config.toml", "TOML at line 2").wantNowhere(w.app)
	w.write(".claude/settings.json", `{"env": {"CLAUDE_CODE_SHELL": "/bin/zsh"}`)
	w.safesh("setup", "claude").wantStatus(0).wantStdout(w.path(".claude/settings.json"), "not valid JSON")
	w.write(".gemini/settings.json", `{"tools": {"sandbox": ""}}`)
	w.safesh("setup", "gemini").wantStatus(0).wantNowhere(".gemini/settings.json runs")
}
