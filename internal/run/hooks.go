package run

import (
	"slices"
	"strconv"
	"strings"

	"safesh/internal/env/places"
	"safesh/internal/store"
	"safesh/internal/text"
	"safesh/internal/watch"
)

// A Hook is called by a shell or an agent, which runs the step itself. So one process begins
// the step, and another ends it.
type Hook struct {
	// Line's ID and Command are those of the step to begin.
	Line places.Line
	// Caller is the shell or the agent, as package session identifies it. A step stays open
	// until a later hook of that session ends it, or the caller has gone.
	Caller string
	// Use is an agent's ID for the use of its tool, or "".
	Use string
	// AtPrompt is set if a person waits for it.
	AtPrompt bool
}

// Begin takes the checkpoints before a step.
func (h Hook) Begin(kind store.Kind, scope watch.Scope) {
	h.End() // the hook after the last step may never have been called
	h.BeginTool(kind, scope)
}

// BeginTool is Begin for an agent, which may use several tools at once. So its other steps stay open.
func (h Hook) BeginTool(kind store.Kind, scope watch.Scope) {
	if !scope.MayWrite || h.Line.Settings.Keep <= 0 {
		return
	}
	scope.AtPrompt = h.AtPrompt
	st := Join(h.Line, kind)
	st.recorder.Use = h.Use
	st.openRun(h.caller, true)
	st.begin(scope)
	if kind == store.Edit {
		st.recorder.OnlyAt = text.Raws(st.names)
	}
	st.coverNames(scope)
	st.handOverTo(h.Caller)
}

func (h Hook) caller() string { return h.Caller }

// End folds the steps that are open, and returns what there is to say about them.
func (h Hook) End() (notice string) {
	s := store.Open(h.Line)
	for _, j := range h.openSteps(s) {
		if j.Kind == store.Edit { // it may never have run, so the file that it names is no proof
			j.Names = nil
		}
		notice += h.end(s, j)
	}
	return notice
}

// EndTool is End for one step with the Line's Command, to which another hook may have added.
// Not every agent numbers the uses of its tools. It then takes the oldest, so that a tool that is
// still at work keeps a step. One that does not write has begun none.
func (h Hook) EndTool(mayWrite func() bool) (notice string) {
	s := store.Open(h.Line)
	steps := h.openSteps(s)
	at := slices.IndexFunc(steps, func(j *store.Journal) bool { return h.Use != "" && j.Use == h.Use })
	if at < 0 {
		at = slices.IndexFunc(steps, func(j *store.Journal) bool { return string(j.Command) == h.Line.Command })
	}
	if at < 0 && len(steps) > 0 && mayWrite() {
		at = slices.IndexFunc(steps, func(j *store.Journal) bool { return strings.Contains(h.Line.Command, string(j.Command)) })
	}
	if at >= 0 {
		notice = h.end(s, steps[at])
		if len(steps[at].OnlyAt) > 0 {
			resume(s, steps[at]).noteEdited()
		}
		return notice
	}
	// Another hook may have replaced the command, and an undo in a sandbox cannot fold its step.
	for _, j := range steps {
		if j.HasEvents() {
			foldFor(s, j, goingOn)
		}
	}
	return ""
}

// openSteps returns those of the caller's session, oldest first.
func (h Hook) openSteps(s *store.Store) []*store.Journal {
	journals := slices.DeleteFunc(s.Journals(), func(j *store.Journal) bool {
		// At a prompt, the line itself may have changed the session.
		isOfSession := h.AtPrompt || j.Session == h.Line.Session
		isOwn := j.Kind != store.Run && isOfSession && j.Process == h.Caller
		return !isOwn || !j.IsWritable()
	})
	slices.SortFunc(journals, func(a, b *store.Journal) int { return a.Began.Compare(b.Began) })
	return journals
}

func (h Hook) end(s *store.Store, j *store.Journal) (notice string) {
	if h.Caller == "" && !j.Claim() {
		return ""
	}
	st := resume(s, j)
	j.Process = ""
	_ = j.Begin() // so that the next command ends the step, if this process is killed
	st.isOwner = true
	st.isOutOfSight = true
	st.atPrompt = h.AtPrompt
	ended := st.End(false)
	if ended.Recorded {
		defer Tidy(st.store)
	}
	return noticeText(ended, st.store.Line, h.AtPrompt)
}

// LeaveToWatch has a watch that is above an agent treat it as wrap's would, and reports
// whether there is one. It would otherwise give all to the line that started the agent.
func (h Hook) LeaveToWatch(agent string) bool {
	digits, _, _ := strings.Cut(h.Caller, " ")
	pid, err := strconv.Atoi(digits)
	config := watchConfig(watch.Wrapped, h.Line)
	config.Name = agent
	return err == nil && watch.Outer{For: pid}.Join(config)
}

// EndTurn is End for an agent that has stopped.
func (h Hook) EndTurn() {
	h.End()
	Join(h.Line, store.Turn).settleEdited()
}

// BeginTurn marks a prompt to an agent. The Line's Command is what the turn is listed under.
func (h Hook) BeginTurn() {
	h.EndTurn()
	st := Join(h.Line, store.Turn)
	defer st.store.Release()
	if st.recorder.Run == "" || h.Line.Settings.Keep <= 0 || !hasPlaceOutOfSight(st.store) {
		return
	}
	recoverSteps(st.store)
	st.recorder.Turn = st.recorder.ID
	st.openRun(h.caller, true)
	checkpointNow(st.store)
	_, _ = st.store.Save(st.recorder.Header, nil) // its steps are then listed under the run alone
}

// handOverTo lets a step go on after this process has ended, or has become the line's bash,
// for as long as another runs.
func (st *Step) handOverTo(process string) {
	defer st.store.Release()
	defer st.recorder.Close()
	if st.isOutOfSight {
		st.recorder.Process = process
		_ = st.recorder.Begin() // or the next command finds its changes outside
	}
}
