package tests

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
)

// These agents run the hooks that they find in other agents' settings.

func callHook(w *world, host, event string, flags ...string) result {
	w.t.Helper()
	return w.piped(event, append([]string{"hook", host}, flags...)...)
}

func TestCursorsEventsAtClaudesHook(t *testing.T) {
	w := newWorld(t, "build/a", "sub/build/b")
	type answer struct {
		Permission string
		Message    string    `json:"agent_message"`
		Input      hookInput `json:"updated_input"`
	}
	ask := func(tool, command string) (a answer) {
		r := callHook(w.in(w.base), "claude", fmt.Sprintf(`{"hook_event_name": "preToolUse", "conversation_id": "c", "cwd": "",
			"workspace_roots": [%q], "tool_name": %q, "tool_input": {"command": %q, "working_directory": "sub"}}`,
			w.app, tool, command))
		must(t, json.Unmarshal([]byte(r.wantStatus(0).stdout), &a))
		return a
	}
	if ask("Shell", "ls") != (answer{}) || ask("Read", "rm -rf build") != (answer{}) {
		t.Error("something harmless got a decision")
	}
	stopped := ask("Shell", "rm -rf build")
	if stopped.Permission != "deny" || !strings.Contains(stopped.Message, w.path("sub/build")) {
		t.Fatalf("got %+v", stopped)
	}
	if doctor := ask("Shell", "safesh doctor").Message; !strings.Contains(doctor, "Cursor is guarded") {
		t.Errorf("the doctor said %s", doctor)
	}
	ask("Shell", "validate_rm "+requestIn(t, stopped.Message))
	retry := ask("Shell", "rm -rf build")
	if retry.Permission != "" {
		t.Errorf("the retry got the decision %q", retry.Permission)
	}
	w.in("sub").bash(retry.Input.Command).wantStatus(0).wantStderr("safesh undo")
	w.wantGone("sub/build")
	w.wantPresent("build/a")

	callHook(w, "claude", `{"hook_event_name": "afterFileEdit", "file_path": "a"}`).wantStatus(0)
	callHook(w, "claude", `{"hook_event_name": "beforeShellExecution", "command": "rm -rf build"}`).wantStatus(2).
		wantStderr("preToolUse")
}

func TestVSCodeWithTwoOfSafeshsHooks(t *testing.T) {
	w := newWorld(t, "build/a")
	uses := 0
	askBoth := func(tool, command string) string {
		uses++
		event := fmt.Sprintf(`{"hookEventName": "PreToolUse", "sessionId": "s", "tool_use_id": "%d", "tool_name": %q,
			"tool_input": {"command": %q}}`, uses, tool, command)
		var first, second result
		var both sync.WaitGroup
		both.Go(func() { first = callHook(w, "claude", event) })
		both.Go(func() { second = callHook(w, "copilot", event) })
		both.Wait()
		if strings.Contains(first.stdout, `"deny"`) != strings.Contains(second.wantStatus(0).stdout, `"deny"`) {
			t.Fatalf("the hooks disagree on %q:\n%s\n%s", command, first, second)
		}
		return first.wantStatus(0).stdout
	}
	if askBoth("run_in_terminal", "ls")+askBoth("read_file", "rm -rf build") != "" {
		t.Error("something harmless got an answer")
	}
	askBoth("run_in_terminal", "validate_rm "+requestIn(t, askBoth("run_in_terminal", "rm -rf build")))
	if retry := askBoth("run_in_terminal", "rm -rf build"); !strings.Contains(retry, "updatedInput") {
		t.Errorf("the retry got %s", retry)
	}
	requestIn(t, askBoth("run_in_terminal", "rm -rf build"))
}
