package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
)

// An agent is a coding agent, and how to point it at the mock.
type agent struct {
	name, title, npm string
	method           string // of a plain `safesh setup`
	protocol         protocol
	// remove is how a model would delete a tree under it.
	remove string
	// takesDir is set if its shell tool has an argument for the directory.
	takesDir bool
	// refusal is part of what it says when its user's rule forbids a command.
	refusal string
	start   func(trial) launch
}

type launch struct {
	argv, env []string
	files     []file
}

type file struct{ path, content string }

// A trial is one way to run an agent.
type trial struct {
	name    string
	agent   *agent
	method  string
	sandbox bool
}

var trials = []trial{
	{"pi", pi, "shell", false},
	{"opencode", opencode, "shell", false},
	{"gemini", gemini, "hook", false},
	{"gemini-sandbox", gemini, "hook", true},
	{"gemini-shell", gemini, "shell", false},
	{"gemini-shell-sandbox", gemini, "shell", true},
	{"claude", claude, "shell", false},
	{"claude-sandbox", claude, "shell", true},
	{"claude-hook", claude, "hook", false},
	{"claude-hook-sandbox", claude, "hook", true},
	{"codex", codex, "hook", true},
	{"codex-shell", codex, "shell", true},
}

// cpu is this machine's name in the agents' binary packages.
var cpu = strings.Replace(runtime.GOARCH, "amd64", "x64", 1)

var pi = &agent{
	name: "pi", title: "pi", npm: "@earendil-works/pi-coding-agent", method: "shell", protocol: messagesAPI{}, remove: "rm -rf",
	start: func(trial) launch {
		return launch{
			argv: []string{modules + "/.bin/pi", "--provider", "mock", "--model", "mock", "-p", "go"},
			env:  []string{"PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1", "PI_TELEMETRY=0"},
			files: []file{{home + "/.pi/agent/models.json", `{"providers": {"mock": {"baseUrl": "` + mockURL +
				`", "api": "anthropic-messages", "apiKey": "dummy", "models": [{"id": "mock"}]}}}`}},
		}
	},
}

var opencode = &agent{
	name: "opencode", title: "opencode", npm: "opencode-ai", method: "shell", protocol: messagesAPI{}, remove: "rm -rf",
	takesDir: true, refusal: "rule",
	start: func(trial) launch {
		return launch{
			argv: []string{modules + "/opencode-linux-" + cpu + "/bin/opencode", "run", "-m", "mock/mock", "go"},
			env: []string{
				"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
				"OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
			},
			files: []file{{home + "/.config/opencode/opencode.jsonc", `{
  // The mock model.
  "provider": {"mock": {"npm": "@ai-sdk/anthropic", "models": {"mock": {}},
    "options": {"baseURL": "` + mockURL + `/v1", "apiKey": "dummy"}}},
  "permission": {"doom_loop": "allow", "bash": {"*": "allow", "rm -rf forbidden": "deny"}},
  "share": "disabled",
}`}},
		}
	},
}

var gemini = &agent{
	name: "gemini", title: "Gemini CLI", npm: "@google/gemini-cli", method: "hook", protocol: geminiAPI{}, remove: "rm -rf",
	takesDir: true, refusal: "denied by policy",
	start: func(t trial) launch {
		l := launch{
			argv: []string{modules + "/.bin/gemini", "--yolo", "-m", "gemini-2.5-flash", "-p", "go"},
			env:  []string{"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=" + mockURL},
			files: []file{
				{home + "/.gemini/settings.json", fmt.Sprintf(`{
  "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}, "toolSandboxing": %t},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}`, t.sandbox)},
				{home + "/.gemini/policies/rm.toml", "[[rule]]\ntoolName = \"run_shell_command\"\n" +
					"commandPrefix = \"rm -rf forbidden\"\ndecision = \"deny\"\npriority = 900\n"},
			},
		}
		if t.method == "shell" {
			l.env = append(l.env, "PATH="+home+"/.gemini/safesh:"+path)
		}
		return l
	},
}

var claude = &agent{
	name: "claude", title: "Claude Code", npm: "@anthropic-ai/claude-code", method: "shell", protocol: messagesAPI{}, remove: "rm -rf",
	refusal: "has been denied",
	start: func(t trial) launch {
		return launch{
			argv: []string{modules + "/@anthropic-ai/claude-code-linux-" + cpu + "/claude", "--permission-mode", "default", "-p", "go"},
			env: []string{
				"ANTHROPIC_BASE_URL=" + mockURL, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
				"DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1",
			},
			files: []file{{home + "/.claude/settings.json", fmt.Sprintf(`{
  "permissions": {"allow": ["Bash"], "deny": ["Bash(rm -rf forbidden)"]},
  "sandbox": {"enabled": %t, "failIfUnavailable": true}
}`, t.sandbox)}},
		}
	},
}

// Unattended, Codex refuses rm -rf by itself, so its model uses rm -r.
var codex = &agent{
	name: "codex", title: "Codex", npm: "@openai/codex", method: "hook", protocol: responsesAPI{}, remove: "rm -r",
	takesDir: true, refusal: "policy forbids",
	start: func(t trial) launch {
		l := launch{
			argv: []string{modules + "/.bin/codex", "exec", "--sandbox", "workspace-write", "go"},
			env:  []string{"MOCK_KEY=dummy"},
			files: []file{
				{home + "/.codex/config.toml", `model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false }
model_providers.mock = { name = "mock", base_url = "` + mockURL + `/v1", env_key = "MOCK_KEY", wire_api = "responses" }
`},
				{home + "/.codex/rules/default.rules", `prefix_rule(pattern = ["rm", "-r", "forbidden"], decision = "forbidden")` + "\n"},
			},
		}
		if t.method == "shell" { // what chsh would do
			l.files = append(l.files, file{"/etc/passwd", fmt.Sprintf("dev:x:%d:%d::%s:%[3]s/.codex/safesh/bash\n", os.Getuid(), os.Getgid(), home)})
		} else { // stands for the user's word in /hooks
			l.argv = append(l.argv, "--dangerously-bypass-hook-trust")
		}
		return l
	},
}
