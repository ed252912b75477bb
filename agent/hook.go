package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"safesh/approval"
	"safesh/intercept"
	"safesh/internal/state"
)

// maxEventSize leaves room for the longest line that the gate reads, in JSON.
const maxEventSize = 32 << 20

// A hookProtocol is how an agent shows a command before it runs it.
type hookProtocol struct {
	event, tool string
	// dirField is the tool's argument that moves a command away from cwd.
	dirField string
	// hidesTemp is set if its sandbox does not show commands the real /tmp.
	hidesTemp bool
	// The setting offKey turns all hooks off when it is offValue.
	offKey   key
	offValue string

	block   func(reason string) reply
	rewrite func(input toolInput, note string) reply
}

// key is where the settings list the groups of hooks for the event.
func (h *hookProtocol) key() key { return key{"hooks", h.event} }

// group returns the entry of that list that runs command.
func (h *hookProtocol) group(command string) string {
	return fmt.Sprintf(`{"matcher": %s, "hooks": [{"type": "command", "command": %s}]}`, jsonString(h.tool), jsonString(command))
}

// toolInput holds a tool's arguments. All but the command go back unread.
type toolInput map[string]json.RawMessage

// A reply has the fields of every agent's answer. Each protocol fills in its own.
type reply struct {
	Decision      string         `json:"decision,omitempty"`
	Reason        string         `json:"reason,omitempty"`
	SystemMessage string         `json:"systemMessage,omitempty"`
	Specific      *specificReply `json:"hookSpecificOutput,omitempty"`
}

type specificReply struct {
	Event            string    `json:"hookEventName"`
	Permission       string    `json:"permissionDecision,omitempty"`
	PermissionReason string    `json:"permissionDecisionReason,omitempty"`
	Context          string    `json:"additionalContext,omitempty"`
	UpdatedInput     toolInput `json:"updatedInput,omitempty"`
	ToolInput        toolInput `json:"tool_input,omitempty"`
}

// An Event is a command that an agent is about to run.
type Event struct {
	Line    approval.Line
	Session approval.Session

	hook  *hookProtocol
	input toolInput
}

// PlaceRequests has this process store requests where the agent's sandbox will
// let the rm guard read an approval. The hook itself runs outside that sandbox.
func (a *Agent) PlaceRequests() {
	if dir := state.DataDir(); a.hook.hidesTemp && dir != "" && state.Claim(dir) == nil {
		_ = os.Setenv(state.DirVar, dir)
	}
}

// ReadEvent reads what the agent sends to its hook. It returns nil for a tool
// other than the shell.
func (a *Agent) ReadEvent(r io.Reader) (*Event, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxEventSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxEventSize {
		return nil, fmt.Errorf("the event is larger than %d MiB", maxEventSize>>20)
	}
	var sent struct {
		Event        string    `json:"hook_event_name"`
		Conversation string    `json:"session_id"`
		Dir          string    `json:"cwd"`
		Tool         string    `json:"tool_name"`
		Input        toolInput `json:"tool_input"`
	}
	if err := json.Unmarshal(data, &sent); err != nil {
		return nil, fmt.Errorf("standard input is not a hook's event in JSON: %w", err)
	}
	var command *string
	switch {
	case sent.Event != "" && sent.Event != a.hook.event:
		return nil, fmt.Errorf("the event is %s, but this hook is for %s's %s", sent.Event, a.Title, a.hook.event)
	case sent.Tool == "":
		return nil, errors.New("the event has no tool_name")
	case sent.Tool != a.hook.tool:
		if slices.ContainsFunc(All(), func(other *Agent) bool { return other.HasHook() && other.hook.tool == sent.Tool }) {
			return nil, fmt.Errorf("%s is the shell tool of another agent than %s", sent.Tool, a.Title)
		}
		return nil, nil
	case json.Unmarshal(sent.Input["command"], &command) != nil || command == nil:
		return nil, errors.New("the event has no text in tool_input.command")
	case !filepath.IsAbs(sent.Dir):
		return nil, errors.New("the event has no absolute path in cwd")
	case sent.Conversation == "":
		return nil, errors.New("the event has no session_id")
	}
	dir := filepath.Clean(sent.Dir)
	if raw, given := sent.Input[a.hook.dirField]; given && a.hook.dirField != "" {
		var moved string
		if json.Unmarshal(raw, &moved) != nil {
			return nil, fmt.Errorf("tool_input.%s is not text", a.hook.dirField)
		}
		if filepath.IsAbs(moved) {
			dir = ""
		}
		dir = filepath.Join(dir, moved)
	}
	// Where the agent's shell has been before is not known here.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "OLDPWD=") || strings.HasPrefix(entry, "PWD=")
	})
	return &Event{
		Line:    approval.Line{Text: *command, Dir: dir, Env: append(env, "PWD="+dir)},
		Session: approval.HookSession(dir, a.Name, sent.Conversation),
		hook:    a.hook,
		input:   sent.Input,
	}, nil
}

// Block returns the answer that stops the command and shows reason to the model.
func (e *Event) Block(reason string) ([]byte, error) {
	return json.Marshal(e.hook.block(reason))
}

// Rewrite returns the answer that has the agent run the gate's text in place of
// the model's, subject to the permission rules for both.
func (e *Event) Rewrite(run, note string) ([]byte, error) {
	if !utf8.ValidString(run) {
		return nil, errors.New("the rewritten line is not UTF-8, so JSON cannot carry it to the agent")
	}
	command, ok := intercept.Echo(e.Line.Text, run)
	if !ok {
		return nil, errors.New("the line cannot be handed back to the agent: run the deletion as a command of its own")
	}
	input := maps.Clone(e.input)
	input["command"] = json.RawMessage(jsonString(command))
	return json.Marshal(e.hook.rewrite(input, note))
}
