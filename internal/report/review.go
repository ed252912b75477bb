package report

import (
	"fmt"
	"strings"

	"safesh/approval"
	"safesh/internal/env/session"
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
		fmt.Fprintf(&out, "%2d  %s  %s\n", i+1, w.ID, clip(w.Command, 200))
		fmt.Fprintf(&out, "    from %s in %s, %s%s\n", asker(w.Session), name(w.Dir), age(w.Created), note)
	}
	return out.String()
}

// AskedBy goes before the summary of a request that a person has opened.
func AskedBy(w approval.Waiting) string {
	return fmt.Sprintf("Asked by %s, %s.\n", asker(w.Session), age(w.Created))
}

// WaitsForYou tells the person at a prompt of a request.
func WaitsForYou(w approval.Waiting) string {
	return fmt.Sprintf("safesh: %s is waiting for you to approve `%s`. Next: safesh review %s\n",
		asker(w.Session), clip(w.Command, 60), w.ID)
}

// asker names a session, with enough of its ID to tell two of a kind apart.
func asker(session session.ID) string {
	id := string(session)
	var kind string
	switch agent := session.Agent(); {
	case agent != nil:
		kind = agent.Name
	case strings.HasPrefix(id, "shell-"):
		kind = "a safesh prompt"
	case strings.HasPrefix(id, "caller:"):
		kind = "a program"
	default:
		return "session " + name(id)
	}
	return fmt.Sprintf("%s (%s)", kind, text.Escape(id[max(len(id)-4, 0):]))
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
