package tests

import (
	"os"
	"strings"
	"testing"
)

// withProgram returns the world with a script first on PATH.
func withProgram(w *world, name, script string) *world {
	w.writeProgram(w.base+"/bin/"+name, "#!/bin/sh\n"+script+"\n")
	return w.with("PATH=" + w.base + "/bin:/usr/bin:/bin")
}

// fakeSudo raises no privilege, and leaves the guard behind as sudo does.
const fakeSudo = `PATH=/usr/bin:/bin exec "$@"`

func TestACallPastTheGuardFailsInsteadOfSkipping(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		line   string
		status int
		left   string
	}{
		{"mkdir new && sudo rm -rf build new && echo on", 77, "build new old.tmp"},
		{"set -e; touch new.tmp; sudo rm -rf *.tmp 2>/dev/null; echo on", 77, "build new.tmp old.tmp"},
		{"sudo sh -c 'mkdir new; rm -rf new'", 77, "build new old.tmp"},
		{"mkdir -p new/x; chmod 0 new; sudo rm -rf new/x", 77, "build new old.tmp"},
		{"mkdir -p new/x; ln -sfn new .link; sudo rm -rf .link/x", 77, "build new old.tmp"},
		{"sudo rm -rf build/.", 77, "build old.tmp"},
		{"sudo rm -rf old.tmp/", 77, "build old.tmp"},
		{"touch build/new; sudo rm -rf build/ build/new gone *.tmp <<E && ! false\nE", 0, ""},
		{"true; sudo rm -rf .link/x", 0, "build old.tmp"},
		{`t=$(mktemp -d); sudo rm -rf "$t" build gone; rmdir "$t" 2>/dev/null`, 1, "old.tmp"},
		{"sudo rm -r build gone", 1, "old.tmp"},
	} {
		w := withProgram(newWorld(t, "build/x/a", "old.tmp"), "sudo", fakeSudo)
		w.configure(`guard = "recursive"`)
		must(t, os.Symlink("build", w.path(".link")))
		w = w.unprivileged()
		r := runWithReview(w, c.line)
		left := strings.Join(strings.Fields(w.exec("ls").stdout), " ")
		if r.status != c.status || r.stdout != "" || left != c.left || (c.status == 77) != strings.Contains(r.stderr, "no review") {
			t.Errorf("%s left %q, with %s", c.line, left, r)
		}
	}
}

// To run such a call again would only fail again.
func TestAnOddOperandPastTheGuardIsToldWhatWorks(t *testing.T) {
	t.Parallel()
	w := withProgram(newWorld(t, "build/a", "file"), "sudo", fakeSudo)
	for _, operand := range []string{"build/.", "file/"} {
		runWithReview(w, "sudo rm -rf "+operand).wantStatus(77).wantStderr("with no slash or dot after it")
	}
	runWithReview(w, "sudo rm -rf build file").wantStatus(0)
	w.wantGone("build", "file")
}

func TestAWrapperThatMakesTheNameItselfFailsTheCall(t *testing.T) {
	t.Parallel()
	w := withProgram(newWorld(t, "build/a"), "uv", `shift; mkdir -p .venv; PATH=/usr/bin:/bin exec "$@"`)
	runWithReview(w, "set -e; uv run rm -rf .venv build; touch went-on").wantStatus(77).
		wantStderr(".venv: no review has shown it")
	w.wantGone("build", "went-on")
	runWithReview(w, "uv run rm -rf .venv gone").wantStatus(0)
	w.wantGone(".venv")
}

func TestAContainersCallIsReviewedAndLeftAsItIs(t *testing.T) {
	t.Parallel()
	w := withProgram(newWorld(t, "build/a"), "docker", `echo "$*"`)
	const line = `docker run -v .:/w img rm -rf /w/build /w/new`
	w.safesh("validate", w.stop(line)).wantStatus(0).wantStdout(w.path("build"), "Undo: not possible")
	w.sh(line).wantStatus(0).wantStdout(strings.TrimPrefix(line, "docker "))
	if r := runWithReview(w, "mkdir new; "+line).wantStatus(77).wantStderr("no review has shown it"); r.stdout != "" {
		t.Errorf("the container ran: %s", r)
	}
}

func TestAnOptionThatOnlyAnotherRmTakes(t *testing.T) {
	t.Parallel()
	gnu := newWorld(t, "build/a")
	other := withProgram(gnu, "rm", `for a; do shift; [ "$a" = --progress ] || set -- "$@" "$a"; done; exec /bin/rm "$@"`)
	runWithReview(gnu, "rm -rf --progress build").wantStatus(1).wantStderr("unrecognized option")
	gnu.wantPresent("build/a")
	other.write("bad.sh", "rm -rf --progress \"$HOME\"\n")
	other.sh("sh bad.sh").wantStatus(77).wantStderr("home directory")
	for _, line := range []string{"rm -rf --progress build", "rm -r --progress build"} {
		runWithReview(other, line).wantStatus(0)
		other.wantGone("build")
		other.safesh("undo").wantStatus(0)
		other.wantPresent("build/a")
	}
}

// uutils empties d/. and d/sub/.., and busybox removes file/.
func TestOperandsThatOnlyAnotherRmRemoves(t *testing.T) {
	for _, program := range []string{"coreutils", "busybox"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "d/sub/a", "file", "../../notes", "bin/")
			must(t, os.Symlink(need(t, program), w.path("bin/rm")))
			w = w.with("PATH=" + w.path("bin") + ":/usr/bin:/bin")
			for _, operands := range []string{"d/.", "d/sub/..", "d/./", "file/", ". nothing", "../.. nothing", "d/. file/"} {
				w.write("clean.sh", "rm -rf "+operands+"\n")
				for _, line := range []string{"sh clean.sh", "rm -r " + operands, "true; rm -rf " + operands} {
					if r := w.sh(line); r.status == 0 && operands != "file/" {
						t.Errorf("%s, for %s: %s", line, operands, r)
					}
					w.wantPresent("d/sub/a", "file", "../../notes")
				}
			}
			// Whether this rm takes link/ for the link or for the folder, it is kept.
			must(t, os.Symlink("d", w.path("link")))
			w.sh("rm -r link/")
			if w.exists("link") && w.exists("d/sub") {
				t.Error("link/ removed nothing")
			}
			w.safesh("undo").wantStatus(0)
			w.wantPresent("link/sub/a")
		})
	}
}

func TestAClearedEnvironmentKeepsTheGuard(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "../../notes/todo.txt", "../data/db", "build/a")
	w.configure(`protect = ["~/work/data"]`)
	for _, clear := range []string{`env -i PATH="$PATH"`, "env -u SAFESH_LINE", `true; env -i PATH="$PATH" HOME=/nowhere`} {
		for target, says := range map[string]string{w.home: "home directory", "../data": "protect", w.app: "working directory"} {
			w.write("bad.sh", "rm -rf "+target+"\n")
			w.sh(clear + " sh bad.sh").wantStatus(77).wantStderr(says)
			w.wantPresent("../../notes/todo.txt", "../data/db", "build/a")
		}
		w.write("clean.sh", "rm -rf build\n")
		w.sh(clear + " sh clean.sh").wantStatus(0)
		w.wantGone("build")
		w.safesh("undo", "build").wantStatus(0)
		w.wantPresent("build/a")
	}
	// While a process of the line still knows the session, the deletion is that session's.
	w.sh(`env -i PATH="$PATH" sh clean.sh; exit`).wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantPresent("build/a")
}

func TestFinalKeepsTheDefaultVerdictsUnderAHook(t *testing.T) {
	forEachHook(t, func(a hookedAgent) {
		a.configure(`guard = "final"`)
		requestIn(a.t, a.ask("rm -rf build").blocked)
		if got := a.ask(`rm -rf "$x"`).blocked; !strings.Contains(got, "dynamic_target") {
			a.t.Errorf("a variable gave %q", got)
		}
	})
}

func TestALateNameIsKeptUnderAHook(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a", "notes/b")
	runThroughHook(w, "mv notes old && rm -rf build old").wantStatus(0)
	w.wantGone("build", "old", "notes")
	w.safesh("undo", "build", "old").wantStatus(0)
	w.wantPresent("build/a", "old/b")
}
