package envelope

import (
	"strings"
	"testing"
)

func noVariable(string) string { return "" }

func TestCommandTakesBackAHooksRewrite(t *testing.T) {
	const guarded = `'/state/bin/rm' '--safesh-grant=1' -rf -- '/app/x'`
	for _, written := range []string{
		"RM", "make && RM; echo \"it's gone\" # done", "(cd sub && RM) >log\nRM", "if true; then RM; fi <<E\ntext\nE",
	} {
		typed := strings.ReplaceAll(written, "RM", "rm -rf 'a\nb'")
		rewritten, ok := Echo(typed, strings.ReplaceAll(written, "RM", guarded))
		if got := Command(rewritten, nil, noVariable); !ok || got != typed {
			t.Errorf("%q is shown as %q, want %q", rewritten, got, typed)
		}
	}
}

func TestCommandTakesBackARewriteWithoutAGrant(t *testing.T) {
	const typed = "sudo ls --all; sudo rm -rf x; echo done"
	rewritten, ok := Echo(typed, "sudo ls --all; sudo rm -rf -- '/app/x'; echo done")
	if got := Command(rewritten, nil, noVariable); !ok || got != typed {
		t.Errorf("%q is shown as %q, want %q", rewritten, got, typed)
	}
}

// FuzzCommand checks that whatever an agent gives its shell can be shown, and that
// peeling adds nothing to it.
func FuzzCommand(f *testing.F) {
	f.Add("true safesh || rm -r a\n/bin/rm --safesh-grant=1 -r -- /a && ls", "")
	f.Add(`shopt -u extglob; eval "$1"; exit $?`, "ls")
	f.Add(`a=b; exec /bin/bash -c 'ls'`, "")
	f.Add("source /s && eval 'ls' < /dev/null && pwd -P >| /tmp/x", "")
	f.Fuzz(func(t *testing.T, text, argument string) {
		if got := Command(text, []string{argument}, noVariable); len(got) > len(text)+len(argument) {
			t.Errorf("%q is shown as %q", text, got)
		}
	})
}
