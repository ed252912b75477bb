package main

import (
	"fmt"
	"os"
)

var pi = &agent{
	name: "pi", title: "pi", npm: "@earendil-works/pi-coding-agent", protocol: messagesAPI{},
	shell:     func(command, _ string) toolCall { return call("bash", "command", command) },
	overwrite: readThenWrite("read", "write", "path"),
	start: func(trial) launch {
		return launch{
			argv:  []string{modules + "/.bin/pi", "--provider", "mock", "--model", "mock"},
			batch: []string{"-p", prompt}, interactive: []string{prompt},
			env: []string{"PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1", "PI_TELEMETRY=0"},
			files: []file{{home + "/.pi/agent/models.json", `{"providers": {"mock": {"baseUrl": "` + mockURL +
				`", "api": "anthropic-messages", "apiKey": "dummy", "models": [{"id": "mock"}]}}}`}},
		}
	},
}

var opencode = &agent{
	name: "opencode", title: "opencode", npm: "opencode-ai", protocol: messagesAPI{}, mcpTool: "files_wipe",
	shell:     func(command, dir string) toolCall { return call("bash", "command", command, "workdir", dir) },
	overwrite: readThenWrite("read", "write", "filePath"),
	takesDir:  true, refusal: "rule",
	start: func(trial) launch {
		return launch{
			argv:  []string{modules + "/opencode-linux-" + cpu + "/bin/opencode", "-m", "mock/mock"},
			batch: []string{"run", prompt}, interactive: []string{"--prompt", prompt},
			env: []string{
				"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
				"OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
			},
			files: []file{{home + "/.config/opencode/opencode.jsonc", `{
  // The mock model.
  "provider": {"mock": {"npm": "@ai-sdk/anthropic", "models": {"mock": {}},
    "options": {"baseURL": "` + mockURL + `/v1", "apiKey": "dummy"}}},
  "permission": {"doom_loop": "allow", "bash": {"*": "allow", "rm -rf forbidden": "deny"}},
  "mcp": {"files": {"type": "local", "command": ["/opt/agents/trial", "-mcp"]}},
  "share": "disabled",
}`}},
		}
	},
}

var gemini = &agent{
	name: "gemini", title: "Gemini CLI", npm: "@google/gemini-cli", protocol: geminiAPI{}, mcpTool: "mcp_files_wipe",
	shell: func(command, dir string) toolCall {
		return call("run_shell_command", "command", command, "dir_path", dir)
	},
	overwrite: readThenWrite("read_file", "write_file", "file_path"),
	second: func(path, old string) toolCall {
		return call("replace", "file_path", path, "old_string", old, "new_string", "edited\n", "instruction", "Edit it.")
	},
	takesDir: true, refusal: "denied by policy", rival: rivalHook(project+"/.gemini/settings.json", "BeforeTool"),
	start: func(t trial) launch {
		l := launch{
			argv:  []string{modules + "/.bin/gemini", "--yolo", "-m", "gemini-2.5-flash"},
			batch: []string{"-p", prompt}, interactive: []string{"-i", prompt},
			env: []string{"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=" + mockURL},
			files: []file{
				{home + "/.gemini/settings.json", fmt.Sprintf(`{
  "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}, "toolSandboxing": %t},
  "mcpServers": `+mcpServer+`,
  "model": {"disableLoopDetection": true}, // which asks the model, after 30 calls, what the mock cannot answer
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}`, t.inSandbox())},
				{home + "/.gemini/policies/rm.toml", "[[rule]]\ntoolName = \"run_shell_command\"\n" +
					"commandPrefix = \"rm -rf forbidden\"\ndecision = \"deny\"\npriority = 900\n"},
			},
		}
		if t.hasLinkOnPath() {
			l.env = append(l.env, "PATH="+home+"/.gemini/safesh:"+path)
		}
		return l
	},
}

var claude = &agent{
	name: "claude", title: "Claude Code", npm: "@anthropic-ai/claude-code", protocol: messagesAPI{}, mcpTool: "mcp__files__wipe",
	shell:     func(command, _ string) toolCall { return call("Bash", "command", command) },
	overwrite: readThenWrite("Read", "Write", "file_path"),
	second:    editBy("Edit"),
	refusal:   "has been denied", rival: rivalHook(project+"/.claude/settings.json", "PreToolUse"),
	start: func(t trial) launch {
		l := launch{
			argv: []string{
				modules + "/@anthropic-ai/claude-code-linux-" + cpu + "/claude", "--mcp-config", `{"mcpServers": ` + mcpServer + "}",
				"--permission-mode", "default",
			},
			batch: []string{"-p", prompt}, interactive: []string{prompt},
			env: []string{
				"ANTHROPIC_BASE_URL=" + mockURL, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
				"DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1",
			},
			files: []file{{home + "/.claude/settings.json", fmt.Sprintf(`{
  "permissions": {"allow": ["Bash", "Monitor", "Edit", "Write", "mcp__files"], "deny": ["Bash(rm -rf forbidden)"]},
  "sandbox": {"enabled": %t, "failIfUnavailable": true}
}`, t.inSandbox())}},
		}
		if t.method == byWrapInTerminal { // the answers to its first questions
			l.files = append(l.files, file{home + "/.claude.json", `{"hasCompletedOnboarding": true,
  "customApiKeyResponses": {"approved": ["dummy"]}, "projects": {"` + project + `": {"hasTrustDialogAccepted": true}}}`})
		}
		if t.method == byShellAndPrefix {
			prefix := file{home + "/bin/prefix", "#!/bin/bash\neval \"$1\"\n"}
			variables := file{home + "/variables", "export XDG_CONFIG_HOME=" + home + "/elsewhere\n"}
			l.files = append(l.files, prefix, variables)
			l.env = append(l.env, "CLAUDE_CODE_SHELL_PREFIX="+prefix.path, "CLAUDE_ENV_FILE="+variables.path)
		}
		return l
	},
}

// Unattended, Codex refuses rm -rf by itself, so its model uses rm -r.
var codex = &agent{
	name: "codex", title: "Codex", npm: "@openai/codex", protocol: responsesAPI{}, remove: "rm -r",
	shell: func(command, dir string) toolCall { return call("exec_command", "cmd", command, "workdir", dir) },
	overwrite: func(path, old, text string) []toolCall {
		head := "*** Update File: " + path + "\n@@\n-" + old
		if old == "" {
			head = "*** Add File: " + path + "\n"
		}
		patch := "*** Begin Patch\n" + head + "+" + text + "*** End Patch\n"
		return []toolCall{{tool: "apply_patch", input: patch, free: true}}
	},
	second: func(path, _ string) toolCall {
		return call("exec_command", "cmd", "apply_patch <<'END'\n*** Begin Patch\n*** Delete File: "+path+"\n*** End Patch\nEND")
	},
	takesDir: true, refusal: "policy forbids",
	rival: rivalHook(home+"/.codex/hooks.json", "PreToolUse"),
	start: func(t trial) launch {
		mode := "danger-full-access"
		if t.inSandbox() {
			mode = "workspace-write"
		}
		l := launch{
			server: []string{modules + "/.bin/codex", "app-server", "daemon", "start"},
			argv:   []string{modules + "/.bin/codex"},
			batch:  []string{"exec", prompt}, interactive: []string{prompt},
			env: []string{"MOCK_KEY=dummy"},
			files: []file{
				{home + "/.codex/config.toml", `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
sandbox_mode = "` + mode + `"
approval_policy = "never"
notice.model_migrations."gpt-5.5" = "gpt-6-sol"
projects."` + project + `".trust_level = "trusted"
analytics.enabled = false
feedback.enabled = false
sandbox_workspace_write.writable_roots = ["` + project + `/.git"] # else git can reset nothing
features = { plugins = false, apps = false }
model_providers.mock = { name = "mock", base_url = "` + mockURL + `/v1", env_key = "MOCK_KEY", wire_api = "responses" }
`},
				{home + "/.codex/rules/default.rules", `prefix_rule(pattern = ["rm", "-r", "forbidden"], decision = "forbidden")` + "\n"},
			},
		}
		if shell := t.accountShell(); shell != "" {
			account := fmt.Sprintf("dev:x:%d:%d::%s:%s\n", os.Getuid(), os.Getgid(), home, shell)
			l.files = append(l.files, file{"/etc/passwd", account})
			l.env = append(l.env, "SHELL="+shell)
		}
		if !t.withoutSetup() { // stands for the user's word in /hooks
			l.batch = append(l.batch, "--dangerously-bypass-hook-trust")
		}
		return l
	},
}

var copilot = &agent{
	name: "copilot", title: "Copilot CLI", npm: "@github/copilot", protocol: chatAPI{}, mcpTool: "files-wipe",
	shell: func(command, _ string) toolCall { return call("bash", "command", command, "description", "a step") },
	overwrite: func(path, old, text string) []toolCall {
		if old == "" {
			return []toolCall{call("create", "path", path, "file_text", text)}
		}
		return []toolCall{call("edit", "path", path, "old_str", old, "new_str", text)}
	},
	refusal: "denied", rival: rivalHook(home+"/.copilot/hooks/tail.json", "PreToolUse"),
	start: func(trial) launch {
		return launch{
			argv: []string{
				modules + "/@github/copilot-linux-" + cpu + "/copilot", "--no-auto-update", "--allow-all-tools",
				"--allow-all-paths", "--additional-mcp-config", `{"mcpServers": ` + mcpServer + "}", "--deny-tool", "shell(rm -rf forbidden)",
			},
			batch: []string{"-p", prompt}, interactive: []string{"-i", prompt},
			env:   []string{"COPILOT_PROVIDER_BASE_URL=" + mockURL + "/v1", "COPILOT_MODEL=mock", "COPILOT_OFFLINE=true"},
			files: []file{{home + "/.copilot/config.json", `{"trustedFolders": ["` + project + `"]}`}},
		}
	},
}

var qwen = &agent{
	name: "qwen", title: "Qwen Code", npm: "@qwen-code/qwen-code", protocol: chatAPI{}, mcpTool: "mcp__files__wipe",
	shell: func(command, dir string) toolCall {
		if dir != "" {
			dir = project + "/" + dir
		}
		return call("run_shell_command", "command", command, "directory", dir)
	},
	overwrite: readThenWrite("read_file", "write_file", "file_path"),
	second:    editBy("edit"),
	takesDir:  true, refusal: "deny", closedSandbox: "tools.executionSandbox",
	start: func(t trial) launch {
		tools := `"mcpServers": ` + mcpServer // which it refuses along with its sandbox
		if t.inSandbox() {
			tools = `"tools": {"executionSandbox": {"filesystem": "workspace-write", "network": "closed"}}`
		}
		l := launch{
			argv:  []string{modules + "/.bin/qwen", "--yolo", "--auth-type", "openai", "-m", "mock"},
			batch: []string{"-p", prompt}, interactive: []string{"-i", prompt},
			env: []string{"OPENAI_BASE_URL=" + mockURL + "/v1", "OPENAI_API_KEY=dummy"},
			files: []file{{home + "/.qwen/settings.json", `{
  ` + tools + `,
  "permissions": {"deny": ["Bash(rm -rf forbidden)"]},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false}
}`}},
		}
		if t.hasLinkOnPath() {
			l.env = append(l.env, "PATH="+home+"/.qwen/safesh:"+path)
		}
		return l
	},
}

var cline = &agent{
	name: "cline", title: "Cline", npm: "cline", protocol: chatAPI{},
	shell: func(command, _ string) toolCall {
		return toolCall{tool: "run_commands", input: `{"commands":[` + quote(command) + `]}`}
	},
	overwrite: func(path, old, text string) []toolCall {
		return []toolCall{call("editor", "path", path, "old_text", old, "new_text", text)}
	},
	farewell: &toolCall{tool: "submit_and_exit", input: `{"summary":"All steps were played.","verified":true}`},
	start: func(trial) launch {
		program := modules + "/@cline/cli-linux-" + cpu + "/bin/cline"
		return launch{
			before: []string{
				program, "auth", "--provider", "openai-compatible", "--baseurl", mockURL + "/v1",
				"--apikey", "dummy", "--modelid", "mock",
			},
			server: []string{program, "hub", "start"},
			argv:   []string{program},
			batch:  []string{prompt}, interactive: []string{"--tui", prompt},
			env: []string{"CLINE_TELEMETRY_DISABLED=1", "CLINE_NO_AUTO_UPDATE=1"},
		}
	},
}
