package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"safesh/approval"
	"safesh/internal/env/session"
	"safesh/internal/report"
	"safesh/internal/tty"
)

func runReview(c command, args []string) int {
	operands, status, ok := c.parse(c.flags(), args, 0, 1)
	if !ok {
		return status
	}
	if evidence, inside := session.InsideAgent(); inside {
		fmt.Fprint(os.Stderr, report.ReviewRefused("this is a coding agent's shell: "+evidence))
		return approval.Deny.Status()
	}
	if !tty.Is(os.Stdin, os.Stdout) {
		fmt.Fprint(os.Stderr, report.ReviewRefused("this is not a terminal"))
		return approval.Deny.Status()
	}
	r := reviewer{gate: newGate()}
	if len(operands) == 1 {
		return r.open(approval.ID(operands[0]))
	}
	for {
		list := r.gate.Pending()
		fmt.Print(report.Waiting(list))
		if len(list) == 0 {
			return 0
		}
		// An agent that types into a guarded terminal must not be left at a prompt.
		if !slices.ContainsFunc(list, func(w approval.Waiting) bool { return !r.owns(w.Session) }) {
			fmt.Fprint(os.Stderr, report.ReviewRefused(ownRequest))
			return approval.Deny.Status()
		}
		answer, ok := tty.Ask(os.Stdout, report.ReviewPick)
		if n, err := strconv.Atoi(answer); err == nil && len(answer) < 8 && n >= 1 && n <= len(list) {
			answer = string(list[n-1].ID)
		}
		if !ok || answer == "q" {
			return 0
		}
		if answer != "" {
			r.open(approval.ID(answer))
		}
		fmt.Println()
	}
}

const ownRequest = "the request comes from this very session"

type reviewer struct{ gate *approval.Gate }

// owns reports whether a request was raised by the guarded shell that we run in.
func (r reviewer) owns(id session.ID) bool {
	return id == r.gate.Session && os.Getenv(session.Var) != ""
}

// open shows one request and takes the answer. It returns the exit status.
func (r reviewer) open(id approval.ID) int {
	for _, w := range r.gate.Pending() {
		if w.ID != id {
			continue
		}
		if r.owns(w.Session) {
			fmt.Fprint(os.Stderr, report.ReviewRefused(ownRequest))
			return approval.Deny.Status()
		}
		fmt.Print(report.AskedBy(w))
	}
	var summary approval.Summary
	tty.Watch(report.Progress, func(ctx context.Context, progress func(int64)) { summary = r.gate.Inspect(ctx, id, progress) })
	fmt.Print(personsSummary(summary))
	question := report.ReviewAnswer
	switch summary.State {
	case approval.StateUnknown, approval.StateExpired, approval.StateConsumed, approval.StateRejected, approval.StateCancelled:
		return 1
	case approval.StateNeedsPerson:
	default:
		question = report.ReviewReject
	}
	var err error
	approved := false
	switch answer, _ := tty.Ask(os.Stdout, question); strings.ToLower(answer) {
	case "y", "yes":
		approved = true
		err = r.gate.Approve(summary)
	case "n", "no":
		reason, _ := tty.Ask(os.Stdout, report.ReviewReason)
		err = r.gate.Reject(id, reason)
	default:
		return 0
	}
	if err != nil {
		fmt.Fprint(os.Stderr, report.Error(err))
		return 1
	}
	fmt.Print(report.Answered(id, approved))
	return 0
}
