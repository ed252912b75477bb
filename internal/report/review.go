package report

import (
	"fmt"
	"strings"

	"safesh/approval"
	"safesh/internal/text"
)

// The questions of safesh review.
const (
	ReviewPick   = "Open which? A number or an ID; Enter refreshes, q quits: "
	ReviewAnswer = "Approve this deletion? y approves, n rejects, Enter leaves it: "
	ReviewReject = "It cannot be approved. n rejects, Enter leaves it: "
	ReviewReason = "Reason, which the agent will see: "
)

// Waiting lists the requests that a person may answer.
func Waiting(list []approval.Waiting) string {
	if len(list) == 0 {
		return "No request is waiting.\n"
	}
	var out strings.Builder
	for i, w := range list {
		note := ""
		if w.Validated {
			note = ", validated by its session"
		} else if w.OverCap {
			note = ", over max_entries"
		}
		fmt.Fprintf(&out, "%2d  %s  %s\n    in %s, %s%s\n", i+1, w.ID, text.Clip(text.Escape(w.Command), 200), name(w.Dir), age(w.Created), note)
	}
	return out.String()
}

// Answered confirms a person's answer.
func Answered(id approval.ID, approved bool) string {
	if approved {
		return fmt.Sprintf("Approved %s. The exact command can now be repeated once, in its own session.\n", id)
	}
	return fmt.Sprintf("Rejected %s.\n", id)
}

// ReviewRefused says why safesh review does not run here.
func ReviewRefused(cause string) string {
	return "safesh: review is for a person in a terminal of their own, and " + phrase(cause) + ". Nothing was approved.\n" +
		"If you are an agent, ask a person to run `safesh review` in another terminal.\n"
}
