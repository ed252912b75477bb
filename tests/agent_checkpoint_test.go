package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// A dialect is how an agent calls the hooks in its settings.
type dialect struct {
	setup, settings                 string
	atPrompt, before, after, atStop string
	shellTool, editor               string
	// edit is the editor's input, with %s for the path.
	edit string
}

var dialects = []dialect{
	{"claude --hook", ".claude/settings.json", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "Bash", "Write", `{"file_path": "%s"}`},
	{
		"codex", ".codex/hooks.json", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "Bash", "apply_patch",
		`{"command": "*** Update File: %s"}`,
	},
	{"copilot", ".copilot/hooks/safesh.json", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "Bash", "Edit", `{"path": "%s"}`},
	{"cursor", ".cursor/hooks.json", "beforeSubmitPrompt", "preToolUse", "postToolUse", "stop", "Shell", "Write", `{"file_path": "%s"}`},
	{"gemini", ".gemini/settings.json", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "run_shell_command", "replace", `{"file_path": "%s"}`},
	{"qwen", ".qwen/settings.json", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "run_shell_command", "edit", `{"file_path": "%s"}`},
}

// A configuredAgent plays an agent that runs the hooks which set-up has written.
type configuredAgent struct {
	*world
	dialect
	conversation string
}

func setUpAgent(w *world, d dialect) configuredAgent {
	w.t.Helper()
	runSetup(w, d.setup).wantStatus(0)
	return configuredAgent{w, d, "one"}
}

// fire runs the hooks for an event, and returns their answers. fields start with a comma.
func (a configuredAgent) fire(event, tool, fields string) (answers string) {
	a.t.Helper()
	type handler struct{ Command string }
	var settings struct {
		Hooks map[string][]struct {
			handler
			Matcher string
			Hooks   []handler
		}
	}
	must(a.t, json.Unmarshal([]byte(a.read(a.home+"/"+a.settings)), &settings))
	for _, group := range settings.Hooks[event] {
		if !regexp.MustCompile(group.Matcher).MatchString(tool) {
			continue
		}
		cmd := a.in(a.base).command("/bin/sh", "-c", append(group.Hooks, group.handler)[0].Command)
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name": %q, "session_id": %q, "cwd": %q, "tool_name": %q%s}`,
			event, a.conversation, a.dir, tool, fields))
		r := a.finish(cmd).wantStatus(0)
		if answers += r.stdout; r.stderr != "" {
			a.t.Fatalf("%s of %s: %s", event, tool, r)
		}
	}
	return answers
}

func (a configuredAgent) ask(prompt string) string {
	return a.fire(a.atPrompt, "", fmt.Sprintf(`, "prompt": %q`, prompt))
}

func (a configuredAgent) begin(tool, input string) string {
	return a.fire(a.before, tool, `, "tool_input": `+input)
}

func (a configuredAgent) end(tool, input string) string {
	return a.fire(a.after, tool, `, "tool_input": `+input)
}

func commandInput(command string) string { return fmt.Sprintf(`{"command": %q}`, command) }

// run returns what the model is told afterwards.
func (a configuredAgent) run(command string) string {
	a.t.Helper()
	a.begin(a.shellTool, commandInput(command))
	a.bash(command).wantStatus(0)
	return a.end(a.shellTool, commandInput(command))
}

func (a configuredAgent) overwrite(path, content string) {
	a.t.Helper()
	a.begin(a.editor, fmt.Sprintf(a.edit, path))
	a.write(path, content)
	a.end(a.editor, fmt.Sprintf(a.edit, path))
}

func TestHooksRecordARunThatOneUndoTakesBack(t *testing.T) {
	t.Parallel()
	for _, d := range dialects {
		t.Run(d.setup, func(t *testing.T) {
			t.Parallel()
			a := setUpAgent(newWorld(t, "notes", "data/a", "mine"), d)
			if answer := a.ask("\n  Tidy up, with TOKEN=hunter2 \nand no more"); answer != "" && answer != "{\"continue\":true}\n" {
				t.Errorf("the prompt got the answer %q", answer)
			}
			notice := a.run("find data -delete; echo > made")
			a.overwrite("notes", "1\n")
			a.overwrite("notes", "2\n")
			a.run("ls")
			a.fire(a.atStop, "", "")
			a.write("mine", "by the user")
			a.ask("Go on")
			a.run("chmod 700 notes")

			edit := a.editor + " notes"
			steps := a.history().wantSteps("find data -delete; echo > made", edit, edit, outsideStep, "chmod 700 notes")
			first, last := steps[0], steps[4]
			if first.Agent != strings.Fields(d.setup)[0] || first.Run != last.Run || first.Turn != steps[2].Turn || first.Turn == last.Turn {
				t.Errorf("want one run with two turns, got %+v", steps)
			}
			wantIn(t, notice, "deleted data", "safesh undo "+first.ID)
			a.safesh("list").wantStatus(0).wantStdout("Tidy up, with TOKEN=").wantNowhere("hunter2", "no more")
			a.safesh("diff", steps[2].ID).wantStatus(0).wantStdout("-1\n+2\n")

			a.safesh("undo", "--yes", first.Run).wantStatus(0)
			a.wantContent("notes", "x\n")
			a.wantContent("mine", "by the user")
			a.wantPresent("data/a")
			a.wantGone("made")
		})
	}
}

func TestWhatTheOwnerDoesWhileAnEditWaitsIsNotTheEdits(t *testing.T) {
	t.Parallel()
	a := setUpAgent(newWorld(t, "mine"), dialects[0])
	a.mustBash("ln -s new/deep/file link")
	edit := fmt.Sprintf(a.edit, "link")
	a.begin(a.editor, edit)
	a.write("mine", "by the user")
	a.create("new/deep/file")
	a.end(a.editor, edit)
	steps := a.history().wantSteps(outsideStep, a.editor+" link")
	a.safesh("undo", "--yes", steps[1].Run).wantStatus(0)
	a.wantContent("mine", "by the user")
	a.wantGone("new")
}

func TestABranchThatARunCameBackToMayMoveOn(t *testing.T) {
	t.Parallel()
	a := setUpAgent(newWorld(t, "a", "b").with(gitIdentity...), dialects[0])
	a.mustBash("git init -qb main; git add .; git commit -qm first")
	for _, line := range []string{"git switch -qc idea", "echo idea >>a; git commit -qam idea", "git switch -q main"} {
		a.run(line)
	}
	a.mustBash("echo mine >>b; git commit -qam mine")
	run := a.history().wantSteps("echo idea >>a; git commit -qam idea", outsideStep)[0].Run
	a.safesh("undo", "--yes", run).wantStatus(0)
	a.mustBash(`[[ $(git branch; git status -s; git log -1 --format=%s) == $'* main\nmine' ]]`)
}

func TestHooksKeepWhatToolsAtWorkTogetherChangeOutsideTheProject(t *testing.T) {
	t.Parallel()
	a := setUpAgent(newWorld(t, "../../edited", "../../served/a"), dialects[0])
	edit := fmt.Sprintf(a.edit, a.home+"/edited")
	served := fmt.Sprintf(`{"folder": %q, "depth": 1}`, a.home+"/served")
	a.begin(a.editor, edit)
	a.begin("mcp__files__wipe", served)
	a.run("echo > made")
	a.write(a.home+"/edited", "new")
	a.end(a.editor, edit)
	must(t, os.Remove(a.home+"/served/a"))
	a.write("log", "by the server")
	wantIn(t, a.end("mcp__files__wipe", served), "served/a", "safesh undo")

	a.safesh("undo", "--yes", a.history().steps()[0].Run).wantStatus(0)
	a.wantContent(a.home+"/edited", "x\n")
	a.wantPresent(a.home + "/served/a")
	a.wantGone("made", "log")
}

func TestTheEndOfATurnEndsAStepThatNoHookFollowed(t *testing.T) {
	t.Parallel()
	a := setUpAgent(newWorld(t, "a", "mine"), dialects[1])
	a.begin(a.shellTool, commandInput("make clean"))
	must(t, os.Remove(a.path("a")))
	a.fire(a.atStop, "", "")
	a.write("mine", "by the user")
	a.safesh("undo", a.history().wantSteps("make clean", outsideStep)[0].ID).wantStatus(0)
	a.wantPresent("a")
	a.wantContent("mine", "by the user")
}

func TestAnEditThatNeverEndedMayBeSomeoneElses(t *testing.T) {
	t.Parallel()
	a := setUpAgent(newWorld(t, "notes"), dialects[1])
	a.begin(a.editor, fmt.Sprintf(a.edit, "notes"))
	a.write("notes", "by the user")
	a.fire(a.atStop, "", "")
	terminal := startOnTTY(a.world, a.command(safeshBin, "undo", a.history().steps()[0].ID))
	terminal.awaitText("did not see which program")
	terminal.awaitText("[y/N]")
	terminal.press("n\n")
	terminal.end()
	a.wantContent("notes", "by the user")
}

func TestACommandThatWasRefusedAndIsRepeatedIsTheLatestStep(t *testing.T) {
	t.Parallel()
	a := setUpAgent(newWorld(t, "notes", "k"), dialects[0])
	use := func(id string) string { return commandInput("make clean") + `, "tool_use_id": "` + id + `"` }
	a.begin(a.shellTool, use("refused"))
	a.overwrite("notes", "edited\n")
	a.begin(a.shellTool, use("allowed"))
	must(t, os.Remove(a.path("k")))
	a.end(a.shellTool, use("allowed"))
	a.with("SAFESH_SESSION=", "CLAUDE_CODE_SESSION_ID="+a.conversation).safesh("undo", "--dry-run").wantStatus(0).wantStdout("restored  k")
}

func TestPurgingATurnErasesItsPrompt(t *testing.T) {
	t.Parallel()
	a := setUpAgent(newWorld(t, "notes"), dialects[1])
	a.ask("Log in with swordfish")
	a.overwrite("notes", "1\n")
	a.safesh("purge", a.history().steps()[0].Turn).wantStatus(0)
	if found := a.bash("grep -rl swordfish " + a.state); found.status != 1 {
		t.Errorf("the prompt is still there: %s", found)
	}
}

func TestTwoAgentsInOneProjectStayApart(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "b", "c")
	claude, codex := setUpAgent(w, dialects[0]), setUpAgent(w, dialects[1])
	codex.conversation = "two"
	claude.begin(claude.editor, fmt.Sprintf(claude.edit, "a"))
	codex.begin(codex.shellTool, commandInput("make"))
	w.write("a", "by Claude")
	w.write("b", "by Codex")
	claude.end(claude.editor, fmt.Sprintf(claude.edit, "a"))
	claude.fire(claude.atStop, "", "")
	w.write("c", "by Codex")
	codex.end(codex.shellTool, commandInput("make"))

	w.safesh("undo", "--yes", w.history().wantSteps("Write a", "make")[1].Run).wantStatus(0)
	w.wantContent("a", "by Claude")
	w.wantContent("b", "x\n")
	w.wantContent("c", "x\n")
}

func TestAnApprovedCommandIsOneStepWithItsRequestsID(t *testing.T) {
	t.Parallel()
	for _, dropped := range []bool{false, true} {
		a := setUpAgent(newWorld(t, "build/a", "notes"), dialects[0])
		const line = "rm -rf build && echo new > notes"
		id := requestIn(t, a.begin(a.shellTool, commandInput(line)))
		a.begin(a.shellTool, commandInput("validate_rm "+id))
		var answer struct {
			HookSpecificOutput struct{ UpdatedInput hookInput }
		}
		must(t, json.Unmarshal([]byte(a.begin(a.shellTool, commandInput(line))), &answer))
		ran := answer.HookSpecificOutput.UpdatedInput.Command
		if dropped {
			ran = line
		}
		a.bash(ran).wantStatus(0)
		a.end(a.shellTool, commandInput(ran))
		a.write("later", "by the user")
		if step := a.history().wantSteps(line, outsideStep)[0]; step.ID != id {
			t.Errorf("the request is %s, and the step %s", id, step.ID)
		}
		a.safesh("undo", id).wantStatus(0)
		a.wantPresent("build/a", "later")
		a.wantContent("notes", "x\n")
	}
}

func TestACommandIsOneStepWhenTheShellIsSafeshToo(t *testing.T) {
	t.Parallel()
	for _, foreseen := range []string{"CLAUDE_CODE_SHELL=" + safeshBin, "CLAUDE_CODE_SHELL="} {
		a := setUpAgent(newWorld(t, "a", "../../b").with(claudeMarks...).with(foreseen), dialects[0])
		const line = "unlink a; unlink ~/b"
		a.begin(a.shellTool, commandInput(line))
		a.sh(line).wantStatus(0).wantStderr("safesh undo")
		if notice := a.end(a.shellTool, commandInput(line)); notice != "" {
			t.Errorf("the loss is told again: %s", notice)
		}
		a.safesh("undo", a.history().wantSteps(line)[0].ID).wantStatus(0)
		a.wantPresent("a", "../../b")
	}
}

func TestCheckpointHookNeverBlocksAndNeverGrants(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a")
	event := func(name, rest string) string {
		return fmt.Sprintf(`{"hook_event_name": %q, "session_id": "one", "cwd": %q%s}`, name, w.dir, rest)
	}
	for _, w := range []*world{w, w.with("SAFESH_STATE_DIR=/dev/null/state")} {
		for _, sent := range []string{
			"", "[", "null", `{"hook_event_name": "UserPromptSubmit"}`, event("UserPromptSubmit", `, "prompt": [1]`), event("Other", ""),
			event("PreToolUse", `, "tool_name": "Bash", "tool_input": {"command": "rm -rf build"}`),
			event("PreToolUse", `, "tool_name": "Write", "tool_input": {"file_path": 1}`),
			event("PostToolUse", `, "tool_name": "mcp__x", "tool_input": 7`), event("Stop", ""),
		} {
			if r := callHook(w, "claude", sent, "--checkpoint").wantStatus(0); r.stdout != "" || strings.Contains(r.stderr, "internal error") {
				t.Errorf("%q got %s", sent, r)
			}
		}
	}
}

func TestACommandThatAnotherHookRewritesIsStillItsStep(t *testing.T) {
	t.Parallel()
	a := setUpAgent(newWorld(t, "a", "build/b"), dialects[0])
	a.begin(a.shellTool, commandInput("unlink a"))
	must(t, os.Remove(a.path("a")))
	wantIn(t, a.end(a.shellTool, commandInput("nice unlink a")), "deleted a")

	const line = "rm -rf build"
	id := requestIn(t, a.begin(a.shellTool, commandInput(line)))
	a.begin(a.shellTool, commandInput("validate_rm "+id))
	a.begin(a.shellTool, commandInput(line))
	must(t, os.RemoveAll(a.path("build")))
	a.end(a.shellTool, commandInput("trash build"))
	a.safesh("undo", id).wantStatus(0)
	a.wantPresent("build/b")
}

func TestACommandThatOnlyReadsEndsNoOtherStep(t *testing.T) {
	t.Parallel()
	a := setUpAgent(newWorld(t, "../../other/a"), dialects[0])
	line, peek := commandInput("unlink ~/other/a"), commandInput("echo 'unlink ~/other/a'")
	a.begin(a.shellTool, line)
	a.begin(a.shellTool, peek)
	a.end(a.shellTool, peek)
	must(t, os.Remove(a.home+"/other/a"))
	wantIn(t, a.end(a.shellTool, line), "other/a", "safesh undo")
}

func TestWhatAFormattingHookDoesGoesWithItsTurn(t *testing.T) {
	t.Parallel()
	a := setUpAgent(newWorld(t, "a", "b", "mine"), dialects[0])
	a.ask("Edit")
	for _, file := range []string{"a", "b"} {
		a.overwrite(file, "x=1\n")
		a.write(file, "x = 1\n")
	}
	a.write("mine", "by the user")
	a.fire(a.atStop, "", "")
	turn := a.history().steps("a")[0].Turn
	a.safesh("undo", turn).wantStatus(1).wantStderr("perhaps by someone else")
	a.safesh("undo", "--yes", turn).wantStatus(0)
	a.wantContent("a", "x\n")
	a.wantContent("b", "x\n")
	a.wantContent("mine", "by the user")

	a.ask("Edit again")
	a.overwrite("a", "x=2\n")
	a.fire(a.atStop, "", "")
	a.write("a", "by the user")
	if step := a.history().steps()[0]; step.Command != outsideStep {
		t.Errorf("an edit after the turn is listed as %q", step.Command)
	}
}

func TestTheDiffOfARunLeavesOutATurnThatWasTakenBack(t *testing.T) {
	t.Parallel()
	a := setUpAgent(newWorld(t, "a"), dialects[0])
	for _, content := range []string{"one", "bad", "good"} {
		a.ask("Write " + content)
		a.overwrite("a", content+"\n")
		a.fire(a.atStop, "", "")
		if content == "bad" {
			a.safesh("undo", a.history().steps()[0].Turn).wantStatus(0)
		}
	}
	a.safesh("diff", a.history().steps()[0].Run).wantStatus(0).wantStdout("-x\n+good\n").wantNowhere("bad")
}

func TestWhatATurnsUndoLeftInPlaceGoesWhenItIsNamed(t *testing.T) {
	t.Parallel()
	a := setUpAgent(newWorld(t, "a"), dialects[0])
	a.ask("Write")
	a.overwrite("a", "new\n")
	a.overwrite("made", "new\n")
	a.fire(a.atStop, "", "")
	turn := a.history().steps()[0].Turn
	a.write("made", "by the user")
	a.safesh("undo", turn).wantStatus(0).wantStdout("safesh undo " + turn + " made")
	a.safesh("undo", turn, "made").wantStatus(0)
	a.wantGone("made")
}
