package run

import (
	"fmt"
	"os"
	"syscall"

	"safesh/internal/parent"
)

// NeedsParent reports whether there is a reason for safesh to stay for the end of a line.
func (r *Runner) NeedsParent() bool { return r.config.Line.Settings.Keep != 0 }

// Run has start fork the line's bash, and stands in for that until it has ended. It
// returns the status to exit with, unless a signal has ended the line and so safesh.
func (r *Runner) Run(line *Reading, start func(standIns []StandIn) (pid int, err error)) (status int, err error) {
	origin := r.config.Line.Origin
	if !line.isScript {
		parent.HideOperands()
	}
	standIns := r.Begin(origin, line)
	options := parent.Options{SignalsAtOnce: line.signalsAtOnce(), Leads: line.LeadsGroup()}
	ended, err := r.supervise(options, func() (int, error) { return start(standIns) }, func(error) {})
	if err != nil {
		r.End(origin, line.Command)
		return 0, err
	}
	if ended.Signaled() && r.isBeginning.Load() { // it has done nothing, and the next line carries the checkpoint on
		return parent.EndAs(ended), nil
	}
	fmt.Fprint(os.Stderr, r.End(origin, line.Command))
	r.Close()
	return parent.EndAs(ended), nil
}

func (r *Runner) supervise(options parent.Options, fork func() (int, error), otherwise func(error)) (syscall.WaitStatus, error) {
	p := parent.New(options)
	pid, err := r.Start(fork, otherwise)
	if err != nil {
		return 0, err
	}
	p.OnChild = r.Reap
	return p.Wait(pid), nil
}
