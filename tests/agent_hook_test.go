package tests

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// A hookedAgent plays an agent that shows its commands to safesh's hook.
type hookedAgent struct {
	*world
	name, event, tool, conversation string
	extraInput                      string
}

type hookInput struct {
	Command string
	Timeout int
}

// A hookAnswer is what an agent would make of the hook's output.
type hookAnswer struct {
	blocked    string // the reason
	rewritten  *hookInput
	permission string
}

func forEachHook(t *testing.T, test func(a hookedAgent)) {
	for _, a := range []hookedAgent{
		{name: "claude", event: "PreToolUse", tool: "Bash"},
		{name: "codex", event: "PreToolUse", tool: "Bash"},
		{name: "copilot", event: "PreToolUse", tool: "Bash"},
		{name: "gemini", event: "BeforeTool", tool: "run_shell_command"},
	} {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			a.world, a.conversation = newWorld(t, "build/a", "sub/build/b"), "one"
			test(a)
		})
	}
}

func (a hookedAgent) send(event string) result {
	return a.in(a.base).piped(event, "hook", a.name)
}

func (a hookedAgent) eventFor(command string) string {
	quoted, _ := json.Marshal(command)
	return fmt.Sprintf(`{"session_id": %q, "cwd": %q, "hook_event_name": %q, "tool_name": %q, "tool_input": {"command": %s, "timeout": 9%s}}`,
		a.conversation, a.dir, a.event, a.tool, quoted, a.extraInput)
}

func (a hookedAgent) ask(command string) hookAnswer {
	a.t.Helper()
	r := a.send(a.eventFor(command)).wantStatus(0)
	if r.stdout == "" {
		return hookAnswer{}
	}
	var reply struct {
		Decision, Reason   string
		HookSpecificOutput struct {
			HookEventName, PermissionDecision, PermissionDecisionReason string
			UpdatedInput                                                *hookInput
			ToolInput                                                   *hookInput `json:"tool_input"`
		}
	}
	must(a.t, json.Unmarshal([]byte(r.stdout), &reply))
	specific := reply.HookSpecificOutput
	answer := hookAnswer{specific.PermissionDecisionReason, specific.UpdatedInput, specific.PermissionDecision}
	if a.name == "gemini" {
		answer = hookAnswer{reply.Reason, specific.ToolInput, reply.Decision}
	} else if specific.HookEventName != a.event {
		a.t.Fatalf("the answer does not name the event: %s", r)
	}
	if (answer.permission == "deny") != (answer.blocked != "") || answer.blocked == "" && answer.rewritten == nil {
		a.t.Fatalf("the answer neither blocks nor rewrites: %s", r)
	}
	return answer
}

// approved stops, validates and retries a command, and returns the last answer.
func (a hookedAgent) approved(command string) hookAnswer {
	a.t.Helper()
	a.ask("validate_rm " + requestIn(a.t, a.ask(command).blocked))
	answer := a.ask(command)
	if answer.rewritten == nil {
		a.t.Fatalf("the retry was not rewritten: %+v", answer)
	}
	return answer
}

func TestHookCycle(t *testing.T) {
	forEachHook(t, func(a hookedAgent) {
		const line = "rm -rf build 2>&1 && echo done"
		id := requestIn(a.t, a.ask(line).blocked)
		if summary := a.ask("validate_rm " + id).blocked; !strings.Contains(summary, a.app+"/build") {
			a.t.Fatalf("no summary in %q", summary)
		}
		other := a
		other.conversation = "two"
		requestIn(a.t, other.ask(line).blocked)

		retry := a.ask(line).rewritten
		if retry == nil || retry.Timeout != 9 {
			a.t.Fatalf("the retry came back as %+v", retry)
		}
		a.wantPresent("build/a")
		r := a.bash(retry.Command).wantStatus(0).wantStdout("done", "safesh undo ")
		a.wantGone("build")
		_, kept, _ := strings.Cut(r.stdout, "safesh undo ")
		a.safesh("undo", strings.TrimRight(strings.Fields(kept)[0], ".,;)")).wantStatus(0)
		a.wantPresent("build/a")
		requestIn(a.t, a.ask(line).blocked)
	})
}

func TestHookGrantsNoPermission(t *testing.T) {
	forEachHook(t, func(a hookedAgent) {
		for _, line := range []string{"ls", "git push --force", "echo rm -rf build", "echo validate_rm 12345678", "safesh log"} {
			if answer := a.ask(line); answer != (hookAnswer{}) {
				a.t.Errorf("%q got %+v", line, answer)
			}
		}
		answer := a.approved("ls && LC_ALL=C rm  -rf 'build' >log")
		if answer.permission != "" && a.name != "codex" {
			a.t.Errorf("the retry got the decision %q", answer.permission)
		}
		// The agent's rules must still find the model's words, and a bare name.
		if command := answer.rewritten.Command; !strings.Contains(command, "|| LC_ALL=C rm -rf 'build'\n") || strings.Contains(command, "/rm'") {
			a.t.Errorf("rules would not match %q", command)
		}
	})
}

func TestHookRewriteRunsEachCallOnce(t *testing.T) {
	forEachHook(t, func(a hookedAgent) {
		a.create("two\nlines/c", "nested/d", "odd/\xff/e")
		a.world = a.with("SAFESH_STATE_DIR=" + a.base + "/a state folder")
		command := a.approved("set -e; rm -rf 'two\nlines' build odd/*\nbash -c 'rm -rf nested'; cd sub; echo x >> count").rewritten.Command
		a.bash(command + "\npwd").wantStatus(0).wantStdout(a.app + "/sub")
		a.wantGone("two\nlines", "build", "nested", "odd/\xff")
		a.bash("wc -l < sub/count").wantStatus(0).wantStdout("1")
		a.wantPresent("sub/build/b")
	})
}

func TestHookRewriteArrivingAtSafeshIsNotReviewedAgain(t *testing.T) {
	forEachHook(t, func(a hookedAgent) {
		command := a.approved("rm -rf build").rewritten.Command
		switch a.name {
		case "claude":
			a.with(claudeMarks...).sh(wrapEvaluated(a.world, command)).wantStatus(0)
		case "codex":
			a.with(codexMarks...).sh(wrapExeced(a.world, bashLink(a.world), command)).wantStatus(0)
		case "copilot":
			a.with("COPILOT_AGENT_SESSION_ID=one").sh(command).wantStatus(0)
		default:
			a.with("GEMINI_CLI=1").sh(wrapTrapped(a.world, command)).wantStatus(0)
		}
		a.wantGone("build")
	})
}

func TestHookFollowsTheToolsDirectory(t *testing.T) {
	forEachHook(t, func(a hookedAgent) {
		if a.name == "gemini" {
			a.extraInput = `, "dir_path": "sub"`
		} else {
			a.world = a.in("sub")
		}
		command := a.approved("rm -rf build").rewritten.Command
		a.world = a.in("sub")
		a.bash(command).wantStatus(0)
		a.wantGone("sub/build")
		a.wantPresent("build/a")
	})
}

func TestHookAnswersValidateInAnyLine(t *testing.T) {
	forEachHook(t, func(a hookedAgent) {
		id := requestIn(a.t, a.ask("rm -rf build").blocked)
		for line, want := range map[string]string{
			"validate_rm " + id + " && rm -rf build": "the rest of the line was not run",
			"safesh validate --json " + id:           `"validated"`,
			"validate_rm --json 00000000":            "unknown_request",
			"validate_rm a b":                        "usage",
			"safesh doctor":                          "is guarded",
		} {
			if got := a.ask(line).blocked; !strings.Contains(got, want) {
				a.t.Errorf("%q: want %q in %q", line, want, got)
			}
		}
	})
}

func TestHookRefusals(t *testing.T) {
	forEachHook(t, func(a hookedAgent) {
		lines := []string{"rm -rf ../app", `rm -rf "$target"`}
		if a.name == "codex" {
			lines = append(lines, "rm -r build")
		}
		// No rm guard is there to review these at run time.
		for _, settings := range []string{"", `dynamic = "runtime"`} {
			a.configure(settings)
			for _, line := range lines {
				if a.ask(line).blocked == "" {
					a.t.Errorf("%q passed with settings %q", line, settings)
				}
			}
		}
	})
}

func TestHookBlocksOnItsOwnErrors(t *testing.T) {
	forEachHook(t, func(a hookedAgent) {
		good := a.eventFor("rm -rf build")
		for event, cause := range map[string]string{
			"":                 "JSON",
			good[:len(good)-9]: "JSON",
			"[]":               "JSON",
			strings.Replace(good, "{", `{"working_directory": 1,`, 1): "JSON",
			"null": "tool_name",
			strings.Replace(good, `"rm -rf build"`, `["rm", "-rf", "build"]`, 1): "tool_input.command",
			strings.Replace(good, `"command"`, `"cmd"`, 1):                       "tool_input.command",
			strings.Replace(good, a.dir, "app", 1):                               "cwd",
			strings.Replace(good, "session_id", "id", 1):                         "session_id",
		} {
			a.send(event).wantStatus(2).wantStderr("nothing was run", cause)
		}
		for _, other := range []string{
			strings.Replace(good, a.tool, "Read", 1), strings.Replace(good, a.event, "PostToolUse", 1),
			`{"hook_event_name": "Stop"}`, `{"hook_event_name": "Stop", "command": {"name": "review"}}`,
		} {
			if r := a.send(other).wantStatus(0); r.stdout != "" {
				a.t.Errorf("%s is no command, but got %s", other, r)
			}
		}

		a.world = a.with("SAFESH_STATE_DIR=" + a.path("build/a"))
		if a.ask("rm -rf sub").blocked == "" || a.ask("ls") != (hookAnswer{}) {
			a.t.Error("without a store, want a deletion blocked and a harmless line passed")
		}
	})
	w := newWorld(t)
	w.safesh("hook", "pi").wantStatus(2).wantStderr("no hook")
	w.safesh("hook").wantStatus(2)
}
