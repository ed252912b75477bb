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

// Admit puts a line to the gate, and to the person if the gate says so. It
// prints what there is to say about the outcome.
func Admit(gate *approval.Gate, decide func(approval.Input) approval.Decision, line approval.Input, user User) approval.Decision {
	decision := decide(line)
	if decision.Verdict == approval.Review {
		noteAgent(gate, line.Dir)
	}
	if decision.Verdict == approval.Review && decision.Ask && user.AtTerminal() {
		if !Ask(gate, decision, user) {
			return decision
		}
		decision = decide(line)
	}
	user.Say(report.Decision(decision))
	return decision
}

// Ask shows the summary of a decision's request, and reports whether the person approved it.
func Ask(gate *approval.Gate, decision approval.Decision, user User) bool {
	id := decision.ID
	var summary approval.Summary
	user.Watch(func(ctx context.Context, progress func(int64)) { summary = gate.Inspect(ctx, id, progress) })
	user.Say(report.Summary(summary, user.Colour()))
	if !summary.Approvable() {
		return false
	}
	switch strings.ToLower(strings.TrimSpace(user.Answer(report.Question))) {
	case "y", "yes":
		err := gate.Approve(summary)
		if err != nil {
			user.Say(report.Error(err))
		}
		return err == nil
	}
	if err := gate.Reject(id, ""); err != nil {
		user.Say(report.Error(err))
	}
	user.Say(report.Declined(decision))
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
}

// Clear decides what bash gets. A harmless command goes as it was typed, and bash
// expands its aliases itself. Any other goes as the gate rewrote it.
func (c Command) Clear(gate *approval.Gate, decide func(approval.Input) approval.Decision, line approval.Input, user User) Clearance {
	decision := Admit(gate, decide, line, user)
	switch {
	case decision.Verdict != approval.Allow:
		return Clearance{Status: decision.Verdict.Status()}
	case decision.Run == c.Seen:
		return Clearance{Run: c.Typed, Origin: Origin(c.Typed, line.Dir, decision), Trace: decision.Trace}
	case c.Guessed:
		user.Say(report.AliasesUnclear)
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
