// Package judge puts a command to the gate as bash will see it, with its aliases
// expanded, and asks the person if the gate says so. Every front end goes through it.
package judge

import (
	"context"
	"strings"

	"safesh/approval"
	"safesh/intercept"
	"safesh/internal/env/places"
	"safesh/internal/env/presence"
	sessions "safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/report"
)

// An Audience is whoever reads the gate's messages.
type Audience interface {
	Say(message string)
	// Person returns nil if there is no terminal to ask at.
	Person() Person
}

// A Person is someone at a terminal.
type Person interface {
	// Watch runs work, which counts entries as it goes, until it ends. Ctrl-C
	// cancels its context.
	Watch(work func(ctx context.Context, progress func(entries int64)))
	// Answer reads one line, which was typed after the question was shown.
	Answer(question string) string
	Colour() bool
}

// Admit puts a line to the gate, and to the person if the gate says so. It
// prints what there is to say about the outcome.
func Admit(gate *approval.Gate, decide func(approval.Input) approval.Decision, line approval.Input, to Audience) approval.Decision {
	decision := decide(line)
	if decision.Verdict == approval.Review {
		noteAgent(gate, line.Dir)
	}
	if decision.Verdict == approval.Review && decision.Ask {
		if who := to.Person(); who != nil {
			if !Ask(gate, decision, who, to) {
				return decision
			}
			decision = decide(line)
		}
	}
	if message := report.Decision(decision); message != "" {
		to.Say(message)
	}
	return decision
}

// Ask shows the summary of a decision's request, and reports whether the person approved it.
func Ask(gate *approval.Gate, decision approval.Decision, who Person, to Audience) bool {
	id := decision.ID
	var summary approval.Summary
	who.Watch(func(ctx context.Context, progress func(int64)) { summary = gate.Inspect(ctx, id, progress) })
	to.Say(report.Summary(summary, who.Colour()))
	if !summary.Approvable() {
		return false
	}
	switch strings.ToLower(strings.TrimSpace(who.Answer(report.Question))) {
	case "y", "yes":
		err := gate.Approve(summary)
		if err != nil {
			to.Say(report.Error(err))
		}
		return err == nil
	}
	if err := gate.Reject(id, ""); err != nil {
		to.Say(report.Error(err))
	}
	to.Say(report.Declined(decision))
	return false
}

// A Clearance is what becomes of a command.
type Clearance struct {
	// Status is 0 if bash may have run, and otherwise the status of the refusal.
	Status int
	Run    string
	// Expanded says that Run has its aliases expanded already.
	Expanded bool
	Origin   state.Origin
	// Trace is the gate's.
	Trace *intercept.Trace
	// Prepare holds calls that bash is to make first.
	Prepare []string
}

// Clear decides what bash gets. A harmless command goes as it was typed, and bash
// expands its aliases itself. Any other goes as the gate rewrote it.
func (c Command) Clear(gate *approval.Gate, decide func(approval.Input) approval.Decision, line approval.Input, to Audience) Clearance {
	decision := Admit(gate, decide, line, to)
	switch {
	case decision.Verdict != approval.Allow:
		return Clearance{Status: decision.Verdict.Status()}
	case decision.Run == c.Seen:
		return Clearance{Run: c.Typed, Origin: Origin(c.Typed, line.Dir, decision), Trace: decision.Trace}
	case c.Guessed:
		to.Say(report.AliasesUnclear)
		return Clearance{Status: approval.Deny.Status()}
	}
	return Clearance{Run: decision.Run, Expanded: true, Origin: Origin(c.Typed, line.Dir, decision), Trace: decision.Trace}
}

// Origin describes a line that the gate has allowed, and that begins now. A reviewed
// line has its request's ID.
func Origin(typed, dir string, decision approval.Decision) state.Origin {
	id := decision.ID
	if len(decision.Grants) > 0 {
		id = decision.Grants[0].Request
	}
	o := places.Begin(string(id), typed, dir)
	o.Review = decision.Runtime
	return o
}

// noteAgent is called when a line has become a request, so that it dies with its agent.
func noteAgent(gate *approval.Gate, dir string) {
	if !sessions.UnderAgent() {
		return
	}
	if store, err := state.RequestDir(dir); err == nil {
		presence.NoteAgent(store, string(gate.Session))
	}
}
