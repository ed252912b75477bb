package run

import (
	"safesh/internal/env/places"
	"safesh/internal/store"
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
	// AtPrompt is set if a person waits for it.
	AtPrompt bool
}

// Begin takes the checkpoints before a step.
func (h Hook) Begin(kind store.Kind, scope watch.Scope) {
	h.End() // the hook after the last step may never have been called
	if !scope.MayWrite || h.Line.Settings.Keep <= 0 {
		return
	}
	scope.AtPrompt = h.AtPrompt
	st := Join(h.Line, kind)
	st.openRun(h.caller, true)
	st.begin(scope)
	st.coverNames(scope)
	st.leaveTo(h.Caller)
}

func (h Hook) caller() string { return h.Caller }

// End folds the step that Begin has left open, if there is one, and returns what there is
// to say about it.
func (h Hook) End() (notice string) {
	s := store.Open(h.Line)
	for _, j := range s.Journals() {
		isOwn := j.Kind != store.Run && j.Session == h.Line.Session && j.Process == h.Caller
		if !isOwn || !j.IsWritable() || (h.Caller == "" && !j.Claim()) {
			continue
		}
		st := resume(s, j)
		st.isOwner = true
		st.isHidden = true
		st.atPrompt = h.AtPrompt
		ended := st.End(false)
		if notice += tell(ended, st.store.Line, h.AtPrompt); ended.Recorded {
			Tidy(st.store)
		}
	}
	return notice
}

// BeginTurn marks a prompt to an agent. The Line's Command is what the turn is listed under.
func (h Hook) BeginTurn() {
	h.End()
	st := Join(h.Line, store.Turn)
	defer st.store.Release()
	if st.recorder.Run == "" || h.Line.Settings.Keep <= 0 || !(st.store.Writable() || st.store.IsOutOfSight()) {
		return
	}
	recoverSteps(st.store)
	st.recorder.Turn = st.recorder.ID
	st.openRun(h.caller, true)
	checkpointNow(st.store)
	_, _ = st.store.Save(st.recorder.Header, nil) // its steps are then listed under the run alone
}

// leaveTo lets a step go on after this process has ended, or has become the line's bash,
// for as long as another runs.
func (st *Step) leaveTo(process string) {
	defer st.store.Release()
	defer st.recorder.Close()
	if st.isHidden {
		st.recorder.Process = process
		_ = st.recorder.Begin() // or the next command finds its changes outside
	}
}
