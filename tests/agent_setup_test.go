package tests

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

// setupTargets says where each set-up writes, and what.
var setupTargets = []struct {
	args     string
	file     string
	pointer  string
	comments bool
}{
	{"pi", ".pi/agent/settings.json", "/shellPath", false},
	{"opencode", ".config/opencode/opencode.json", "/shell", true},
	{"gemini", ".gemini/settings.json", "/hooks/BeforeTool/0/hooks/0/command", true},
	{"qwen", ".qwen/settings.json", "/hooks/PreToolUse/0/hooks/0/command", true},
	{"claude", ".claude/settings.json", "/env/CLAUDE_CODE_SHELL", false},
	{"claude --hook", ".claude/settings.json", "/hooks/PreToolUse/0/hooks/0/command", false},
	{"codex", ".codex/hooks.json", "/hooks/PreToolUse/0/hooks/0/command", false},
}

// runSetup runs safesh setup with arguments that are split at spaces.
func runSetup(w *world, args string) result {
	w.t.Helper()
	return w.safesh(strings.Fields("setup " + args)...)
}

// jsonSetting returns the string at a JSON pointer.
func jsonSetting(w *world, path, pointer string) (value string) {
	w.t.Helper()
	root, err := hujson.Parse([]byte(strings.TrimPrefix(w.read(path), "\ufeff") + "\n"))
	must(w.t, err)
	root.Standardize()
	if found := root.Find(pointer); found != nil {
		must(w.t, json.Unmarshal(found.Pack(), &value))
	} else {
		w.t.Fatalf("no %s in %s", pointer, root)
	}
	return value
}

func TestSetupGuardsANewUser(t *testing.T) {
	for _, target := range setupTargets {
		t.Run(target.args, func(t *testing.T) {
			w := newWorld(t, "build/a")
			file := w.home + "/" + target.file
			runSetup(w, target.args+" --remove").wantStatus(0).wantStdout("Nothing was changed")
			runSetup(w, target.args+" --dry-run").wantStatus(0).wantStdout("Dry run", file, "  + ")
			w.wantGone(w.home + "/" + strings.Split(target.file, "/")[0])

			runSetup(w, target.args).wantStatus(0).wantStdout(file, "  + ", "safesh doctor")
			value := jsonSetting(w, file, target.pointer)
			if strings.Contains(target.pointer, "hooks") {
				w.exec("/bin/sh", "-c", value).wantStatus(2).wantStderr("the hook failed")
				// A hook that cannot be started must block as well.
				w.exec("/bin/sh", "-c", "/missing"+value).wantStatus(2)
			} else {
				w.exec(value, "-c", "rm -rf build").wantStatus(75)
			}
			runSetup(w, target.args+" --remove --dry-run").wantStatus(0).wantStdout("  - ")
			jsonSetting(w, file, target.pointer)
			runSetup(w, target.args+" --remove").wantStatus(0).wantStdout("  - ")
			w.wantContent(file, "{}\n")
			w.wantGone(w.home + "/.claude/safesh")
		})
	}
}

func TestSetupKeepsEveryOtherByte(t *testing.T) {
	plain := []string{
		"{}", `{"a":1}`, "{\n\t\"z\": 1.50,\n\t\"a\": \"\\u00e9<\"\n}\n", "\ufeff{\r\n    \"a\": [1,  2]\r\n}\r\n",
		"{\n  \"env\": {},\n  \"hooks\": {\"PreToolUse\": [], \"BeforeTool\": []}\n}",
		"{\n  \"env\": {\"A\": \"x\"},\n  \"env\": {\n    \"TOKEN\": \"secret\"\n  },\n  \"hooks\": {\n    \"Stop\": []\n  }\n}\n",
	}
	commented := []string{"// top\n{\n  \"a\": 1 // why\n  /* end */\n} // last", "{\n  \"a\": 1,\n}\n", "{\n  // nothing yet\n}\n"}
	for _, target := range setupTargets {
		t.Run(target.args, func(t *testing.T) {
			t.Parallel()
			samples := plain
			if target.comments {
				samples = append(commented[:len(commented):len(commented)], plain...)
			}
			for _, before := range samples {
				w := newWorld(t)
				file := w.home + "/" + target.file
				w.write(file, before)
				runSetup(w, target.args).wantStatus(0).wantStdout("backup").wantNowhere("secret")
				after := w.read(file)
				if !strings.Contains(after, "safesh") || strings.Contains(before, "\r") && strings.Count(after, "\r\n") != strings.Count(after, "\n") {
					t.Errorf("%q became %q", before, after)
				}
				runSetup(w, target.args).wantStatus(0).wantStdout("already")
				w.wantContent(file, after)
				w.wantContent(file+".before-safesh", before)
				runSetup(w, target.args+" --remove").wantStatus(0)
				w.wantContent(file, before)
			}
		})
	}
}

func TestSetupRemovalRestoresTheShellAndKeepsLaterEdits(t *testing.T) {
	w := newWorld(t)
	file := w.home + "/.pi/agent/settings.json"
	w.write(file, `{"shellPath": "/bin/zsh", "theme": "dark"}`)
	w.safesh("setup", "pi").wantStatus(0).wantStdout(`- shellPath = "/bin/zsh"`)
	w.write(file, `{"shellPath": "/moved/safesh", "theme": "light"}`)
	w.safesh("setup", "pi").wantStatus(0).wantStdout(safeshBin)
	w.safesh("setup", "pi", "--remove").wantStatus(0)
	w.wantContent(file, `{"shellPath": "/bin/zsh", "theme": "light"}`)
	w.safesh("setup", "pi", "--remove").wantStatus(0).wantStdout("Nothing was changed")
}

func TestSetupRestoresAShellThatWasChosenBesideItsHooks(t *testing.T) {
	w := newWorld(t)
	file := w.home + "/.claude/settings.json"
	runSetup(w, "--hook claude").wantStatus(0).wantNowhere("still its shell")
	w.write(file, strings.Replace(w.read(file), "{", `{"env": {"CLAUDE_CODE_SHELL": "/bin/zsh"},`, 1))
	runSetup(w, "claude").wantStatus(0)
	runSetup(w, "--hook claude").wantStatus(0).wantStdout("still its shell", "setup --remove claude")
	runSetup(w, "--remove claude").wantStatus(0)
	if shell := jsonSetting(w, file, "/env/CLAUDE_CODE_SHELL"); shell != "/bin/zsh" || strings.Contains(w.read(file), "hook") {
		t.Errorf("the settings are now:\n%s", w.read(file))
	}
	w.wantGone(file + ".before-safesh")
}

func TestSetupLeavesOtherHooksInPlace(t *testing.T) {
	w := newWorld(t).with("CODEX_HOME=elsewhere")
	file := w.path("elsewhere/hooks.json")
	const theirs = `{"type": "command", "command": "lint hook codex"}`
	list := func(groups string) string { return `{"hooks": {"PreToolUse": [` + groups + `]}}` }
	w.write(file, list(`{"hooks": [`+theirs+`]}`))
	w.safesh("setup", "codex").wantStatus(0).wantStdout("/hooks")
	if got := jsonSetting(w, file, "/hooks/PreToolUse/1/hooks/0/command"); !strings.HasPrefix(got, safeshBin+" hook codex") {
		t.Errorf("the second hook is %q", got)
	}
	w.write(file, list(`{"hooks": [{"command": "'/old place/safesh' hook codex"}, `+theirs+`]}`))
	w.safesh("setup", "codex").wantStatus(0).wantStdout("old place")
	w.safesh("setup", "codex", "--remove").wantStatus(0)
	if got := jsonSetting(w, file, "/hooks/PreToolUse/0/hooks/0/command"); got != "lint hook codex" || strings.Contains(w.read(file), "safesh") {
		t.Errorf("left %s", w.read(file))
	}
}

func TestSetupWritesThroughALinkAndKeepsTheMode(t *testing.T) {
	w := newWorld(t, "../../.config/opencode/opencode.json")
	real, link := w.home+"/dotfiles/opencode", w.home+"/.config/opencode/opencode.jsonc"
	w.write(real, "{}")
	must(t, os.Chmod(real, 0o640))
	must(t, os.Symlink(real, link))
	w.safesh("setup", "opencode").wantStatus(0)
	info, err := os.Stat(real)
	must(t, err)
	if _, err := os.Readlink(link); err != nil || info.Mode().Perm() != 0o640 || jsonSetting(w, real, "/shell") != safeshBin {
		t.Errorf("link: %v, mode %v, content %s", err, info.Mode(), w.read(real))
	}
}

func TestSetupLeavesWhatItCannotReadUntouched(t *testing.T) {
	for content, cause := range map[string]string{
		"{\n  \"a\": 1\n  \"b\": 2\n}": "line 3",
		"[]":                           "JSON object",
		`{"env": "A=1"}`:               "env is not",
		"\xff\xfe{\x00}\x00":           "UTF-16",
		"{} // note":                   "comment",
		strings.Repeat("[", 5e6):       "too large",
	} {
		w := newWorld(t)
		file := w.home + "/.claude/settings.json"
		w.write(file, content)
		w.safesh("setup", "claude").wantStatus(1).wantStderr(file, cause, "by hand", "env.CLAUDE_CODE_SHELL", "ln -sf")
		w.wantContent(file, content)
		w.wantGone(file+".before-safesh", w.home+"/.claude/safesh")
	}

	for mode, cause := range map[os.FileMode]string{0: "permission denied", 0o444: "cannot be written"} {
		w := newWorld(t)
		file := w.home + "/.gemini/settings.json"
		w.write(file, "{}")
		must(t, os.Chmod(file, mode))
		w.unprivileged().safesh("setup", "gemini").wantStatus(1).wantStderr(cause, "hooks.BeforeTool")
		must(t, os.Chmod(file, 0o600))
		w.wantContent(file, "{}")
	}
}

func TestSetupAsRootLeavesAUsersHomeAlone(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can write to another user's home")
	}
	w := newWorld(t)
	w.unprivileged()
	w.safesh("setup", "claude").wantStatus(1).wantStderr("without sudo")
	w.wantGone(w.home + "/.claude")
}

func TestSetupUsageAndAdvice(t *testing.T) {
	w := newWorld(t, "build/a")
	w.safesh("setup", "emacs").wantStatus(2).wantStderr("unknown agent or shell", "opencode|pi", "safesh wrap")
	w.safesh("setup", "cline", "--hook").wantStatus(2).wantStderr("no hook")
	w.safesh("setup", "vscode").wantStatus(2).wantStderr("safesh setup claude --hook")
	w.safesh("setup", "copilot", "--shell").wantStatus(2).wantStderr("cannot be changed", "safesh wrap copilot")
	w.safesh("setup", "pi", "--hook").wantStatus(2).wantStderr("no hook")
	w.safesh("setup", "claude", "--hook", "--shell").wantStatus(2)
	w.write(w.home+"/.claude/settings.json", `{"disableAllHooks": true}`)
	w.safesh("setup", "claude", "--hook").wantStatus(0).wantStdout("Not guarded yet", "disableAllHooks")
	w.safesh("setup", "gemini", "--shell").wantStatus(0).wantStdout("PATH=" + w.home + "/.gemini/safesh:")
	w.exec(w.home+"/.gemini/safesh/bash", "-c", "rm -rf build").wantStatus(75)

	link := w.home + "/.codex/safesh/bash"
	w.safesh("setup", "codex", "--shell").wantStatus(0).wantStdout("chsh -s " + link)
	w.with("SHELL="+link).safesh("setup", "codex", "--remove").wantStatus(0).wantStdout("login shell")
	w.wantPresent(link)
	w.safesh("setup", "codex", "--remove").wantStatus(0).wantStdout("- link")
	w.wantGone(link)
}

func TestDoctor(t *testing.T) {
	w := newWorld(t)
	claude := w.with(claudeMarks...)
	w.sh("safesh doctor").wantStatus(0).wantStdout("this shell is guarded", "verdict review", "scripts are covered")
	claude.sh(wrapEvaluated(w, "safesh doctor | cat")).wantStatus(0).wantStdout("Claude Code is guarded", "scripts are covered")
	w.piped("(safesh doctor; true)\n").wantStatus(0).wantStdout("this shell is guarded")
	w.sh("PATH=/usr/bin " + safeshBin + " doctor").wantStatus(0).wantStdout("PATH does not lead to safesh")

	w.safesh("doctor").wantStatus(1).wantStdout("NOT GUARDED", "safesh setup claude|")
	claude.safesh("doctor").wantStatus(1).wantStdout("NOT GUARDED", "safesh setup claude")
	w.safesh("setup", "claude").wantStatus(0)
	claude.safesh("doctor").wantStatus(1).wantStdout("restart Claude Code")
	w.safesh("setup", "codex").wantStatus(0)
	w.with(codexMarks...).safesh("doctor").wantStatus(1).wantStdout("/hooks")

	// Being started from a guarded shell does not guard an agent.
	w.sh("PI_SESSION_ID=one bash -c 'safesh doctor'").wantStatus(1).wantStdout("NOT GUARDED", "safesh setup pi")
	w.sh(`find . -maxdepth 0 -exec safesh doctor ';'`).wantStatus(0).wantStdout("NOT GUARDED", "find was started from safesh")

	w.write("commands.sh", "safesh doctor\n")
	w.safesh("commands.sh").wantStatus(1).wantStdout("NOT GUARDED")

	w.with("SAFESH_STATE_DIR=/dev/null/state").sh(safeshBin + " doctor").wantStatus(1).wantStdout("FIX  requests")
	w.configure("ttl = 5")
	w.sh("safesh doctor").wantStatus(1).wantStdout("FIX  settings", "config.toml").wantStderr("config.toml")
}

// The first release set up one shell or one hook, and nothing for the file tools.
func TestFirstReleasesSetUpIsRemovedOrCompleted(t *testing.T) {
	hook := func(event, tool, name string) string {
		return `"hooks": {"` + event + `": [{"matcher": "` + tool + `", "hooks": [{"type": "command", "command": "` +
			safeshBin + ` hook ` + name + ` || exit 2"}]}]}`
	}
	for _, c := range []struct{ args, file, setting string }{
		{"claude", ".claude/settings.json", `"env": {"CLAUDE_CODE_SHELL": "HOME/.claude/safesh/bash"}`},
		{"claude --hook", ".claude/settings.json", hook("PreToolUse", "Bash", "claude")},
		{"codex", ".codex/hooks.json", hook("PreToolUse", "Bash", "codex")},
		{"gemini", ".gemini/settings.json", hook("BeforeTool", "run_shell_command", "gemini")},
	} {
		for _, repeated := range []bool{false, true} {
			const before = `{"a": 1}`
			w := newWorld(t)
			file := w.home + "/" + c.file
			w.write(file+".before-safesh", before)
			w.write(file, `{"a": 1, `+strings.Replace(c.setting, "HOME", w.home, 1)+"}")
			if repeated {
				runSetup(w, c.args).wantStatus(0).wantStdout("--checkpoint")
				if now := w.read(file); strings.Count(now, "|| exit 2") != strings.Count(c.setting, "|| exit 2") {
					t.Errorf("%s left %s", c.args, now)
				}
			}
			runSetup(w, c.args+" --remove").wantStatus(0).wantStdout("no longer guards")
			w.wantContent(file, before)
		}
	}
}

func TestSecondReleasesHooksAreUpgradedWhereTheyAre(t *testing.T) {
	group := func(matcher string, commands ...string) string {
		return `{"matcher": "` + matcher + `", "hooks": [{"command": "` + strings.Join(commands, `"}, {"command": "`) + `"}]}`
	}
	gate, files := safeshBin+" hook claude || exit 2", safeshBin+" hook claude --files || true"
	for checkpointAt, groups := range map[string][]string{
		"1": {group("Bash", gate), group("Write|Edit", files), group("Edit", "lint")},
		"3": {group("Bash", gate), group("Write|Edit", files, "format"), group("Edit", "lint")},
	} {
		w := newWorld(t)
		file := w.home + "/.claude/settings.json"
		w.write(file, `{"hooks": {"PreToolUse": [`+strings.Join(groups, ", ")+`]}}`)
		w.with(claudeMarks...).sh("safesh doctor").wantStatus(0).wantStdout("repeat safesh setup claude")
		w.safesh("setup", "claude").wantStatus(0)
		for at, want := range map[string]string{
			"0": safeshBin + " hook claude --step || exit 2", "2": "lint", checkpointAt: safeshBin + " hook claude --checkpoint || true",
		} {
			if got := jsonSetting(w, file, "/hooks/PreToolUse/"+at+"/hooks/0/command"); got != want {
				t.Errorf("hook %s is %q, want %q", at, got, want)
			}
		}
		now := w.read(file)
		if strings.Contains(now, "--files") || strings.Contains(now, "Write|Edit") != strings.Contains(now, "format") {
			t.Errorf("the old hook or its matcher is left in %s", now)
		}
		w.safesh("setup", "claude").wantStatus(0).wantStdout("already")
		w.safesh("setup", "claude", "--remove").wantStatus(0)
		if now := w.read(file); strings.Contains(now, "safesh") || !strings.Contains(now, "lint") {
			t.Errorf("removal left %s", now)
		}
	}
}

func TestCursorGetsFlatHooks(t *testing.T) {
	w := newWorld(t)
	file := w.home + "/.cursor/hooks.json"
	w.safesh("setup", "cursor").wantStatus(0).wantStdout(file, "safesh wrap cursor-agent")
	if !strings.Contains(w.read(file), `"version": 1`) || jsonSetting(w, file, "/hooks/preToolUse/0/matcher") != "Shell" ||
		jsonSetting(w, file, "/hooks/stop/0/command") != safeshBin+" hook cursor --checkpoint || true" {
		t.Errorf("it wrote %s", w.read(file))
	}
	w.safesh("setup", "cursor", "--remove").wantStatus(0)
	w.wantGone(file)

	for _, theirs := range []string{`{"version": 1, "hooks": {"stop": [{"command": "./notify"}]}}`, "{\n  \"version\": 1\n}\n"} {
		w.write(file, theirs)
		w.safesh("setup", "cursor").wantStatus(0)
		w.safesh("setup", "cursor", "--remove").wantStatus(0)
		w.wantContent(file, theirs)
	}
}

func TestSetupWritesMendsAndRemovesAPlugin(t *testing.T) {
	for agent, place := range map[string]string{
		"pi": ".pi/agent/extensions", "opencode": ".config/opencode/plugins", "cline": ".cline/plugins",
	} {
		w := newWorld(t)
		plugin := w.home + "/" + place + "/safesh.js"
		runSetup(w, agent+" --dry-run").wantStatus(0).wantStdout("+ plugin " + plugin)
		w.wantGone(plugin)
		runSetup(w, agent).wantStatus(0).wantStdout("+ plugin " + plugin)
		code := w.read(plugin)
		if !strings.Contains(code, `"`+safeshBin+`", ["hook", "`+agent+`"`) || !strings.Contains(code, "\nexport ") {
			t.Errorf("the plugin is\n%s", code)
		}
		runSetup(w, agent).wantStatus(0).wantStdout("already")
		w.write(plugin, strings.Replace(code, safeshBin, "/moved/safesh", 1))
		runSetup(w, agent).wantStatus(0).wantStdout("+ plugin")
		w.wantContent(plugin, code)
		runSetup(w, agent+" --remove").wantStatus(0).wantStdout("- plugin")
		w.wantGone(w.home + "/" + place)

		w.write(plugin, "// mine\n")
		runSetup(w, agent).wantStatus(1).wantStderr(plugin + " is not safesh's plugin")
		runSetup(w, agent+" --remove").wantStatus(0).wantStdout("Nothing was changed")
		w.wantContent(plugin, "// mine\n")
	}
}
