package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestUndoHoldsWhenTheRewriteIsDropped(t *testing.T) {
	forEachHook(t, func(a hookedAgent) {
		a.create("build/deep/c", "build/empty/")
		must(a.t, os.Symlink("nowhere", a.path("build/link")))
		const line = "rm -rf build/deep && rm -rf build sub/build"
		id := requestIn(a.t, a.ask(line).blocked)
		if summary := a.ask("validate_rm " + id).blocked; !strings.Contains(summary, "Undo: possible") {
			a.t.Fatalf("no promise in %q", summary)
		}
		a.ask(line)
		if steps := a.history().steps(); len(steps) > 0 {
			a.t.Fatalf("nothing has happened yet, but the list has %v", steps)
		}
		a.bash(line).wantStatus(0)
		if steps := a.history().steps(); len(steps) != 1 || steps[0].ID != id || steps[0].Command != line || steps[0].Files != 4 {
			a.t.Fatalf("the list has %v", steps)
		}
		a.safesh("undo", id).wantStatus(0)
		a.wantPresent("build/a", "build/deep/c", "build/empty", "build/link", "sub/build/b")
	})
}

func TestFilesAreKeptOnceWhenTheRewriteHolds(t *testing.T) {
	forEachHook(t, func(a hookedAgent) {
		// The cap has room for the file, but not twice.
		a.write("build/a", strings.Repeat("x", 600<<10))
		a.configure(`keep_max = "1MiB"`)
		a.bash(a.approved("rm -rf build").rewritten.Command).wantStatus(0).wantStderr("safesh undo")
		steps := a.history().steps()
		if len(steps) != 1 || steps[0].Files != 1 {
			a.t.Fatalf("the list has %v", steps)
		}
		a.safesh("undo", steps[0].ID).wantStatus(0)
		a.bash("find build/a -links 1").wantStatus(0).wantStdout("build/a")
	})
}

func TestQwenIsToldHowToUndoAndGetsNoRewrite(t *testing.T) {
	a := hookedAgent{world: newWorld(t, "sub/build/a"), name: "qwen", event: "PreToolUse", tool: "monitor", conversation: "1"}
	a.extraInput = fmt.Sprintf(`, "directory": %q`, a.path("sub"))
	const line = "mkdir later && rm -rf build later"
	id := requestIn(t, a.ask(line).blocked)
	summary := a.ask("validate_rm " + id).blocked
	if !strings.Contains(summary, "deleted too, for good") || strings.Contains(summary, "kept for undo") {
		t.Errorf("the summary promises too much: %s", summary)
	}
	a.send(a.eventFor(line)).wantStatus(0).wantStdout("safesh undo " + id).wantNowhere("updatedInput")
	a.in("sub").bash(line).wantStatus(0)
	a.with("QWEN_CODE_SESSION_ID=1").safesh("undo").wantStatus(0)
	a.wantPresent("sub/build/a")
}

func TestHookPromisesNoUndoForWhatItCannotKeep(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can make another user's file")
	}
	w := newWorld(t, "build/a").unprivileged()
	must(t, os.WriteFile(w.path("build/secret"), []byte("x"), 0o600))
	a := hookedAgent{world: w, name: "claude", event: "PreToolUse", tool: "Bash", conversation: "one"}
	summary := a.ask("validate_rm " + requestIn(t, a.ask("rm -rf build").blocked)).blocked
	if !strings.Contains(summary, "Undo: not possible") || !strings.Contains(summary, "secret") {
		t.Fatalf("got %s", summary)
	}
	// With the rewrite it is kept all the same.
	a.bash(a.ask("rm -rf build").rewritten.Command).wantStatus(0).wantStderr("safesh undo")
	a.safesh("undo", "build").wantStatus(0)
	a.wantPresent("build/secret")
}

// useFileTool shows a tool to the hook that earlier releases set up, which must get no answer.
func useFileTool(w *world, agent, tool, input string) {
	w.t.Helper()
	event := fmt.Sprintf(`{"session_id": "one", "cwd": %q, "tool_name": %q, "tool_input": %s}`, w.dir, tool, input)
	if r := callHook(w.in(w.base), agent, event, "--files"); !r.isSilentSuccess() {
		w.t.Fatalf("%s got %s", event, r)
	}
}

func TestFileToolsOverwriteIsKept(t *testing.T) {
	for _, c := range []struct{ agent, tool, input string }{
		{"claude", "Write", `{"file_path": "APP/notes", "content": "new"}`},
		{"claude", "Edit", `{"file_path": "APP/link"}`},
		{"claude", "NotebookEdit", `{"notebook_path": "~/work/app/notes"}`},
		{"gemini", "write_file", `{"file_path": "notes"}`},
		{"gemini", "replace", `{"file_path": "sub/../notes"}`},
		{"qwen", "edit", `{"file_path": "APP/notes"}`},
		{"copilot", "Edit", `{"path": "APP/notes"}`},
		{"copilot", "Edit", `"*** Begin Patch\n*** Update File: notes\n*** End Patch"`},
		{"codex", "apply_patch", `{"command": "*** Begin Patch\n*** Add File: notes\n+new\n*** End Patch"}`},
	} {
		t.Run(c.agent+" "+c.tool, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "sub/")
			w.write("notes", "mine")
			must(t, os.Symlink("notes", w.path("link")))
			useFileTool(w, c.agent, c.tool, strings.ReplaceAll(c.input, "APP", w.app))
			if steps := w.history().steps(); len(steps) > 0 {
				t.Fatalf("the tool may yet be refused, but the list has %v", steps)
			}
			w.write("notes", "the model's")
			if steps := w.history().steps(); len(steps) != 1 || !strings.HasPrefix(steps[0].Command, c.tool+" ") {
				t.Fatalf("the list has %v", steps)
			}
			w.safesh("undo", "notes").wantStatus(0)
			w.wantContent("notes", "mine")
		})
	}
}

func TestPatchThatDeletesAndMovesIsKept(t *testing.T) {
	w := newWorld(t)
	names := []string{"gone", "old name", "taken"}
	for _, name := range names {
		w.write(name, name)
	}
	useFileTool(w, "codex", "apply_patch", `{"command": "*** Begin Patch\n*** Delete File: gone\n*** Add File: fresh\n`+
		`*** Update File: old name\n*** Move to: taken\n@@\n-a\n+b\n*** End Patch"}`)
	w.exec("/bin/sh", "-c", "echo new >taken; echo new >fresh; unlink gone; unlink 'old name'").wantStatus(0)
	w.safesh("undo", w.history().steps()[0].ID, ".").wantStatus(0)
	for _, name := range names {
		w.wantContent(name, name)
	}
	w.wantPresent("fresh")
}

func TestBareUndoTakesAnEditAndThenTheLineBefore(t *testing.T) {
	w := newWorld(t, "notes", "build/a").with(claudeMarks...)
	w.sh("rm -r build").wantStatus(0)
	useFileTool(w, "claude", "Write", `{"file_path": "notes"}`)
	w.write("notes", "new")
	w.sh("safesh undo").wantStatus(0).wantStdout("Write notes")
	w.wantContent("notes", "x\n")
	w.wantGone("build")
	w.sh("safesh undo").wantStatus(0)
	w.wantPresent("build/a")
}

func TestFileHookNeverBlocksAndNeverGrants(t *testing.T) {
	w := newWorld(t, "notes", "build/a")
	for _, event := range []string{
		"", "[", "null", `{"tool_name": "Write"}`, `{"tool_name": "Write", "cwd": "/", "tool_input": {"file_path": 1}}`,
	} {
		if r := callHook(w, "claude", event, "--files").wantStatus(0).wantStderr("nothing was kept"); r.stdout != "" {
			t.Errorf("%q got %s", event, r)
		}
	}
	useFileTool(w, "claude", "Bash", `{"command": "rm -rf build"}`)
	useFileTool(w, "claude", "Write", `{"file_path": "build"}`)
	useFileTool(w, "claude", "Write", `{"file_path": "new"}`)
	w.wantGone(w.state)
	useFileTool(w.with("SAFESH_STATE_DIR=/dev/null/state"), "claude", "Write", `{"file_path": "notes"}`)

	w.safesh("setup", "claude").wantStatus(0)
	command := jsonSetting(w, w.home+"/.claude/settings.json", "/hooks/PreToolUse/0/hooks/0/command")
	w.exec("/bin/sh", "-c", "/missing"+command).wantStatus(0)
}

func TestHookSaysWhatOnlyTheRewriteCanKeep(t *testing.T) {
	const caveat = "kept only if Claude Code takes safesh's rewrite"
	a := hookedAgent{world: newWorld(t, "build/a", "thesis"), name: "claude", event: "PreToolUse", tool: "Bash", conversation: "1"}
	for line, wanted := range map[string]bool{
		"mv thesis build && rm -rf build": true,
		"make; rm -rf build/*":            true,
		"cd build && rm -rf a && make":    false,
	} {
		summary := a.ask("validate_rm " + requestIn(t, a.ask(line).blocked)).blocked
		if strings.Contains(summary, caveat) != wanted || strings.Contains(summary, "kept for undo") {
			t.Errorf("%q got %s", line, summary)
		}
	}
}

// With a matcher that lets every tool by, Claude Code shows Monitor under its own name.
func TestMonitorsCommandIsJudgedAndKept(t *testing.T) {
	a := hookedAgent{world: newWorld(t, "build/a"), name: "claude", event: "PreToolUse", tool: "Monitor", conversation: "1"}
	socket := strings.Replace(a.eventFor("rm -rf build"), `"command"`, `"ws"`, 1)
	if r := a.send(socket); !r.isSilentSuccess() {
		t.Errorf("a monitor without a command got %s", r)
	}
	a.approved("rm -rf build")
	a.bash("rm -rf build").wantStatus(0)
	a.with("CLAUDE_CODE_SESSION_ID=1").safesh("undo").wantStatus(0)
	a.wantPresent("build/a")
}

func TestFileToolIsKeptOnceByWhicheverHooksSeeIt(t *testing.T) {
	w := newWorld(t)
	event := fmt.Sprintf(`{"cwd": %q, "tool_name": "Write", "tool_use_id": "1", "tool_input": {"file_path": "notes"}}`, w.dir)
	w.write("notes", "first")
	callHook(w, "claude", event).wantStatus(0)
	callHook(w, "claude", event, "--files").wantStatus(0)
	w.write("notes", "the second")
	if r := callHook(w, "claude", event); !r.isSilentSuccess() {
		t.Errorf("the hook for commands answered %s", r)
	}
	w.write("notes", "the third one")
	if steps := w.history().steps(); len(steps) != 2 {
		t.Fatalf("the list has %v", steps)
	}
	for _, text := range []string{"the second", "first"} {
		w.safesh("undo", "notes").wantStatus(0)
		w.wantContent("notes", text)
	}
	callHook(w, "claude", strings.Replace(event, `"notes"`, "1", 1)).wantStatus(0).wantStderr("nothing was kept")
}

func TestPersonIsToldWhatAHookCannotPromise(t *testing.T) {
	const line, caveat = "mv thesis build && rm -rf build", "kept only if Claude Code takes"
	w := newWorld(t, "build/a", "thesis")
	a := hookedAgent{world: w, name: "claude", event: "PreToolUse", tool: "Bash", conversation: "other"}
	for id, byHook := range map[string]bool{requestIn(t, a.ask(line).blocked): true, w.with(claudeMarks...).stop(line): false} {
		shown := startDialogue(asPerson(w), "review", id).reply("Enter leaves it: ", "\r")
		if strings.Contains(shown, caveat) != byHook {
			t.Errorf("raised by a hook: %v, and shown as\n%s", byHook, shown)
		}
	}
}

func TestHookFoldsWhatItKeptForAnUndoInASandbox(t *testing.T) {
	w := newWorld(t, "build/a").with(defaultState...).with(claudeMarks...).unprivileged()
	a := hookedAgent{world: w, name: "claude", event: "PreToolUse", tool: "Bash", conversation: "one"}
	a.approved("rm -rf build")
	a.bash("rm -rf build").wantStatus(0)
	if answer := a.ask("safesh undo"); answer != (hookAnswer{}) {
		t.Errorf("the undo got %+v", answer)
	}
	inAgentSandbox(w, safeshBin, nil, "safesh undo").wantStatus(0)
	w.wantPresent("build/a")
}
