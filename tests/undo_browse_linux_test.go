package tests

import (
	"strings"
	"testing"
)

// A pane is a real terminal, in tmux, at a plain bash.
type pane struct{ *world }

func newPane(w *world, columns string) pane {
	p := pane{w.with("SHELL=/bin/bash", "PATH="+strings.TrimSuffix(safeshBin, "safesh")+":/usr/bin:/bin")}
	p.tmux("new-session", "-d", "-x", columns, "-y", "24", "env PS1='$ ' bash --norc")
	w.t.Cleanup(func() { p.tmux("kill-server") })
	p.await("$")
	return p
}

func (p pane) tmux(args ...string) string {
	p.t.Helper()
	options := []string{"-u", "-S", p.base + "/tmux", "-f", "/dev/null"}
	return p.exec(need(p.t, "tmux"), append(options, args...)...).wantStatus(0).stdout
}

func (p pane) press(keys ...string) { p.tmux(append([]string{"send-keys"}, keys...)...) }

func (p pane) await(texts ...string) (screen string) {
	p.t.Helper()
	defer func() {
		if p.t.Failed() {
			p.t.Log(screen)
		}
	}()
	for _, text := range texts {
		p.eventually(text, func() bool {
			screen = p.tmux("capture-pane", "-p")
			return strings.Contains(screen, text)
		})
	}
	return screen
}

func TestUndoPicksFromTheHistory(t *testing.T) {
	t.Parallel()
	for _, columns := range []string{"80", "120"} {
		t.Run(columns, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "notes", "plan", "todo")
			agent := w.with("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=one")
			w.sh("echo first >notes").wantStatus(0)
			agent.sh("echo second >plan; echo second >todo").wantStatus(0)
			agent.sh(`printf '\033[2J'; seq 100 >long; printf '\033[31mred\n' >escapes`).wantStatus(0)
			p := newPane(w, columns)

			p.press("safesh undo -i", "Enter")
			p.await("> run of claude", "echo first >notes", `+\033[31mred`)
			p.press("Down", "Space", "Space", "Space", "Space", "Space", "Space", "Space", "Space")
			p.await("+100")
			p.press("q")
			if screen := p.await("nothing was changed"); strings.Contains(screen, "run of claude") {
				t.Errorf("the screen is not as it was:\n%s", screen)
			}

			p.press("clear; safesh undo -i", "Enter")
			p.await("run of claude")
			p.press("/", "TODO", "Enter", "f")
			p.await("> [ ] replaced  plan", "+second")
			p.press("j", "Space")
			p.await("> [x] replaced  todo", "a/todo")
			p.press("Enter")
			p.await("reverted  todo")
			w.wantContent("todo", "x\n")
			w.wantContent("plan", "second\n")

			p.press("clear; safesh undo -i", "Enter")
			p.await("run of claude")
			p.press("G")
			p.await("+first")
			p.press("s")
			p.await("Take this back?")
			p.press("y", "Enter")
			p.await("To reverse this")
			w.wantContent("notes", "x\n")
			w.wantContent("plan", "x\n")
			w.wantGone("long", "escapes")

			p.press("clear; safesh undo -i", "Enter")
			p.await("(undone) echo first")
			p.press("q")
		})
	}
}

func TestRedoAsksBeforeItChangesAnotherProject(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "notes", "../other/")
	p := newPane(w, "80")
	p.press("safesh -c 'rm notes'; safesh undo; cd ../other; safesh redo", "Enter")
	p.await("Would redo `rm notes`", "Redo this?")
	p.press("n", "Enter")
	p.await("nothing was changed")
	w.wantContent("notes", "x\n")
}

func TestDiffIsPagedAndColouredAtATerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "notes")
	w.sh(`printf 'new\033[2J\n' >notes`).wantStatus(0)
	p := newPane(w, "80")
	p.press("PAGER='cat -v' safesh diff", "Enter")
	p.await("^[[31m-x^[[0m", `^[[32m+new\033[2J^[[0m`)
}
