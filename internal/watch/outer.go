package watch

import (
	"encoding/json"
	"strconv"

	"safesh/internal/env/state"
)

const maxQuestion = 64 << 10

// The first field of a question.
const (
	askLine  = "line"
	askMade  = "made"
	askJoin  = "join"
	askBegin = "begin"
	askEnd   = "end"
	askPause = "pause"
)

// Outer is the watch that this process may be under.
type Outer struct {
	// For is a process above this one that Join, Begin and End speak for, or 0.
	For int
}

// Line returns the line that the watch takes this process to be part of. Its ID is ""
// if the watch keeps in another state folder than the one that this process was given.
// A watch that cannot write to its state folder counts as none.
func (Outer) Line() (origin state.Origin, watched bool) {
	reply, watched := ask(16<<10, askLine)
	origin, _ = state.ParseOrigin(string(reply))
	return origin, watched
}

// SawMade reports whether the watch has seen this process's line make what is at path.
func (Outer) SawMade(path string) bool {
	_, ok := ask(1, askMade, path)
	return ok
}

// Pause ends the steps that would otherwise end only when their programs pause.
func (Outer) Pause() { ask(1, askPause) }

// Join reports whether the watch will keep this process's lines as its own.
func (o Outer) Join(config Config) bool {
	_, ok := ask(1, askJoin, strconv.Itoa(o.For), config.Line.StateDir, config.Line.Session, config.Name)
	return ok
}

// Begin is as for a Watch, after Join.
func (o Outer) Begin(origin state.Origin, scope Scope) {
	scope.Targets = nil // the watch sees those
	scope.JobTargets = nil
	encoded, _ := json.Marshal(scope) // it has nothing that could fail
	if len(encoded) > maxQuestion/2 {
		encoded, _ = json.Marshal(Scope{MayWrite: scope.MayWrite, AtPrompt: scope.AtPrompt, IsPart: scope.IsPart})
	}
	ask(1, askBegin, strconv.Itoa(o.For), origin.String(), string(encoded))
}

// End is as for a Watch, after Begin.
func (o Outer) End(origin state.Origin) (outcome Outcome) {
	reply, _ := ask(maxQuestion, askEnd, strconv.Itoa(o.For), origin.String())
	_ = json.Unmarshal(reply, &outcome) // a reply that is missing or cut short says nothing
	return outcome
}
