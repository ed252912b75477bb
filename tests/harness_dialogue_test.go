package tests

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A dialogue is a safesh command on a pty, read up to one text at a time.
type dialogue struct {
	t      testing.TB
	cmd    *exec.Cmd
	pty    *os.File
	output chan string
	unread string
}

func startDialogue(w *world, args ...string) *dialogue {
	w.t.Helper()
	d := &dialogue{t: w.t, cmd: w.command(safeshBin, args...), output: make(chan string, 1000)}
	var err error
	d.pty, err = pty.StartWithSize(d.cmd, &pty.Winsize{Rows: 50, Cols: 200})
	must(w.t, err)
	w.t.Cleanup(func() { d.pty.Close() })
	go func() {
		defer close(d.output)
		readTerminal(d.pty, func(printed []byte) { d.output <- string(printed) })
	}()
	return d
}

// until returns the output up to and including want.
func (d *dialogue) until(want string) string {
	d.t.Helper()
	for !strings.Contains(d.unread, want) {
		select {
		case more, open := <-d.output:
			if d.unread += more; !open {
				d.t.Fatalf("ended without %q:\n%s", want, d.unread)
			}
		case <-time.After(time.Minute):
			d.t.Fatalf("no %q in:\n%s", want, d.unread)
		}
	}
	before, after, _ := strings.Cut(d.unread, want)
	d.unread = after
	return before + want
}

// reply waits for a text, types keys, and returns what came before.
func (d *dialogue) reply(want, keys string) string {
	d.t.Helper()
	seen := d.until(want)
	_, err := d.pty.WriteString(keys)
	must(d.t, err)
	return seen
}

func (d *dialogue) status() int {
	_ = d.cmd.Wait()
	return d.cmd.ProcessState.ExitCode()
}

// asPerson is the world in another terminal. safesh review refuses to run below
// a coding agent, so one that runs these tests cannot run that part.
func asPerson(w *world) *world {
	w.t.Helper()
	person := w.with("SAFESH_SESSION=person")
	if r := person.safesh("review"); strings.Contains(r.stderr, "coding agent") {
		unavailable(w.t, r.stderr)
	}
	return person
}
