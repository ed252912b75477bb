package keep

import (
	"slices"
	"strings"

	"safesh/internal/fsx"
)

// A Selection is what to take back of one line.
type Selection struct {
	Key Key
	// Paths is empty for all of it.
	Paths []string
	// Newest prefers the last work that the line took at a path to the first.
	Newest bool
	// OnlyGuard leaves out all but its rm calls.
	OnlyGuard bool
}

// names reports whether a path is at or below one of the selection's.
func (sel Selection) names(path string) bool {
	return slices.ContainsFunc(sel.Paths, func(named string) bool { return fsx.Within(path, named) })
}

// choose returns the changes that a selection means, each with the Path that it is
// to come back to. gitLeft is set if changes in git's own folder are left out.
func (l *Line) choose(sel Selection, git bool) (chosen []*Change, gitLeft bool) {
	candidates := slices.DeleteFunc(slices.Clone(l.Changes()), func(c *Change) bool { return c.Later })
	if len(sel.Paths) > 0 {
		candidates = l.atPaths(sel)
	}
	committed := l.committed()
	swapped := fsx.PathSet{} // what git made in there goes with it
	for _, c := range candidates {
		named := slices.ContainsFunc(sel.Paths, func(path string) bool { return isInGitFolder(path) && fsx.Within(c.Path, path) })
		dropped := l.dropped && len(sel.Paths) == 0 && (!committed || belongsToDrop(c))
		switch {
		case sel.OnlyGuard && !c.op.flags.Has(ByGuard):
		case c.ByGit && !git && !named && !dropped:
			gitLeft = gitLeft || c.kind < missed && (c.kind != takeAway || !swapped.Covers(c.Path))
		default:
			chosen = append(chosen, c)
			if c.IsDir && c.kind <= remake {
				swapped[c.Path] = true
			}
		}
	}
	return chosen, gitLeft
}

func isInGitFolder(path string) bool { return strings.Contains(path+"/", "/.git/") }

// committed reports whether git moved a branch or made a commit, which a bare undo
// never takes back.
func (l *Line) committed() bool {
	return slices.ContainsFunc(l.Changes(), func(c *Change) bool {
		movesBranch := strings.Contains(c.Path, "/refs/heads/") && !c.IsDir && c.Verb != Deleted && !c.op.flags.Has(Drop)
		return c.ByGit && (movesBranch || strings.HasSuffix(c.Path, "/COMMIT_EDITMSG"))
	})
}

// belongsToDrop includes the objects that git went on to prune. What was dropped needs
// them, and to have them back rewinds nothing. It leaves out the index, which `git stash pop`
// writes, and which a later commit has overtaken.
func belongsToDrop(c *Change) bool {
	if isGitIndex(c.Path) && c.Verb != Deleted {
		return false
	}
	return c.op.flags.Has(Drop) || c.ByGit && c.Verb == Deleted && strings.Contains(c.Path, "/objects/")
}

func (l *Line) atPaths(sel Selection) []*Change {
	var chosen []*Change
	seen := map[*Change]bool{}
	for _, path := range sel.Paths {
		for _, c := range oneVersion(l.Touching(path), path, sel.Newest) {
			if !seen[c] {
				seen[c], chosen = true, append(chosen, c)
			}
		}
	}
	// A name is first of all that of the file that had it before the line.
	firstNames := fsx.PathSet{}
	for _, c := range chosen {
		firstNames[c.Path] = firstNames[c.Path] || c.kind < missed
	}
	chosen = slices.DeleteFunc(chosen, func(c *Change) bool {
		return c.Kept() && !sel.names(c.Path) && firstNames[c.last]
	})
	// What was moved into a place that is now given back must not be swept along.
	cleared, returning := fsx.PathSet{}, fsx.PathSet{}
	for _, c := range chosen {
		if c.kind <= moveBack {
			cleared[c.Path] = true
		}
	}
	for _, c := range l.Changes() {
		if c.kind == moveBack && !seen[c] && cleared.Covers(c.source) {
			chosen = append(chosen, c)
		}
	}
	included := map[*Op]bool{}
	for _, c := range chosen {
		if included[c.op] = true; c.kind == moveBack {
			returning[c.source] = true
		}
	}
	// What is moved back gets its content back too.
	for _, c := range l.Changes() {
		if c.kind == rewrite && !c.Later && !included[c.op] && returning.Covers(c.file.path) {
			chosen = append(chosen, c)
		}
	}
	// An entry of a kept tree that had been moved into it goes back to where it came from.
	chosen = slices.DeleteFunc(chosen, func(c *Change) bool { return c.kind == bringBack && returning.Covers(c.source) })
	// A file that is asked for by its last name comes back to that, if its folder stays.
	for i, c := range chosen {
		if !sel.names(c.Path) && c.kind != moveBack && c.kind < missed && !returning.Covers(c.last) {
			renamed := *c
			renamed.Path, chosen[i] = c.last, &renamed
		}
	}
	chosen = l.withLogs(chosen)
	slices.SortStableFunc(chosen, compareChanges)
	return chosen
}

// oneVersion picks among the versions that a line took at a path.
func oneVersion(touching []*Change, path string, newest bool) []*Change {
	var first []*Change
	later := map[string]*Change{}
	for _, c := range touching {
		if !c.Later {
			first = append(first, c)
		} else if other := later[c.Path]; c.kind < missed && (other == nil || other.op.order < c.op.order) {
			later[c.Path] = c
		}
	}
	if c := later[path]; newest && c != nil && c.Kept() && !c.Routine {
		return []*Change{c}
	}
	if slices.ContainsFunc(first, func(c *Change) bool { return c.kind < missed }) {
		return first
	}
	for _, c := range later {
		first = append(first, c)
	}
	return first
}

// NewestAt returns, for each path, the newest line that has something of it to put
// back. Failing that it returns the newest that missed it. unknown has the other paths.
func (s *Store) NewestAt(paths []string) (selections []Selection, unknown []string) {
	for _, path := range paths {
		var best *Line
		for line := range s.AtPath(path) {
			chosen, _ := line.choose(Selection{Paths: []string{path}, Newest: true}, false)
			if line.Kind == Undoing || len(chosen) == 0 {
				continue
			}
			if best == nil {
				best = line
			}
			if slices.ContainsFunc(chosen, func(c *Change) bool { return c.kind < missed }) {
				best = line
				break
			}
		}
		if best == nil {
			unknown = append(unknown, path)
		} else if i := slices.IndexFunc(selections, func(sel Selection) bool { return sel.Key == best.Key }); i >= 0 {
			selections[i].Paths = append(selections[i].Paths, path)
		} else {
			selections = append(selections, Selection{Key: best.Key, Paths: []string{path}, Newest: true})
		}
	}
	return selections, unknown
}

// Whole selects all of each line, or with paths, those.
func Whole(lines []*Line, paths ...string) []Selection {
	selections := make([]Selection, len(lines))
	for i, line := range lines {
		selections[i] = Selection{Key: line.Key, Paths: paths}
	}
	return selections
}
