package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"safesh/approval"
	"safesh/internal/agent/agents"
	"safesh/internal/agent/doctor"
	"safesh/internal/agent/envelope"
	"safesh/internal/agent/hook"
	"safesh/internal/report"
	"safesh/internal/run"
	"safesh/internal/text"
)

// statusBlock is the one failure after which an agent does not run the command.
// A panic and a wrong command line end with it too.
const statusBlock = 2

func runHook(c *call) error {
	host := agents.Named(c.args[0])
	switch {
	case host != nil && c.checkpoint:
		runQuietHook(host, recordEvent)
	case host == nil || !host.CanHook():
		return c.misuse("there is no hook for " + text.Show(c.args[0]))
	case c.files: // what earlier releases have set up for file tools
		runQuietHook(host, func(event *hook.Event) error { return passTool(event, true) })
	default:
		if err := runCommandHook(host, c.step); err != nil {
			return block(err)
		}
	}
	return nil
}

func block(cause error) error { return exit{statusBlock, report.HookFailed(cause)} }

// runCommandHook is the gate. beginsStep is set if a hook follows the command, to end its step.
func runCommandHook(host *agents.Profile, beginsStep bool) error {
	timer := time.AfterFunc(hook.Limit(host), func() { os.Exit(finish(block(errors.New("there was no verdict in time")))) })
	event, err := hook.Read(host, os.Stdin)
	if err != nil {
		return err
	}
	if !event.IsCommand || event.Moment != hook.BeforeTool {
		timer.Stop()
		complain(passTool(event, !beginsStep))
		return nil
	}
	timer.Reset(hook.Limit(event.Agent))
	answer, err := answerEvent(event, beginsStep)
	if err != nil {
		return err
	}
	return sendAnswer(answer)
}

func sendAnswer(answer []byte) error {
	if answer == nil {
		return nil
	}
	_, err := os.Stdout.Write(append(answer, '\n'))
	return err
}

func answerEvent(event *hook.Event, beginsStep bool) ([]byte, error) {
	if event.ShellDecides() {
		return event.Pass(), nil
	}
	hook.PlaceRequests(event.Agent)
	gate, line := gateFor(event.Session()), event.Line()
	// Another of safesh's hooks may have rewritten it already.
	line.Text = envelope.StripEchoes(line.Text)
	for _, call := range envelope.OwnCalls(line.Text) {
		switch call.Args[0] {
		case "validate":
			return event.Block(report.HookAnswer(validateForHook(gate, call.Args[1:], event), call.Alone))
		case "undo", "list", "show", "diff":
			attempt(hook.Limit(event.Agent)/4, event.CatchUp)
		case "doctor":
			d := doctor.Hook(gate, line)
			return event.Block(report.HookAnswer(report.Diagnosis(d, run.UnderWrap()), call.Alone))
		}
	}
	admit := func() ([]byte, error) { return admitForHook(gate, line, event, beginsStep) }
	if event.Shared() && len(gate.Check(line).Roots) > 0 {
		return event.Once(admit)
	}
	return admit()
}

func admitForHook(gate *approval.Gate, line approval.Input, event *hook.Event, beginsStep bool) ([]byte, error) {
	d := gate.Admit(line)
	switch {
	case d.Verdict != approval.Allow:
		caveat := report.HookLate(d.Late, event.Agent)
		d.Late = 0 // the gate's own note takes the rm guard, and so the rewrite
		return event.Block(report.Decision(d) + caveat)
	case d.Runtime:
		return event.Block(report.HookNeedsLiterals)
	}
	if beginsStep {
		// The verdict is in, so nothing that happens here may block the command.
		attempt(hook.Limit(event.Agent)/2, func() { event.BeginCommand(d) })
	}
	switch {
	case d.Fault != nil:
		return event.Note(report.Decision(d))
	case d.Run == line.Text:
		return event.Pass(), nil
	}
	note := report.Decision(d)
	if id, roots := hook.Promised(d.Grants); len(roots) > 0 && !event.ShellKeeps() {
		kept, err := event.KeepTrees(id, roots)
		switch {
		case err != nil:
			return event.Block(report.Stopped(err, true, ""))
		case kept:
			note += report.HookKept(id)
		default:
			note += report.HookNotKept(event.Agent)
		}
	}
	return event.Rewrite(d.Run, note)
}

func validateForHook(gate *approval.Gate, args []string, event *hook.Event) string {
	ids := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--json" || arg == "--" })
	if len(ids) > 1 {
		return report.Error(errors.New("usage: validate_rm [--json] [ID]"))
	}
	ctx, cancel := context.WithTimeout(context.Background(), hook.Limit(event.Agent)-5*time.Second)
	defer cancel()
	summary := gate.Validate(ctx, approval.ID(strings.Join(ids, "")), event.Dir, nil)
	caveat := limitToHook(&summary, event.Agent)
	if slices.Contains(args, "--json") {
		return report.SummaryJSON(summary)
	}
	return report.Summary(summary, false) + caveat
}

// limitToHook leaves in a summary only the promises that hold if the agent drops
// the rewrite, and returns a note on the rest.
func limitToHook(summary *approval.Summary, a *agents.Profile) (caveat string) {
	if summary.Undoable() {
		summary.NoUndo = run.CanExpect(summary.Roots)
	}
	late := summary.Late
	summary.Late = 0
	if late == 0 && summary.Undoable() && hook.ActsBeforeDeleting(summary.Command) {
		late = approval.LateKept
	}
	return report.HookLate(late, a)
}

// personsSummary is a summary as safesh review shows it, for a hook's request too.
func personsSummary(summary approval.Summary) string {
	caveat := ""
	if a := summary.HookOf.Agent(); a != nil {
		caveat = limitToHook(&summary, a)
	}
	return report.Summary(summary, useColour()) + caveat
}
