package tests

import (
	"bufio"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestPromptTellsOnceOfAWaitingRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o", "big/a", "big/b", "big/c", "odd\x1b[2J/a")
	w.configure("max_entries = 2")
	agent := w.with("CLAUDE_CODE_SESSION_ID=one")
	y := w.prompt(safeshBin, "")
	notices := func() int {
		y.enter("true")
		return strings.Count(y.raw(), "is waiting for you")
	}
	agent.stop("rm -rf build")
	id := agent.stop("rm -rf big")
	if notices() != 0 {
		t.Fatalf("the agent can validate these itself:\n%s", y.screen())
	}
	agent.safesh("validate", id).wantStatus(1).wantStderr("too_many_entries")
	y.expect("true", "is waiting for you to approve `rm -rf big`. Next: safesh review "+id+"\n")
	agent.stop("rm -rf big")
	if notices() != 1 || !strings.Contains(y.raw(), "safesh: claude (") {
		t.Fatalf("want one notice that names the agent:\n%s", y.screen())
	}

	w.configure(`approve = "person"`)
	agent.sh("rm -rf 'odd\x1b[2J'").wantStatus(75)
	y.enter("rm -rf big")
	if notices() != 3 || strings.Contains(y.raw(), "\x1b[2J") {
		t.Errorf("want the agent's two other requests, escaped, and not the prompt's own:\n%q", y.raw())
	}
}

func TestRequestsDieWithTheirAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o", "dist/a")
	w.configure(`approve = "person"`)
	// Like an agent, awk sets the sign only for what it starts. It lasts until its input ends.
	ask := func(conversation, line string) (id string, end func()) {
		program := `BEGIN { system("CODEX_THREAD_ID=` + conversation + ` ` + safeshBin + ` -c '` + line + `' 2>&1; echo over"); getline }`
		cmd := w.command(need(t, "awk"), program)
		input, err := cmd.StdinPipe()
		must(t, err)
		output, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		var said string
		for lines := bufio.NewScanner(output); lines.Scan() && lines.Text() != "over"; {
			said += lines.Text() + "\n"
		}
		return regexp.MustCompile(`\b[0-9a-f]{8}\b`).FindString(said), func() { must(t, errors.Join(input.Close(), cmd.Wait())) }
	}
	living, endLiving := ask("one", "rm -rf build")
	defer endLiving()
	dead, endDead := ask("two", "rm -rf dist")
	endDead()
	shown := func() string {
		y := w.prompt(safeshBin, "")
		y.enter("true")
		d := startDialogue(asPerson(w), "review")
		defer d.status()
		y.lastScreen()
		return y.raw() + d.reply("q quits: ", "q\r")
	}
	got := shown()
	if wantIn(t, got, "Next: safesh review "+living, " 1  "+living); strings.Contains(got, dead) {
		t.Errorf("the agent of %s has ended:\n%s", dead, got)
	}

	// The conversation is taken up again by another process.
	again, endAgain := ask("two", "rm -rf dist")
	defer endAgain()
	wantIn(t, shown(), "Next: safesh review "+again)
}

func TestReviewSaysWhoAskedAndLeavesOutTheDead(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o", "gone/a", "place/out/a", "typed/a")
	agent := w.with("CODEX_THREAD_ID=one")
	live := agent.stop("rm -rf build")
	targetGone, dirGone := agent.stop("rm -rf gone"), agent.in("place").stop("rm -rf ../build")
	y := w.prompt(safeshBin, "")
	typed := requestIn(t, y.enter("rm -rf typed"))
	list := func() string {
		d := startDialogue(asPerson(w), "review")
		defer d.status()
		return d.reply("q quits: ", "q\r")
	}
	wantIn(t, list(), live, targetGone, dirGone, typed, "from codex (", "from a safesh prompt (")

	must(t, os.RemoveAll(w.path("gone")))
	must(t, os.RemoveAll(w.path("place")))
	y.lastScreen()
	if got := list(); !strings.Contains(got, " 1  "+live) || strings.Contains(got, " 2  ") {
		t.Errorf("want only %s:\n%s", live, got)
	}
	d := startDialogue(asPerson(w), "review", live)
	wantIn(t, d.reply("leaves it: ", "\r"), "Asked by codex (")
	d.status()
}
