package guard

import (
	"errors"
	"io/fs"
	"path/filepath"

	"safesh/approval"
	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/snapshot"
)

var errUnseen = errors.New("no review has shown it")

// redeemWritten carries out an approved call that has its own operands. The earlier
// part of the line may have made more for them to name than the grant's roots.
func (g Guard) redeemWritten(grant approval.Grant) (outcome Outcome, err error) {
	scratch := g.Call.Operands[:min(grant.Terms.Scratch, len(g.Call.Operands))]
	g.terms = termsOf(grant, scratch)
	g.Call.Operands, _ = g.lookUp().withoutStore(withoutOwnTemp(g.Call.Operands))
	g.Line.Review = false // it has had its review
	if decision := g.screen(false); decision.Verdict != approval.Allow {
		return Outcome{}, &Stop{Cause: Refusal{decision}}
	}
	g.Call.Operands = g.terms.asReviewed(g.Call.Operands)
	if err = g.checkOperands(grant); err != nil {
		err = &Stop{Cause: err}
	} else {
		outcome, err = g.Remove()
	}
	if stop, ok := errors.AsType[*Stop](err); ok {
		g.log(journal.Entry{Event: journal.Aborted, Request: g.terms.request, Reason: stop.Error()}, g.Call.Operands)
	}
	return outcome, err
}

func termsOf(grant approval.Grant, scratch []string) terms {
	t := terms{request: string(grant.Request), keepIsRequired: true, shown: fsx.PathSet{}, scratch: fsx.PathSet{}}
	granted := fsx.PathSet{}
	for _, root := range grant.Roots {
		granted[string(root.Path)] = true
		t.shown[string(root.Path)] = root.Entries > 0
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

// asReviewed returns the operands with each root of the review under the name that it had there.
func (t terms) asReviewed(operands []string) (named []string) {
	var resolver snapshot.Resolver
	dir := workDir()
	for _, operand := range operands {
		root, err := resolver.Resolve(dir, operand)
		if gone := filepath.Join(dir, operand); errors.Is(err, fs.ErrNotExist) && !filepath.IsAbs(operand) && !fsx.Exists(gone) {
			root.Path = gone
			err = nil
		}
		if err == nil && (t.promised[root.Path] || t.waived[root.Path]) {
			operand = root.Path
		}
		named = append(named, operand)
	}
	return named
}

// checkOperands says why the call may not remove what its operands name by now.
func (g Guard) checkOperands(grant approval.Grant) error {
	if _, _, err := g.checkRoots(grant); err != nil {
		return err
	}
	if grant.Terms.Late == approval.LateKept {
		return nil
	}
	var resolver snapshot.Resolver
	dir := workDir()
	for _, operand := range g.Call.Operands {
		root, err := resolver.Resolve(dir, operand)
		unseen := g.terms.mustKeep(root.Path) && !g.terms.promised.Covers(root.Path)
		if unseen && fsx.Exists(operand) && !errors.Is(err, snapshot.ErrDotName) {
			return &fs.PathError{Op: "check", Path: operand, Err: errUnseen}
		}
	}
	return nil
}
