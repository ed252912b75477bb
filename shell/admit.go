package shell

import (
	"context"
	"fmt"
	"os"
	"strings"

	"safesh/approval"
	"safesh/internal/report"
	"safesh/internal/state"
	"safesh/internal/tty"
)

// An audience is whoever reads the gate's messages.
type audience interface {
	say(message string)
	// person returns nil if there is no terminal to ask at.
	person() person
}

// A person is someone at a terminal.
type person interface {
	// watch runs work, which counts entries as it goes, until it ends. Ctrl-C
	// cancels its context.
	watch(work func(ctx context.Context, progress func(entries int64)))
	// answer reads one line, which was typed after the question was shown.
	answer(question string) string
	colour() bool
}

// admit puts a line to the gate, and to the person if the gate says so. It
// prints what there is to say about the outcome.
func admit(gate *approval.Gate, decide func(approval.Line) approval.Decision, line approval.Line, to audience) approval.Decision {
	decision := decide(line)
	if decision.Verdict == approval.Review {
		noteAgent(gate, line.Dir)
	}
	if decision.Verdict == approval.Review && decision.Ask {
		if who := to.person(); who != nil {
			if !ask(gate, decision.ID, who, to) {
				return decision
			}
			decision = decide(line)
		}
	}
	if message := report.Decision(decision); message != "" {
		to.say(message)
	}
	return decision
}

// ask shows a request's summary, and reports whether the person approved it.
func ask(gate *approval.Gate, id approval.ID, who person, to audience) bool {
	var summary approval.Summary
	who.watch(func(ctx context.Context, progress func(int64)) { summary = gate.Inspect(ctx, id, progress) })
	to.say(report.Summary(summary, who.colour()))
	if !summary.Approvable() {
		return false
	}
	switch strings.ToLower(strings.TrimSpace(who.answer(report.Question))) {
	case "y", "yes":
		err := gate.Approve(summary)
		if err != nil {
			to.say(report.Error(err))
		}
		return err == nil
	}
	if err := gate.Reject(id, ""); err != nil {
		to.say(report.Error(err))
	}
	to.say(report.Declined)
	return false
}

// A clearance is what becomes of a command.
type clearance struct {
	// status is 0 if bash may have run, and otherwise the status of the refusal.
	status int
	run    string
	// expanded says that run has its aliases expanded already.
	expanded bool
	origin   state.Origin
	// prepare holds calls that bash is to make first.
	prepare []string
}

// clear decides what bash gets. A harmless command goes as it was typed, and bash
// expands its aliases itself. Any other goes as the gate rewrote it.
func (c command) clear(gate *approval.Gate, decide func(approval.Line) approval.Decision, line approval.Line, to audience) clearance {
	decision := admit(gate, decide, line, to)
	switch {
	case decision.Verdict != approval.Allow:
		return clearance{status: decision.Verdict.Status()}
	case decision.Run == c.seen:
		return clearance{run: c.typed, origin: origin(c.typed, line.Dir, decision)}
	case c.guessed:
		to.say(report.AliasesUnclear)
		return clearance{status: approval.Deny.Status()}
	}
	return clearance{run: decision.Run, expanded: true, origin: origin(c.typed, line.Dir, decision)}
}

// standardStreams is the audience of -c.
type standardStreams struct{}

func (standardStreams) say(message string) { fmt.Fprint(os.Stderr, message) }

func (s standardStreams) person() person {
	if tty.Is(os.Stdin, os.Stderr) {
		return s
	}
	return nil
}

func (standardStreams) colour() bool { return tty.WantsColour(os.Getenv("TERM")) }

func (standardStreams) watch(work func(context.Context, func(int64))) {
	tty.Watch(report.Progress, work)
}

func (standardStreams) answer(question string) string {
	line, _ := tty.Ask(os.Stderr, question)
	return line
}
