package run

import (
	"fmt"
	"os"
	"syscall"

	"safesh/internal/parent"
)

// NeedsParent reports whether there is a reason for safesh to stay for the end of a line.
func (c *Runner) NeedsParent() bool { return c.config.Line.Settings.Keep != 0 }

// Run has start fork the line's bash, and stands in for that until it has ended. It
// returns the status to exit with, unless a signal has ended the line and so safesh.
func (c *Runner) Run(line *Reading, start func(standIns []StandIn) (pid int, err error)) (status int, err error) {
	origin := c.config.Line.Origin
	standIns := c.Begin(origin, line)
	options := parent.Options{SignalsAtOnce: line.signalsAtOnce(), Leads: line.LeadsGroup()}
	ended, err := c.supervise(options, func() (int, error) { return start(standIns) }, func(error) {})
	if err != nil {
		c.End(origin, line.Command)
		return 0, err
	}
	fmt.Fprint(os.Stderr, c.End(origin, line.Command))
	c.Close()
	return parent.EndAs(ended), nil
}

func (c *Runner) supervise(options parent.Options, fork func() (int, error), otherwise func(error)) (syscall.WaitStatus, error) {
	p := parent.New(options)
	pid, err := c.Start(fork, otherwise)
	if err != nil {
		return 0, err
	}
	p.OnChild = c.Reap
	return p.Wait(pid), nil
}
