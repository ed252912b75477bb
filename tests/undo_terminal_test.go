package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"safesh/internal/text"
)

// complete returns what the package's completion offers for the last word.
func (w *world) complete(words ...string) string {
	w.t.Helper()
	script, err := filepath.Abs("../packaging/completion.bash")
	must(w.t, err)
	const program = `. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _safesh; IFS='|'; echo -n "${COMPREPLY[*]}"`
	return w.want(w.finish(w.command("bash", append([]string{"-c", program, script, safeshBin}, words...)...)), 0).stdout
}

func TestCompletionOfWhatIsKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "papers/my thesis.tex", "src/deep/f", "src/main.c")
	id := w.deletionID(w.deleteReviewed("rm -rf papers src/deep/f"))
	for want, words := range map[string][]string{
		"redo":                 {"red"},
		"--dry-run":            {"undo", "--d"},
		id:                     {"show", id[:3]},
		"papers|src/":          {"undo", id, ""},
		"src/deep/":            {"purge", "src/"},
		"papers/my thesis.tex": {"list", `papers/my\ t`},
		w.path("papers"):       {"undo", "~/work/app/pa"},
		"":                     {"undo", "--to", "pa"},
	} {
		if got := w.complete(words...); got != want {
			t.Errorf("%q offers %q, want %q", words, got, want)
		}
	}
}

func TestEveryCommandAndFlagIsDocumentedAndCompleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	usages := regexp.MustCompile(`(?m)^  safesh ([a-z]+)(.*)`).FindAllStringSubmatch(w.want(w.safesh("help"), 0).stdout, -1)
	if len(usages) < 10 {
		t.Fatalf("the help has %q", usages)
	}
	manual, err := os.ReadFile("../packaging/safesh.1")
	must(t, err)
	reference, err := os.ReadFile("../docs/commands.md")
	must(t, err)
	for _, usage := range usages {
		command := usage[1]
		entry := regexp.MustCompile(`(?m)^\.B[RI]? ` + command + `\b.*`).FindString(strings.ReplaceAll(string(manual), `\-`, "-"))
		if entry == "" || !strings.Contains(string(reference), "`safesh "+command) || w.complete(command) != command {
			t.Errorf("the manual page, the reference or the completion lacks %s", command)
		}
		for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(usage[2], -1) {
			if !strings.Contains(entry, flag) || w.complete(command, flag) != flag {
				t.Errorf("the manual page or the completion lacks %s %s", command, flag)
			}
		}
	}
}

func TestListFitsTheTerminal(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("日本語/", 20) + "thesis.tex"
	w := newWorld(t, long)
	w.want(w.sh("rm "+long), 0)
	y := w.onTTY(w.command("sh", "-c", "stty cols 70; exec "+safeshBin+" list"))
	y.awaitText("Next:")
	for row := range strings.Lines(y.raw()) {
		if text.Width(strings.TrimSpace(row)) > 70 {
			t.Errorf("too wide: %s", row)
		}
	}
	if !strings.Contains(y.raw(), "thesis.tex") {
		t.Errorf("the name is cut off: %s", y.raw())
	}
}

func TestLongUndoShowsProgress(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/f")
	w.want(w.guardedRm("-r", "build"), 0)
	// Undo waits for a line's lock, as it would for an rm that is still at work.
	records, _ := filepath.Glob(w.state + "/store/lines/*/record")
	part, err := os.Open(filepath.Dir(records[0]))
	must(t, err)
	must(t, unix.Flock(int(part.Fd()), unix.LOCK_SH))
	y := w.onTTY(w.command(safeshBin, "undo"))
	y.awaitText("safesh: working for")
	must(t, part.Close())
	y.awaitText("restored")
}
