package agent

import (
	"io"

	"safesh/approval"
	"safesh/internal/hook"
)

// An Event is a command that an agent is about to run.
type Event struct {
	Line    approval.Line
	Session approval.Session

	event *hook.Event
}

// PlaceRequests has this process store requests where the agent's sandbox will
// let the rm guard read an approval. The hook itself runs outside that sandbox.
func (a *Agent) PlaceRequests() { hook.PlaceRequests(a.profile) }

// ReadEvent reads what the agent sends to its hook. It returns nil for anything
// but a command.
func (a *Agent) ReadEvent(r io.Reader) (*Event, error) {
	event, err := hook.Read(a.profile, r)
	if err != nil || !event.IsCommand {
		return nil, err
	}
	return &Event{Line: event.Line(), Session: event.Session(), event: event}, nil
}

// Block returns the answer that stops the command and shows reason to the model.
func (e *Event) Block(reason string) ([]byte, error) { return e.event.Block(reason) }

// Rewrite returns the answer that has the agent run the gate's text in place of
// the model's, subject to the permission rules for both.
func (e *Event) Rewrite(run, note string) ([]byte, error) { return e.event.Rewrite(run, note) }
