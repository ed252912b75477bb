package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// completions returns what the package's completion offers for the last word.
func completions(w *world, words ...string) string {
	w.t.Helper()
	script, err := filepath.Abs("../shell/hooks/complete.bash")
	must(w.t, err)
	const program = `. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _safesh; IFS='|'; echo -n "${COMPREPLY[*]}"`
	return w.exec("bash", append([]string{"-c", program, script, safeshBin}, words...)...).wantStatus(0).stdout
}

func TestCompletionOfWhatIsKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "papers/my thesis.tex", "src/deep/f", "src/main.c")
	id := w.deleteReviewed("rm -rf papers src/deep/f").undoID()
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
		if got := completions(w, words...); got != want {
			t.Errorf("%q offers %q, want %q", words, got, want)
		}
	}
}

func TestEveryCommandAndFlagIsDocumentedAndCompleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	usages := regexp.MustCompile(`(?m)^  safesh ([a-z]+)(.*)`).FindAllStringSubmatch(w.safesh("help").wantStatus(0).stdout, -1)
	if len(usages) < 10 {
		t.Fatalf("the help has %q", usages)
	}
	manual, err := os.ReadFile("../packaging/safesh.1")
	must(t, err)
	reference, err := os.ReadFile("../docs/reference.md")
	must(t, err)
	for _, usage := range usages {
		command := usage[1]
		entry := regexp.MustCompile(`(?m)^\.B[RI]? ` + command + `\b.*`).FindString(strings.ReplaceAll(string(manual), `\-`, "-"))
		if entry == "" || !strings.Contains(string(reference), "`safesh "+command) || completions(w, command) != command {
			t.Errorf("the manual page, the reference or the completion lacks %s", command)
		}
		help := w.safesh(command, "--help").wantStatus(0).wantStdout("For example:\n  safesh " + command).stdout
		for _, flag := range regexp.MustCompile(`--[a-z-]+|-[a-z]\b`).FindAllString(usage[2], -1) {
			if !strings.Contains(entry, flag) || !strings.Contains(help, "\n  "+flag+" ") || completions(w, command, flag) != flag {
				t.Errorf("the manual page, the help or the completion lacks %s %s", command, flag)
			}
		}
	}
}

// Each shell is made to print the words that it has completed, in place of running safesh with them.
func TestCompletionInEachShell(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := withSafeshOnPath(newWorld(t, "papers/my thesis.tex", "copies/")).with("TERM=xterm")
		id := w.deleteReviewed("rm -rf papers").undoID()
		sh.setUp(w, map[string]string{"zsh": "bindkey -e; autoload -Uz compinit; compinit -u"}[sh.name])
		ty := sh.start(w)
		for typed, want := range map[string]string{
			"red\t":                      "<redo>",
			"undo --dr\t":                "<undo><--dry-run>",
			"setup fis\t":                "<setup><fish>",
			"show " + id[:4] + "\t":      "<show><" + id + ">",
			"undo pa\tm\t":               "<undo><papers/my thesis.tex>",
			"undo ~/work/app/papers/m\t": "<undo><" + w.path("papers/my thesis.tex") + ">",
			"undo --to cop\t":            "<undo><--to><copies",
			"wrap whoam\t":               "<wrap><whoami>",
		} {
			ty.until("the prompt", func() bool { return strings.Contains(ty.raw()[ty.read:], "$ ") })
			ty.press("safesh " + typed + "\x01printf '<%s>' \r")
			ty.await().wantStatus(0).wantOutput("<safesh>" + want)
		}
	})
}

func TestZshLoadsTheCompletionFromAFile(t *testing.T) {
	t.Parallel()
	w := withSafeshOnPath(newWorld(t)).with("TERM=xterm")
	w.write(w.home+"/functions/_safesh", w.safesh("completion", "zsh").wantStatus(0).stdout)
	w.write(w.home+"/.zshrc", zshShell.rc+"fpath=(~/functions $fpath); autoload -Uz compinit; compinit -u\n")
	ty := zshShell.start(w)
	ty.awaitText("$")
	ty.run("safesh --vers\t").wantStatus(0).wantOutput("\nsafesh ")
}
