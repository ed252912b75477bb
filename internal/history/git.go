package history

import (
	"strings"

	"safesh/internal/store"
)

// gitFolderOf returns the git folder that a path lies in, and the rest of the path.
func gitFolderOf(path string) (folder, rest string, inside bool) {
	top, rest, inside := strings.Cut(path, "/.git/")
	return top + "/.git", rest, inside
}

// A gitVerdict says what a step did to git's own folders.
type gitVerdict struct {
	// lost is set if git can no longer reach something that it could.
	lost bool
	// replaced has the git folders that the step made or removed. Their files count as any others.
	replaced map[string]bool
}

func replacedGitFolders(changes []Change) map[string]bool {
	replaced := map[string]bool{}
	for _, c := range changes {
		if strings.HasSuffix(c.Path, "/.git") && c.Before.Mode.Type() != c.After.Mode.Type() {
			replaced[c.Path] = true
		}
	}
	return replaced
}

func judgeGit(_ *store.Store, operations []Operation) gitVerdict {
	var changes []Change
	for _, o := range operations {
		changes = append(changes, o.Change)
	}
	v := gitVerdict{replaced: replacedGitFolders(changes)}
	for _, o := range operations {
		_, rest, _ := gitFolderOf(o.Path)
		isRef := strings.HasPrefix(rest, "refs/") || strings.HasPrefix(rest, "logs/refs/")
		v.lost = v.lost || (v.explains(o) && isRef && o.Verb == Deleted && o.Before.Mode.IsFile())
	}
	return v
}

// explains reports whether an operation is git's own bookkeeping.
func (v gitVerdict) explains(o Operation) bool {
	folder, _, inside := gitFolderOf(o.Path)
	return inside && !v.replaced[folder]
}

// planGit takes the changes to git's own folders out of a round, if they are not to be taken back.
func (p *planner) planGit(round Round) (rest Round) {
	replaced := replacedGitFolders(round)
	for _, c := range round {
		folder, inFolder, inside := gitFolderOf(c.Path)
		switch {
		case !inside || replaced[folder]:
		case p.NoGit, strings.HasPrefix(inFolder, "objects/") && !c.Before.Exists():
			continue
		case inFolder == "index":
			c.After = p.view.hashedAt(c.Path)
		}
		rest = append(rest, c)
	}
	return rest
}
