package tests

import (
	"fmt"
	"testing"
)

func TestEachQuickEditOfAWrappedAgentIsAVersion(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]string{
		"emptied first": "echo $n >a", "in place": "echo $n 1<>a", "by a temporary name": "echo $n >a.tmp.$n; mv a.tmp.$n a",
	} {
		t.Run(name, func(t *testing.T) {
			w := withProgram(watchedWorld(t, "a"), "opencode", "for n in 1 2 3; do "+edit+"; done")
			w.safesh("wrap", "opencode").wantStatus(0).wantStderr("in 3 steps")
			for _, version := range []string{"2\n", "1\n", "x\n"} {
				w.safesh("undo", "a").wantStatus(0).wantNowhere("a.tmp")
				w.wantContent("a", version)
			}
		})
	}
}

func TestAWrappedAgentsEditsFallIntoTheirTurns(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "a", "b")
	p := wrapPuppet(w)
	for _, name := range []string{"a", "b"} {
		event := fmt.Sprintf(`{"hook_event_name": "UserPromptSubmit", "session_id": "one", "cwd": %q, "prompt": "Edit %s"}`, w.dir, name)
		p.use("run", "/bin/sh", "-c", `printf %s "$0" | safesh hook claude --checkpoint`, event).wantStatus(0)
		p.use("write", name, "new")
	}
	p.quit().wantStatus(0)
	w.safesh("undo", w.history().wantSteps("puppet", "puppet")[0].Turn).wantStatus(0).wantStdout("Edit a")
	w.wantContent("a", "x\n")
	w.wantContent("b", "new")
}

func TestAWrappedAgentsTemporaryFileDoesNotComeBack(t *testing.T) {
	t.Parallel()
	for _, temporary := range []string{"~/.claude/CLAUDE.md.tmp.1", "~/.cache/edit"} {
		t.Run(temporary, func(t *testing.T) {
			w := watchedWorld(t, "a", "../../.claude/CLAUDE.md", "../../.cache/")
			w = withProgram(w, "claude", "for f in ~/.claude/CLAUDE.md ~/.claude/NEW.md a; do echo new >"+temporary+"; mv "+temporary+" $f; done")
			folders := []string{w.home + "/.claude", w.home + "/.cache", "."}
			before := w.inventory(folders...)
			w.safesh("wrap", "claude").wantStatus(0)
			w.safesh("undo", "--yes", w.history().steps()[0].Run).wantStatus(0)
			w.wantInventory(before, folders...)
		})
	}
}
