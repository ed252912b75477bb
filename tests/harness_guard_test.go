package tests

import (
	"os"
	"os/exec"
	"time"

	"safesh/internal/env/state"
)

// An rmGuard calls safesh's rm directly, as a script's line would.
type rmGuard struct{ w *world }

func (w *world) guard() rmGuard { return rmGuard{w} }

func (g rmGuard) rm(args ...string) result {
	g.w.t.Helper()
	return g.w.finish(commandAsRm(inNewLine(g.w), g.link(), args...))
}

// link returns a link to the binary that is named rm.
func (g rmGuard) link() string {
	g.w.t.Helper()
	link := g.w.base + "/guard/rm"
	if !g.w.exists(link) {
		g.w.create(g.w.base + "/guard/")
		must(g.w.t, os.Symlink(safeshBin, link))
	}
	return link
}

// inNewLine returns the world as the children of a line that begins now see it.
func inNewLine(w *world) *world {
	return w.with(state.OriginVar + "=" + state.Origin{Began: time.Now(), Dir: w.dir}.String())
}

// commandAsRm prepares a program to be run under the name rm.
func commandAsRm(w *world, program string, args ...string) *exec.Cmd {
	cmd := w.command(program, args...)
	cmd.Args[0] = "rm"
	return cmd
}

// runScript runs a script that the line gate cannot see into.
func runScript(w *world, script string) result {
	w.t.Helper()
	w.write(w.base+"/script.sh", script)
	return w.sh("bash " + w.base + "/script.sh")
}
