package watch

import (
	"path/filepath"
	"strings"

	"safesh/internal/agents"
	"safesh/internal/places"
	"safesh/internal/session"
)

// lossesTold is how many of a run's losses are remembered.
const lossesTold = 5

// A run is that of one wrapped program.
type run struct {
	// program is its first process. If that is a shell, it is still no line.
	program int
	losses  []Loss
	count   int
}

func (r *run) add(loss Loss) {
	r.losses = append(r.losses[max(len(r.losses)+1-lossesTold, 0):], loss)
	r.count++
}

// wrap makes a seat that of a wrapped program. Its logs and caches go into a line
// apart, so that taking back one of its edits does not take those back under it.
func (w *Watch) wrap(s *seat, name string) {
	w.isChurn, s.role, s.name = w.baseStore().Churn(), Wrapped, name
	if s.run == nil {
		s.run = &run{}
	}
	churn := places.Begin("", name+" (its own files)", w.dirOf(s))
	s.churn = &seat{session: s.session, origin: churn, run: s.run, unattended: true, pid: s.pid, started: s.started}
}

// seatShell makes a line of each command that a wrapped program gives to a shell.
func (c *call) seatShell(path string) {
	pid, name := c.process.tid, filepath.Base(path)
	isAgent := agents.IsProgram(name)
	if !isAgent && !strings.HasSuffix(name, "sh") && c.home.run != nil {
		return
	}
	above := c.seatOf(c.process)
	if above.run == nil {
		return
	}
	if above.run.program == 0 {
		if above.run.program = pid; above.run == c.home.run {
			above.run.program = int(c.leader.Load())
		}
	}
	switch {
	case pid == above.run.program:
	case isAgent && above.endsAtExit: // a launcher has started it through a shell
		s := &seat{session: above.session, run: above.run}
		c.seatAt(pid, s)
		c.wrap(s, name)
	case above.role == Wrapped && c.config.Command != nil:
		c.seatCommand(path, above)
	}
}

func (c *call) seatCommand(path string, above *seat) {
	argv := c.process.texts(c.n.argument[1])
	if len(argv) == 0 {
		return
	}
	argv[0] = path
	getenv := session.Lookup(c.process.texts(c.n.argument[2]))
	if command, isLine := c.config.Command(argv, getenv); isLine {
		who := session.Within(session.ID(above.session), getenv, above.run.program)
		s := &seat{endsAtExit: true, session: string(who), run: above.run}
		c.seatAt(c.process.tid, s)
		c.begin(s, places.Begin("", command, c.dirOf(s)))
	}
}

// endRun finishes all the lines of a wrapped program.
func (w *Watch) endRun(r *run) (outcome Outcome) {
	for _, l := range w.lines {
		if l.seat != nil && l.seat.run == r {
			w.finishLater(l)
		}
	}
	outcome.Losses, outcome.LossCount = r.losses, r.count
	return outcome
}
