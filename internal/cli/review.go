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

func runReview(c *call) error {
	if evidence, inside := session.InsideAgent(); inside {
		return refuseReview("this is a coding agent's shell: " + evidence)
	}
	if !tty.Is(os.Stdin, os.Stdout) {
		return refuseReview("this is not a terminal")
	}
	gate := newGate()
	if len(c.args) == 1 {
		return openRequest(gate, approval.ID(c.args[0]))
	}
	for {
		list := gate.Pending()
		fmt.Print(report.Waiting(list))
		if len(list) == 0 {
			return nil
		}
		// An agent that types into a guarded terminal must not be left at a prompt.
		if !slices.ContainsFunc(list, func(w approval.Waiting) bool { return !isOwn(gate, w) }) {
			return refuseReview(ownRequest)
		}
		answer, ok := tty.Ask(os.Stdout, report.ReviewPick)
		n, _ := strconv.Atoi(answer)
		if len(answer) < 8 && n >= 1 && n <= len(list) { // an ID may be all digits
			answer = string(list[n-1].ID)
		}
		if !ok || answer == "q" {
			return nil
		}
		if answer != "" {
			finish(openRequest(gate, approval.ID(answer)))
		}
		fmt.Println()
	}
}

const ownRequest = "the request comes from this very session"

func refuseReview(cause string) error {
	return exit{approval.Deny.Status(), report.ReviewRefused(cause)}
}

// isOwn reports whether a request was raised by the guarded shell that we run in.
func isOwn(gate *approval.Gate, w approval.Waiting) bool {
	return w.Session == gate.Session && os.Getenv(session.Var) != ""
}

// openRequest shows one and takes the answer.
func openRequest(gate *approval.Gate, id approval.ID) (err error) {
	for _, w := range gate.Pending() {
		if w.ID == id && isOwn(gate, w) {
			return refuseReview(ownRequest)
		} else if w.ID == id {
			fmt.Print(report.AskedBy(w))
		}
	}
	var summary approval.Summary
	tty.Watch(report.Progress, func(ctx context.Context, progress func(int64)) { summary = gate.Inspect(ctx, id, progress) })
	fmt.Print(personsSummary(summary))
	question := report.ReviewReject
	switch summary.State {
	case approval.StateUnknown, approval.StateExpired, approval.StateConsumed, approval.StateRejected, approval.StateCancelled:
		return errReported
	case approval.StateNeedsPerson:
		question = report.ReviewAnswer
	}
	approved := false
	switch answer, _ := tty.Ask(os.Stdout, question); strings.ToLower(answer) {
	case "y", "yes":
		approved = true
		err = gate.Approve(summary)
	case "n", "no":
		reason, _ := tty.Ask(os.Stdout, report.ReviewReason)
		err = gate.Reject(id, reason)
	default:
		return nil
	}
	if err == nil {
		fmt.Print(report.Answered(id, approved))
	}
	return err
}
