package hook

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"safesh/approval"
	"safesh/internal/agent/envelope"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/run"
	"safesh/internal/store"
	"safesh/internal/text"
	"safesh/internal/watch"
)

// Record begins or ends the turn or the step that the event stands for, and returns what the
// model should be told. Where the whole agent is watched it only marks turns, and the ends of edits.
func (e *Event) Record() (notice string, err error) {
	isSkipped := slices.Contains(e.Agent.Hook.Skipped, e.Tool) || e.sent.Remote
	if e.Moment == 0 || isSkipped {
		return "", nil
	}
	if err := e.locate(); err != nil {
		return "", err
	}
	// A notice is for agents alone, and not all of them leave a sign for their hooks.
	_ = os.Setenv(session.Var, string(e.stepSession())) // it fails only for a NUL
	isWatched := e.isWatched()
	if isWatched {
		watch.Outer{}.Pause()
	}
	switch {
	case e.Moment == AtPrompt:
		if prompt := e.promptLine(); prompt != "" { // Qwen Code sends an empty one after each tool
			e.hook("", prompt).BeginTurn()
		}
	case isWatched:
	case e.Moment == AtStop:
		e.hook("", "").EndTurn()
	case !e.IsCommand:
		return e.recordTool()
	case e.Moment == AfterTool:
		command := e.asWritten()
		mayWrite := func() bool { return !run.Read(command, e.Dir, nil, session.Lookup(e.Line().Env), nil).WritesNothing() }
		return e.hook("", command).EndTool(mayWrite), nil
	case !e.Host.CanGate(): // or else the gate's hook or the shell begins it
		e.BeginCommand(approval.Decision{})
	}
	return "", nil
}

// isWatched reports whether a watch makes steps of all that the agent does, and sees to that
// if the agent was started in a watched line.
func (e *Event) isWatched() bool {
	return run.UnderWrap() || e.hook("", "").LeaveToWatch(e.Agent.Name)
}

// recordTool is for any tool but a command.
func (e *Event) recordTool() (notice string, err error) {
	paths, err := e.Targets() // without them the project is still covered
	kind := store.Edit
	scope := watch.Scope{MayWrite: true, Targets: text.Raws(paths)}
	if e.fileTool == nil {
		kind = store.Line
		paths = e.pathArguments()
	}
	scope.Names = text.Raws(paths)
	h := e.hook("", e.editName(paths))
	if e.Moment == AfterTool {
		return h.EndTool(func() bool { return true }), err
	}
	h.BeginTool(kind, scope)
	return "", err
}

// BeginCommand begins the step of a command that the gate has let by, unless a shell or a
// watch will. An approved one has its request's ID, under which the rm guard records too.
func (e *Event) BeginCommand(d approval.Decision) {
	if e.ShellKeeps() {
		return
	}
	id := ""
	if len(d.Grants) > 0 {
		id = string(d.Grants[0].Request)
	}
	line := run.Read(e.asWritten(), e.Dir, nil, session.Lookup(e.Line().Env), d.Trace)
	e.hook(id, e.asWritten()).BeginTool(store.Line, line.Scope())
}

// CatchUp brings the history up to date for a command that reads it. In the agent's sandbox,
// that command could not fold what hooks have kept.
func (e *Event) CatchUp() {
	s := store.Open(e.step("", ""))
	defer s.Release()
	_ = run.CatchUp(s, nil) // the command itself says what it cannot import
}

// asWritten is the model's command, without a hook's rewrite.
func (e *Event) asWritten() string { return envelope.Command(e.Command, nil, os.Getenv) }

// promptLine is the first line of the prompt that says anything.
func (e *Event) promptLine() string {
	var prompt string
	_ = json.Unmarshal(e.sent.Prompt, &prompt) // a turn may have no text
	first, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	return strings.TrimSpace(first)
}

// hook returns the hook for a step, whose ID is new if id is "".
func (e *Event) hook(id, command string) run.Hook {
	return run.Hook{Line: e.step(id, command), Caller: session.Caller(), Use: e.sent.Use}
}

// step returns the context of a step that the event stands for.
func (e *Event) step(id, command string) places.Line {
	return places.Resolve(places.Own(), places.Begin(id, command, e.Dir), string(e.stepSession()))
}

// stepSession is the session that the agent's commands have too, so that all is one run. As its
// shell, safesh knows an agent that names no conversation to its commands only by its process.
func (e *Event) stepSession() session.ID {
	if e.Agent.Signs.Conversation == "" && e.ShellDecides() {
		return session.OfHook(e.Dir, e.Agent.Name, session.Caller())
	}
	return e.Session()
}
