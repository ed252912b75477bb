package tests

import (
	"strings"
	"testing"
)

func TestDoctorOpensWithWhatCanBeUndone(t *testing.T) {
	t.Parallel()
	const named = "changes to the paths that a line names, and what rm removes."
	for name, c := range map[string]struct{ settings, dir, inside, outside string }{
		"a project":       {"", ".", "any command.", named},
		"home":            {"", "../..", "only as much as outside it, because home", named},
		"a file left out": {`checkpoint_skip = ["a"]`, ".", "no copy of 1 file, such as a.", named},
		"no checkpoints":  {"checkpoint = false", ".", "checkpoints are off", "what a > writes over, and what rm removes."},
		"nothing kept":    {`keep = "0s"`, ".", `nothing, because keep is "0s".`, "nothing."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "a").with("SAFESH_WATCH=off")
			w.configure(c.settings)
			lines := strings.Split(w.in(c.dir).sh("safesh doctor").wantStatus(0).stdout, "\n")
			wantIn(t, lines[0], "In this project", c.inside)
			wantIn(t, lines[1], "Outside it", c.outside)
		})
	}
}

func TestDoctorKnowsAHookedShell(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "a").with("SHELL=/bin/" + sh.name)
		w.safesh("doctor").wantStatus(1).wantStdout("takes back nothing", "or run: safesh setup "+sh.name)
		ty := sh.startHooked(w, "")
		w.safesh("doctor").wantStatus(1).wantStdout("Start a new one")
		ty.run("safesh doctor").wantStatus(0).
			wantOutput("takes back any command.", "paths that a line names", "each typed line is a step", "first on PATH")
		if sh.name == "bash" { // as one that is too old to mend its hook
			ty.run("SAFESH_HOOK_LOST=$$ safesh doctor").wantStatus(1).wantOutput("only together", "PROMPT_COMMAND was replaced")
		}
		w.write("agent", "safesh doctor\nexit")
		ty.run("sh agent").wantStatus(1).wantOutput("all that sh has done, as one step")
	})
}

func TestValidateTakesTheLatestRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o", "old/notes")
	w.safesh("validate").wantStatus(1).wantStderr("no request to validate")
	first := w.stop("rm -rf build")
	second := w.stop("rm -rf old")
	w.with("SAFESH_SESSION=other").stop("rm -rf build")
	w.sh("validate_rm").wantStatus(0).wantStdout(second)
	w.stop("rm -rf build")
	w.sh("validate_rm").wantStatus(0).wantStdout(first)
	w.sh("rm -rf build").wantStatus(0)
	w.sh("validate_rm").wantStatus(1).wantStderr(first)
}
