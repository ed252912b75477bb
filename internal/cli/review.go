package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"safesh/approval"
	"safesh/internal/report"
)

func init() {
	commands = append(commands, command{"review", "[ID]", "As a person in another terminal, approve or reject pending requests.", runReview})
}

func runReview(c command, args []string) int {
	operands, status, ok := c.parse(c.flags(), args, 0, 1)
	if !ok {
		return status
	}
	if evidence, inside := approval.InsideAgent(); inside {
		fmt.Fprint(os.Stderr, report.ReviewRefused("this is a coding agent's shell: "+evidence))
		return approval.Deny.Status()
	}
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		fmt.Fprint(os.Stderr, report.ReviewRefused("this is not a terminal"))
		return approval.Deny.Status()
	}
	r := reviewer{gate: newGate(), input: bufio.NewReader(os.Stdin)}
	if len(operands) == 1 {
		return r.open(approval.ID(operands[0]))
	}
	for {
		list := r.gate.Pending()
		if fmt.Print(report.Waiting(list)); len(list) == 0 {
			return 0
		}
		// An agent that types into a guarded terminal must not be left at a prompt.
		if !slices.ContainsFunc(list, func(w approval.Waiting) bool { return !r.owns(w.Session) }) {
			fmt.Fprint(os.Stderr, report.ReviewRefused(ownRequest))
			return approval.Deny.Status()
		}
		answer, ok := r.ask(report.ReviewPick)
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

type reviewer struct {
	gate  *approval.Gate
	input *bufio.Reader
}

// owns reports whether a request was raised by the guarded shell that we run in.
func (r reviewer) owns(session approval.Session) bool {
	return session == r.gate.Session && os.Getenv(approval.SessionVar) != ""
}

// open shows one request and takes the answer. It returns the exit status.
func (r reviewer) open(id approval.ID) int {
	if slices.ContainsFunc(r.gate.Pending(), func(w approval.Waiting) bool { return w.ID == id && r.owns(w.Session) }) {
		fmt.Fprint(os.Stderr, report.ReviewRefused(ownRequest))
		return approval.Deny.Status()
	}
	summary := walking(func(ctx context.Context, progress func(int64)) approval.Summary {
		return r.gate.Inspect(ctx, id, progress)
	})
	fmt.Print(report.Summary(summary, useColour()))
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
	switch answer, _ := r.ask(question); strings.ToLower(answer) {
	case "y", "yes":
		approved, err = true, r.gate.Approve(summary)
	case "n", "no":
		reason, _ := r.ask(report.ReviewReason)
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

// ask reads one line. Keys that were typed before the question do not count.
func (r reviewer) ask(question string) (answer string, ok bool) {
	r.input.Reset(os.Stdin)
	discardInput(os.Stdin)
	fmt.Print(question)
	line, err := r.input.ReadString('\n')
	if err != nil {
		fmt.Println()
		return "", false
	}
	return strings.TrimSpace(line), true
}
