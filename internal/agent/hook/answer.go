package hook

import (
	"encoding/json"
	"errors"
	"maps"
	"unicode/utf8"

	"safesh/internal/agent/agents"
	"safesh/internal/agent/envelope"
)

// A reply has the fields of every agent's answer. Each form fills in its own.
type reply struct {
	Specific     *specificReply `json:"hookSpecificOutput,omitempty"`
	CamelContext string         `json:"additionalContext,omitempty"`

	Decision      string `json:"decision,omitempty"`
	Reason        string `json:"reason,omitempty"`
	SystemMessage string `json:"systemMessage,omitempty"`

	Permission   string    `json:"permission,omitempty"`
	UserMessage  string    `json:"user_message,omitempty"`
	AgentMessage string    `json:"agent_message,omitempty"`
	UpdatedInput arguments `json:"updated_input,omitempty"`
	Context      string    `json:"additional_context,omitempty"`
}

type specificReply struct {
	Event            string    `json:"hookEventName"`
	Permission       string    `json:"permissionDecision,omitempty"`
	PermissionReason string    `json:"permissionDecisionReason,omitempty"`
	Context          string    `json:"additionalContext,omitempty"`
	UpdatedInput     arguments `json:"updatedInput,omitempty"`
	ToolInput        arguments `json:"tool_input,omitempty"`
}

// Pass returns the answer that leaves all to the agent's own rules. It is nil if that is silence.
func (e *Event) Pass() []byte {
	switch {
	case e.Agent.Hook.Answer != agents.Flat:
		return nil
	case e.Moment == AtPrompt:
		return []byte(`{"continue":true}`)
	}
	return []byte("{}")
}

// Tell is Pass with a notice for the model, after a tool.
func (e *Event) Tell(notice string) ([]byte, error) {
	switch {
	case notice == "":
		return e.Pass(), nil
	case e.Agent.Hook.Answer == agents.Flat:
		return json.Marshal(reply{Context: notice})
	case e.Agent.Hook.Answer == agents.NestedFlatNotice:
		return json.Marshal(reply{CamelContext: notice})
	}
	return json.Marshal(reply{Specific: &specificReply{Event: e.name, Context: notice}})
}

// Note is Pass with a message.
func (e *Event) Note(message string) ([]byte, error) {
	switch e.Agent.Hook.Answer {
	case agents.Decision:
		return json.Marshal(reply{SystemMessage: message})
	case agents.Flat:
		return json.Marshal(reply{AgentMessage: message})
	}
	return json.Marshal(reply{Specific: &specificReply{Event: e.name, Context: message}})
}

// Block returns the answer that stops the command and shows reason to the model.
func (e *Event) Block(reason string) ([]byte, error) {
	switch e.Agent.Hook.Answer {
	case agents.Decision:
		return json.Marshal(reply{Decision: "deny", Reason: reason})
	case agents.Flat:
		return json.Marshal(reply{Permission: "deny", UserMessage: reason, AgentMessage: reason})
	}
	specific := specificReply{Event: e.name, Permission: "deny", PermissionReason: reason}
	return json.Marshal(reply{Specific: &specific})
}

// Rewrite returns the answer that has the agent run the gate's text in place of
// the model's, subject to the permission rules for both. The agent may drop it.
func (e *Event) Rewrite(run, note string) ([]byte, error) {
	if e.Agent.Hook.Answer == agents.NestedNoRewrite {
		return e.Note(note)
	}
	input, err := e.inputWith(run)
	if err != nil {
		return nil, err
	}
	specific := specificReply{Event: e.name, Context: note, UpdatedInput: input}
	switch e.Agent.Hook.Answer {
	case agents.Decision:
		return json.Marshal(reply{SystemMessage: note, Specific: &specificReply{Event: e.name, ToolInput: input}})
	case agents.Flat:
		return json.Marshal(reply{UpdatedInput: input, AgentMessage: note})
	case agents.NestedAllow: // elsewhere, "allow" would skip the permission prompt
		specific.Permission = "allow"
	}
	return json.Marshal(reply{Specific: &specific})
}

func (e *Event) inputWith(run string) (arguments, error) {
	if !utf8.ValidString(run) {
		return nil, errors.New("the rewritten line is not UTF-8, so JSON cannot carry it to the agent")
	}
	command, ok := envelope.Echo(e.Command, run)
	if !ok {
		return nil, errors.New("the line cannot be handed back to the agent: run the deletion as a command of its own")
	}
	quoted, err := json.Marshal(command)
	input := maps.Clone(e.input)
	input["command"] = quoted
	return input, err
}
