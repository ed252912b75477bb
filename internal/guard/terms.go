package guard

import (
	"errors"
	"fmt"
	"io/fs"

	"safesh/approval"
	"safesh/internal/fsx"
	"safesh/internal/store"
	"safesh/snapshot"
)

var errWaived = errors.New("it was approved without undo")

// maxFilesToRecount is the most files of a reviewed root that the guard looks at itself.
const maxFilesToRecount = 10_000

// terms say what a call owes its roots. Under the zero value, which is a script's,
// what cannot be kept is deleted all the same.
type terms struct {
	// request is the ID of the call's approval, if it has one.
	request string
	// keepIsRequired is set if a root that cannot be kept stops the call.
	keepIsRequired bool
	// A review has promised undo for some roots, or has said that there is none.
	// shown holds those whose contents it showed, and scratch those from mktemp.
	promised, waived, shown, scratch fsx.PathSet
	// weights has the roots that need no second walk.
	weights map[string]store.Weight
}

func termsOf(grant approval.Grant, scratch []string) terms {
	t := terms{
		request: string(grant.Request), keepIsRequired: true,
		shown: fsx.PathSet{}, scratch: fsx.PathSet{}, weights: map[string]store.Weight{},
	}
	granted := fsx.PathSet{}
	for _, root := range grant.Roots {
		path := string(root.Path)
		granted[path] = true
		t.shown[path] = root.Entries > 0
		// A call keeps its own operands if the line can have changed its roots since the review.
		if weight := root.Weight; !grant.Terms.Written && weight.Files > maxFilesToRecount {
			t.weights[path] = store.Weight{Files: weight.Files, Size: root.Bytes, Disk: weight.Disk, Routine: weight.Routine}
		}
	}
	if grant.Undo {
		t.promised = granted
	} else {
		t.waived = granted
	}
	for _, operand := range scratch {
		if root, err := snapshot.Resolve(workDir(), operand); err == nil {
			t.scratch[root.Path] = true
		}
	}
	return t
}

// mustKeep reports whether a path must not go unless it is kept.
func (t terms) mustKeep(path string) bool {
	mayGo := t.waived.Covers(path) || (t.scratch.Covers(path) && !t.promised.Covers(path))
	return t.keepIsRequired && !mayGo
}

// isUnseen reports whether a path has to be kept, though no review has shown it.
func (t terms) isUnseen(path string) bool { return t.mustKeep(path) && !t.promised.Covers(path) }

// acceptTerms says why the store could not keep what the call must. That is found out
// first, because what the real rm has removed cannot be put back.
func (r *removal) acceptTerms() error {
	if !r.terms.keepIsRequired || r.leftToWatch || len(r.Call.Operands) == 1 {
		return nil
	}
	var unseen []fsx.Entry
	for _, operand := range r.Call.Operands {
		root, err := r.resolve(operand)
		if errors.Is(err, snapshot.ErrDotName) || !r.terms.isUnseen(root.Path) {
			continue
		}
		top, err := fsx.EntryAt(root.Path)
		if err != nil || root.Path == "" {
			continue
		}
		if r.Line.TempAround(top.Path) == "" || !isTempWork(r.Line, top.Path, r.store.Weigh(top).Born) {
			unseen = append(unseen, top)
		}
	}
	if len(unseen) == 0 {
		return nil
	}
	trial := r.store.Record(store.Start{})
	trial.Doomed = r.recorder.Doomed
	if err := trial.Forecast(unseen); err != nil {
		r.stopIfRequired(unseen[0].Path, err)
	}
	return r.unkeepable
}

// applyTerms sets how the next root is recorded.
func (r *removal) applyTerms(path string) {
	r.recorder.Promised = r.terms.promised.Covers(path)
	r.flags &^= store.Announced
	if r.terms.shown.Covers(path) {
		r.flags |= store.Announced
	}
}

// stopIfRequired stops the call if a path that cannot be kept has to be, and reports whether it did.
func (r *removal) stopIfRequired(path string, cause error) bool {
	if !r.terms.mustKeep(path) {
		return false
	}
	cause = fsx.Cause(cause)
	if r.terms.isUnseen(path) {
		cause = fmt.Errorf("%w, and it cannot be kept: %w", errUnseen, cause)
	}
	r.unkeepable = &fs.PathError{Op: "keep", Path: path, Err: cause}
	return true
}

type immovableRoot struct {
	top fsx.Entry
	survey
}

// takeImmovable removes the promised roots that wait, and reports whether the call may go on.
// The real rm would also remove what another process adds to them after they have been kept.
func (r *removal) takeImmovable() bool {
	for _, root := range r.immovable {
		r.applyTerms(root.top.Path)
		if err := r.recorder.TakeOneByOne(root.top, r.flags); err != nil {
			failure, ok := errors.AsType[*fs.PathError](err)
			isUntouched := ok && failure.Op == "keep"
			r.gone = r.gone || !isUntouched
			r.unkeepable = err
			return false
		}
		r.gone = true
		r.count(root.top.Path, root.weight)
		printRemoved(root.top.Path, root.entries)
		r.resolver = snapshot.Resolver{}
	}
	r.immovable = nil
	return true
}

// recordWaived records that a root goes for good, as its review said.
func (r *removal) recordWaived(top fsx.Entry, weight store.Weight) {
	r.recorder.MakeWay(top.Path)
	if r.Line.Settings.Keep > 0 {
		r.recorder.Miss(top, weight, r.flags|store.Announced, errWaived)
		r.noted = true
	}
	r.warnOnce(nil)
	r.waivedRoots = append(r.waivedRoots, top.Path)
	r.waivedBytes += weight.Size
}
