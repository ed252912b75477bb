package guard

import (
	"errors"
	"io/fs"
	"path/filepath"

	"safesh/approval"
	"safesh/internal/fsx"
	"safesh/snapshot"
)

var errUnseen = errors.New("no review has shown it")

// screenWritten returns the operands of an approved call that has its own. The earlier part
// of the line may have made more for them to name than the grant's roots.
func (g Guard) screenWritten() ([]string, error) {
	g.Call.Operands, _ = g.lookUp().withoutStore(withoutOwnTemp(g.Call.Operands))
	g.Line.Review = false // it has had its review
	if decision := g.screen(false); decision.Verdict != approval.Allow {
		return nil, Refusal{decision}
	}
	return g.terms.asReviewed(g.Call.Operands), nil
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
	if !grant.Terms.Written || grant.Terms.Late == approval.LateKept {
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
