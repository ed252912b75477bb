package guard

import (
	"path/filepath"
	"slices"

	"safesh/approval"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/store"
	"safesh/snapshot"
)

// A Refusal is the gate's no, as an error.
type Refusal struct{ approval.Decision }

func (r Refusal) Error() string { return "the call was denied: " + string(r.Reason) }

// screen puts the call to the gate. See approval.Gate.Screen.
func (g guard) screen(unkeepable bool) approval.Decision {
	id := session.ID(g.Line.Session)
	gate := &approval.Gate{Session: id, Keeper: Keeper{&g.Line.User}, Recursive: id.WritesRecursive(), Shell: true}
	return gate.Screen(g.Call, g.Line, unkeepable)
}

// withoutStore leaves out what a find has come across inside an area in the project:
// to the user, those files are deleted already. inStore is any other operand that
// is in the store.
func withoutStore(s *store.Store, operands []string) (rest []string, inStore string) {
	var resolver snapshot.Resolver
	dir := workDir()
	for _, operand := range operands {
		root, _ := resolver.Resolve(dir, operand)
		area, site, found := s.AreaAround(root.Path)
		isInsideOther := site != store.InStateFolder && root.Path != area
		if found && (site == store.InGitFolder || isInsideOther) {
			continue
		}
		rest = append(rest, operand)
		if found && fsx.Exists(root.Path) {
			inStore = root.Path
		}
	}
	return rest, inStore
}

// withoutOwnTemp leaves safesh's temporary folder out of a wildcard's matches, as the
// gate does. Or else /tmp/* could never be deleted.
func withoutOwnTemp(operands []string) []string {
	if len(operands) < 2 {
		return operands
	}
	own := state.TempDir()
	return slices.DeleteFunc(slices.Clone(operands), func(operand string) bool {
		if filepath.Base(operand) != filepath.Base(own) {
			return false
		}
		root, _ := snapshot.Resolve(workDir(), operand)
		return root.Path == fsx.Physical(own)
	})
}
