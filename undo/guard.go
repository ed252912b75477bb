package undo

import (
	"cmp"
	"strconv"
	"time"

	"safesh/intercept"
	"safesh/internal/config"
	"safesh/internal/journal"
	"safesh/internal/state"
	"safesh/internal/text"
)

// lineSpan is how long a line is taken to be one piece of work. A line can
// also start an editor or an agent, whose files are nobody's scratch.
const lineSpan = time.Hour

// A Guard carries out one recursive rm call that the gate has let through.
type Guard struct {
	Store    Store
	Settings config.Settings
	Origin   state.Origin
	// Name is what the real rm calls itself in its messages.
	Name string
	Call intercept.Rm
	// Unkept is called before something that is not the line's own is deleted
	// for good, with the cause. The cause is nil if the review has given it.
	Unkept func(cause error)
	// Confirm stands in for the questions of rm -i, for a root that was promised
	// undo and so goes whole or not at all.
	Confirm func(root string) bool
}

// An Outcome is what a call did.
type Outcome struct {
	// Status is rm's exit status.
	Status int
	// Kept has no roots if nothing was kept.
	Kept Deletion
}

// lineID is the ID of a deletion that had no request. The calls of one line
// share it, so that one undo takes back a whole script.
func (g Guard) lineID() string {
	if g.Origin.Began.IsZero() {
		return digest(g.Store.Session, strconv.FormatInt(time.Now().UnixNano(), 10))
	}
	return digest(g.Store.Session, g.Origin.String(), strconv.Itoa(int(time.Since(g.Origin.Began)/lineSpan)))
}

// conclude ends a keeping, logs it, and releases what has expired.
func (g Guard) conclude(k *keeping, request string) Deletion {
	k.end()
	if len(k.kept) > 0 {
		g.log(journal.Entry{Event: journal.Kept, Request: request, Deletion: k.id, Bytes: k.bytes}, k.kept)
	}
	g.Store.expire(g.Settings, k.id)
	return Deletion{ID: k.id, Time: time.Now(), Roots: k.kept, Bytes: k.bytes}
}

func (g Guard) log(entry journal.Entry, roots []string) {
	const shown = 50
	operands := g.Call.Operands[:min(len(g.Call.Operands), shown)]
	entry.Command = text.Raw("rm " + text.ShowAll(g.Call.Flags) + " " + text.ShowAll(operands))
	if len(g.Call.Operands) > shown {
		entry.Command += " ..."
	}
	entry.Dir, entry.Roots = text.Raw(cmp.Or(g.Origin.Dir, g.Store.WorkDir)), text.Raws(roots)
	g.Store.log(entry)
}

// runRm gives operands to the real rm, with the call's flags.
func (g Guard) runRm(operands []string) (int, error) {
	return runRm(g.Name, g.Call.Flags, operands)
}
