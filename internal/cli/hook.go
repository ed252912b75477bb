package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"safesh/agent"
	"safesh/approval"
	"safesh/intercept"
	"safesh/internal/report"
	"safesh/internal/text"
	"safesh/undo"
)

const (
	// statusBlock is the one failure after which an agent does not run the
	// command. A panic and a wrong command line end with it too.
	statusBlock = 2
	// hookLimit is short of the minute after which Gemini CLI gives up on a hook
	// and runs the command.
	hookLimit = 50 * time.Second
)

func runHook(c command, args []string) int {
	operands, status, ok := c.parse(c.flags(), args, 1, 1)
	if !ok {
		return status
	}
	a := agent.Named(operands[0])
	if a == nil || !a.HasHook() {
		return c.misuse("there is no hook for " + text.Show(operands[0]))
	}
	fail := func(err error) int {
		fmt.Fprint(os.Stderr, report.HookFailed(err))
		return statusBlock
	}
	time.AfterFunc(hookLimit, func() { os.Exit(fail(fmt.Errorf("there was no verdict within %v", hookLimit))) })

	a.PlaceRequests()
	event, err := a.ReadEvent(os.Stdin)
	var answer []byte
	if event != nil {
		answer, err = answerEvent(a, event)
	}
	if answer != nil {
		_, err = os.Stdout.Write(append(answer, '\n'))
	}
	if err != nil {
		return fail(err)
	}
	return 0
}

// answerEvent returns nil for a command that safesh has nothing to say about.
func answerEvent(a *agent.Agent, event *agent.Event) ([]byte, error) {
	gate := newGate()
	gate.Session, gate.Recursive = event.Session, event.Session.Under("codex")
	for _, call := range intercept.OwnCalls(event.Line.Text) {
		switch call.Args[0] {
		case "validate":
			return event.Block(report.HookAnswer(validateForHook(gate, call.Args[1:], event.Line.Dir), call.Alone))
		case "doctor":
			return event.Block(report.HookAnswer(report.Diagnosis(a.DiagnoseHook(gate, undo.Keeper{}, event)), call.Alone))
		}
	}
	switch d := gate.Admit(event.Line); {
	case d.Verdict != approval.Allow:
		return event.Block(report.Decision(d))
	case d.Runtime:
		return event.Block(report.HookNeedsLiterals())
	case d.Run != event.Line.Text:
		return event.Rewrite(d.Run, report.Decision(d))
	}
	return nil, nil
}

func validateForHook(gate *approval.Gate, args []string, dir string) string {
	ids := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--json" || arg == "--" })
	if len(ids) != 1 {
		return report.Error(errors.New("usage: validate_rm [--json] ID"))
	}
	ctx, cancel := context.WithTimeout(context.Background(), hookLimit-5*time.Second)
	defer cancel()
	summary := gate.Validate(ctx, approval.ID(ids[0]), dir, nil)
	if slices.Contains(args, "--json") {
		return report.SummaryJSON(summary)
	}
	return report.Summary(summary, false)
}
