package tests

import (
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

var outcomeLines = flag.Int("outcomes", 20, "number of lines for each front end in TestALineLeavesWhatBashWould")

// A lineMaker makes lines that build, move and delete, by relative names only.
type lineMaker struct {
	*rand.Rand
	// dynamic allows deletions whose targets are known only when they run.
	dynamic bool
}

func (m lineMaker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m lineMaker) name() string {
	return m.pick("a", "b", "new", "x.tmp", "y.tmp", "'my dir'", "a/sub", "new/sub")
}

func (m lineMaker) change() string {
	return m.pick(
		"mkdir -p "+m.name(), "mkdir -p "+m.name(), "touch "+m.name(), "rm "+m.pick("", "-f ")+m.name(), "cp -rT a "+m.pick("b", "new", "y.tmp"),
		"mv -T "+m.name()+" "+m.name(), "echo 1 >"+m.pick("b", "y.tmp", "a/f"), "ln -sT f a/link",
	)
}

func (m lineMaker) deletion() string {
	if m.dynamic && m.IntN(2) == 0 {
		return m.pick(
			"d="+m.name()+`; rm -rf "$d"`, "for d in "+m.name()+` *.tmp; do rm -rf "$d"/sub "$d"; done`,
			"rm -rf {a,new}/{f,sub}", "find . -name sub -prune -exec rm -rf {} +", "echo "+m.name()+" | xargs rm -rf",
			"rm -rf $(echo n* b)", "(cd a && rm -rf ./*)", `eval "rm -rf `+m.name()+`"`,
			`echo "rm -rf `+m.name()+`" | sh`, ": `rm -rf "+m.name()+"`", `trap "rm -rf `+m.name()+` $u" EXIT`,
		)
	}
	call := m.pick("rm -rf", "rm -rf", "rm -rf", "rm -r", "/bin/rm -fr", "env rm -rf")
	for range 1 + m.IntN(2) {
		call += " " + m.pick(m.name(), m.name(), m.name(), "*.tmp", "a/*", "n*", "*/sub", "a/.", "b/", "new/f")
	}
	return m.pick(call, call, call, "( "+call+" )", `sh -c "`+call+`"`)
}

func (m lineMaker) line() string {
	line := m.pick("", "", "set -e; ") + m.pick(m.change(), m.change(), m.deletion())
	if m.IntN(3) == 0 { // the guard is no longer what PATH leads to
		line = `export PATH="/usr/bin:$PATH"; ` + line
	}
	for range m.IntN(3) {
		line += m.pick("; ", " && ") + m.pick(m.change(), m.deletion())
	}
	return line + m.pick("; ", " && ") + m.deletion() + `; echo "status $?"`
}

func resetTree(w *world) {
	must(w.t, os.RemoveAll(w.app))
	w.create("a/f", "a/sub/g", "x.tmp/h", "my dir/i", "stays")
	if w.user != nil {
		w.unprivileged()
	}
}

// runWithReview runs a line, with a review if it needs one.
func runWithReview(w *world, line string) result {
	r := w.sh(line)
	if r.status == 75 {
		w.safesh("validate", requestIn(w.t, r.stderr)).wantStatus(0)
		r = w.sh(line)
	}
	return r
}

// runThroughHook is runWithReview for an agent with a hook, whose shell is plain bash.
func runThroughHook(w *world, line string) result {
	a := hookedAgent{world: w, name: "claude", event: "PreToolUse", tool: "Bash", conversation: "one"}
	answer := a.ask(line)
	if strings.Contains(answer.blocked, "validate_rm") {
		a.ask("validate_rm " + requestIn(a.t, answer.blocked))
		answer = a.ask(line)
	}
	if answer.blocked != "" {
		return result{t: w.t, stderr: answer.blocked, status: 77}
	}
	if answer.rewritten != nil {
		line = answer.rewritten.Command
	}
	return a.bash(line)
}

// TestALineLeavesWhatBashWould runs generated lines in bash and then under safesh.
// Status, output and files must be the same.
func TestALineLeavesWhatBashWould(t *testing.T) {
	for name, front := range map[string]struct {
		seed     uint64
		settings string
		run      func(*world, string) result
		// bare is for a user who is not root, and has no watch.
		bare bool
	}{
		"default":    {1, "", runWithReview, false},
		"bare":       {5, "", runWithReview, true},
		"recursive":  {2, `guard = "recursive"`, runWithReview, false},
		"hook":       {3, "", runThroughHook, false},
		"final":      {4, `guard = "final"`, (*world).sh, false},
		"bare final": {6, `guard = "final"`, (*world).sh, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.configure(front.settings)
			if front.bare {
				w = w.with("SAFESH_WATCH=off").unprivileged()
			}
			maker := lineMaker{rand.New(rand.NewPCG(front.seed, 0)), strings.HasSuffix(name, "final")}
			for range *outcomeLines {
				line := maker.line()
				resetTree(w)
				want, wantTree := w.exec("bash", "-c", line), w.tree()
				resetTree(w)
				got := front.run(w, line)
				if got.status != want.status || got.stdout != want.stdout || !maps.Equal(w.tree(), wantTree) {
					t.Errorf("%s\nsafesh: %s%q\nbash: %s%q", line, got, w.tree(), want, wantTree)
				}
			}
		})
	}
}
