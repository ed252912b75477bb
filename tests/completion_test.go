package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// complete returns what the package's completion offers for the last word.
func (w *world) complete(words ...string) string {
	w.t.Helper()
	script, err := filepath.Abs("../shell/hooks/complete.bash")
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
		"papers/|src/":         {"undo", id, ""},
		"src/deep/":            {"purge", "src/"},
		"papers/my thesis.tex": {"list", `papers/my\ t`},
		w.path("papers") + "/": {"undo", "~/work/app/pa"},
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
