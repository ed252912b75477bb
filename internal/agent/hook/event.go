// Package hook reads what a coding agent sends to its hook, and writes the
// answer in that agent's form. It decides nothing about a deletion, which is the
// gate's job, and it never gives an agent a permission that the agent would have
// asked its user for.
package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/approval"
	"safesh/internal/agent/agents"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
)

// maxEventSize leaves room for the longest line that the gate reads, in JSON.
const maxEventSize = 32 << 20

// An Event is something that an agent tells its hook.
type Event struct {
	// Agent sent it. Some agents run the hooks in another's settings, the Host's.
	Agent, Host *agents.Profile
	Moment      Moment
	Tool        string
	// IsCommand is set if the tool runs Command.
	IsCommand bool
	Command   string
	// Dir is where the tool works.
	Dir string

	name     string
	sent     message
	fileTool *agents.FileTool // nil for any other tool
	input    arguments
}

// A Moment says when an event was sent.
type Moment uint8

// The moments. An event of any other kind has the zero Moment.
const (
	AtPrompt Moment = iota + 1
	BeforeTool
	AfterTool
	AtStop
)

func momentOf(events agents.Events, name string) Moment {
	switch name {
	case events.Prompt:
		return AtPrompt
	case events.Before:
		return BeforeTool
	case events.After, events.Failure:
		return AfterTool
	case events.Stop:
		return AtStop
	}
	return 0
}

// A message has the fields of every agent's event.
type message struct {
	Event      string          `json:"hook_event_name"`
	Session    string          `json:"session_id"`
	Dir        string          `json:"cwd"`
	Tool       string          `json:"tool_name"`
	Input      json.RawMessage `json:"tool_input"`
	Prompt     json.RawMessage `json:"prompt"`
	Use        string          `json:"tool_use_id"`
	Remote     bool            `json:"tool_target_is_remote"` // Codex
	CamelEvent string          `json:"hookEventName"`         // VS Code
	CamelID    string          `json:"sessionId"`
	CursorID   string          `json:"conversation_id"` // Cursor
	Roots      []string        `json:"workspace_roots"`
	WorkDir    string          `json:"working_directory"`
	BareLine   string          `json:"command"`
}

// arguments are a tool's. All but the command go back unread.
type arguments map[string]json.RawMessage

// text returns an argument that is text. It is "" if it is absent or null.
func (a arguments) text(name string) (value string, err error) {
	if raw, given := a[name]; given && json.Unmarshal(raw, &value) != nil {
		return "", fmt.Errorf("tool_input.%s is not text", name)
	}
	return value, nil
}

// Read reads an event for the hook in host's settings.
func Read(host *agents.Profile, r io.Reader) (*Event, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxEventSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxEventSize {
		return nil, fmt.Errorf("the event is larger than %d MiB", maxEventSize>>20)
	}
	e := &Event{Host: host}
	err = json.Unmarshal(data, &e.sent)
	if err != nil && !e.isOtherKind(err) {
		return nil, fmt.Errorf("standard input is not a hook's event in JSON: %w", err)
	}
	e.Tool = e.sent.Tool
	e.name = cmp.Or(e.sent.Event, e.sent.CamelEvent, host.Hook.Events.Before)
	e.Agent = sender(host, e.name, e.Tool)
	e.Moment = momentOf(e.Agent.Hook.Events, e.name)
	switch {
	case e.Moment == 0 && e.sent.BareLine != "" && strings.HasPrefix(e.name, "before"):
		return nil, fmt.Errorf("the event %s has a command, but this hook is for preToolUse", e.name)
	case e.Moment != BeforeTool && e.Moment != AfterTool:
		return e, nil
	case e.Tool == "":
		return nil, errors.New("the event has no tool_name")
	}
	return e, e.readTool()
}

// isOtherKind reports whether the only fault in an event is a field of another type,
// and what could be read shows that it announces no command.
func (e *Event) isOtherKind(fault error) bool {
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](fault)
	name := cmp.Or(e.sent.Event, e.sent.CamelEvent)
	if !mistyped || name == "" {
		return false
	}
	h := sender(e.Host, name, e.sent.Tool).Hook
	return name != h.Events.Before || !slices.Contains(slices.Concat(h.Tools, h.Optional), e.sent.Tool)
}

// sender returns the agent that has such an event and such a tool, or at least the event.
// It is the host unless a guest fits better.
func sender(host *agents.Profile, event, tool string) *agents.Profile {
	var likely *agents.Profile
	for _, a := range append([]*agents.Profile{host}, agents.All()...) {
		runsThisHook := a == host || a.Hook.Guest
		if !runsThisHook || momentOf(a.Hook.Events, event) == 0 {
			continue
		}
		if slices.Contains(a.Hook.Tools, tool) || fileToolOf(a.Hook, tool) != nil {
			return a
		}
		likely = cmp.Or(likely, a)
	}
	return cmp.Or(likely, host)
}

func fileToolOf(h agents.Hook, name string) *agents.FileTool {
	for i, tool := range h.FileTools {
		if tool.Name == name {
			return &h.FileTools[i]
		}
	}
	return nil
}

func (e *Event) readTool() error {
	_ = json.Unmarshal(e.sent.Input, &e.input) // a patch may stand in their place
	h := e.Agent.Hook
	e.fileTool = fileToolOf(h, e.Tool)
	hasOptionalCommand := slices.Contains(h.Optional, e.Tool) && e.input["command"] != nil
	e.IsCommand = hasOptionalCommand || slices.Contains(h.Tools, e.Tool)
	if !e.IsCommand {
		return nil
	}
	var command *string
	if json.Unmarshal(e.input["command"], &command) != nil || command == nil {
		return errors.New("the event has no text in tool_input.command")
	}
	e.Command = *command
	if e.conversation() == "" && !e.Agent.Hook.Sparse {
		return errors.New("the event has no session_id")
	}
	return e.locate()
}

// locate sets Dir.
func (e *Event) locate() error {
	dir := cmp.Or(e.sent.WorkDir, e.sent.Dir)
	if dir == "" && e.Agent.Hook.Sparse {
		dir = cmp.Or(append(e.sent.Roots, state.WorkDir())...)
	}
	if !filepath.IsAbs(dir) {
		return errors.New("the event has no absolute path in cwd")
	}
	e.Dir = filepath.Clean(dir)
	for _, field := range e.Agent.Hook.DirFields {
		moved, err := e.input.text(field)
		if err != nil {
			return err
		}
		if moved != "" {
			e.Dir = within(e.Dir, moved)
			break
		}
	}
	return nil
}

// within resolves a path as the agents do: by its text.
func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (e *Event) conversation() string { return cmp.Or(e.sent.CursorID, e.sent.Session, e.sent.CamelID) }

// Session returns the conversation that the event is part of.
func (e *Event) Session() session.ID {
	return session.OfHook(e.Dir, e.Agent.Name, e.conversation())
}

// Line returns the command for the gate.
func (e *Event) Line() approval.Input {
	// Where the agent's shell has been before is not known here.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "OLDPWD=") || strings.HasPrefix(entry, "PWD=")
	})
	return approval.Input{Text: e.Command, Dir: e.Dir, Env: append(env, "PWD="+e.Dir)}
}
