package watch

import (
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/agent/agents"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/store"
)

// A run is that of one wrapped program.
type run struct {
	// began is in nanoseconds since the epoch, by the clock that stamps files.
	began int64
}

// wrap makes a tree that of a wrapped program. Its logs and caches go into a line
// apart, so that taking back one of its edits does not take those back under it.
func (w *Watch) wrap(tree *processTree, name string) {
	tree.role = Wrapped
	tree.name = name
	if tree.run == nil {
		tree.run = &run{began: int64(sinceEpoch() + bornEarliest)}
	}
	w.isChurn = w.baseStore().IsChurn
	churn := places.Begin("", name+" (its own files)", w.dirOf(tree.pid))
	tree.churn = &processTree{session: tree.session, origin: churn, run: tree.run, unattended: true, pid: tree.pid, started: tree.started}
}

// addShellTree makes a line of each command that a wrapped program gives to a shell. The
// program itself is no line, even if it is a shell.
func (c *call) addShellTree(path string) {
	p, found := session.Find(threadGroup(c.process))
	if !found {
		return
	}
	if wrapper := c.trees[p.Parent]; isWrapper(wrapper) && c.treeAt(p) == nil {
		c.addProgramTree(p, wrapper, wrapper.name)
	}
	name := filepath.Base(path)
	isAgent := agents.IsProgram(name)
	if !isAgent && !strings.HasSuffix(name, "sh") {
		return
	}
	switch above := c.treeOf(c.process); {
	case above.run == nil:
	case isAgent && !c.isBelowAgent(p): // a launcher has started it
		c.addProgramTree(p, above, name)
	case p.PID == above.pid, p.PID == int(c.firstPID.Load()):
	case above.role == Wrapped && c.config.Command != nil:
		c.addCommandTree(path, p, above)
	}
}

// isWrapper reports whether a tree is that of a safesh wrap that has joined this watch.
func isWrapper(tree *processTree) bool {
	return tree != nil && tree.role == Wrapped && programAt(fsx.Cwd, fsx.ProcFile(tree.pid, "")).isSafesh
}

func (w *Watch) addProgramTree(p session.Process, above *processTree, name string) {
	tree := &processTree{session: above.session, run: above.run}
	w.addTree(p.PID, tree)
	w.wrap(tree, name)
}

// isBelowAgent reports whether a known agent runs p. Some start themselves again, as a
// sandbox or in place of find.
func (w *Watch) isBelowAgent(p session.Process) bool {
	for q := range session.Lineage(p.PID) {
		if tree := w.treeAt(q); tree != nil && agents.IsProgram(tree.name) {
			return true
		}
	}
	return agents.IsProgram(w.rootTree.name)
}

func (c *call) addCommandTree(path string, p session.Process, above *processTree) {
	argv := c.process.texts(c.n.argument[1])
	if len(argv) == 0 {
		return
	}
	argv[0] = path
	getenv := session.Lookup(c.process.texts(c.n.argument[2]))
	dir := c.dirOf(p.PID)
	if command, scope, isLine := c.config.Command(argv, dir, getenv); isLine {
		who := session.Within(session.ID(above.session), getenv, p.Parent)
		tree := &processTree{endsAtExit: true, session: string(who), run: above.run}
		c.addTree(p.PID, tree)
		scope.MayWrite = false // the shell may be a safesh, which begins a line of its own
		c.begin(tree, places.Begin("", command, dir), scope)
	}
}

// treeInRun returns the tree that a wrapped program has given to a process above p,
// after the line that p's environment names had begun. It is nil if there is none.
func (w *Watch) treeInRun(p session.Process) *processTree {
	if w.isChurn == nil {
		return nil
	}
	origin := session.Lookup(p.Environment())(state.OriginVar)
	for q := range session.Lineage(p.Parent) {
		if session.Lookup(q.Environment())(state.OriginVar) != origin {
			break
		}
		if tree := w.treeAt(q); tree != nil && tree.run != nil {
			return tree
		}
	}
	return nil
}

// splitEdits ends an agent's step of edits when it comes to one of those files again, in place or
// by a temporary name beside it. So each version is kept, however soon the next follows.
func (c *call) splitEdits(t target) {
	if c.isChurn == nil || strings.Contains(t.Path, "/.git/") {
		return
	}
	tree := c.treeOf(c.process)
	isAgent := tree.role == Wrapped && agents.IsProgram(tree.name)
	if !isAgent || tree.unnamedLine == nil || c.hasPendingCall(tree.unnamedLine) {
		return
	}
	isEditedAgain := func(path string) bool {
		if fsx.Parent(path) != t.in.path || !strings.Contains(t.Name, filepath.Base(path)) {
			return false
		}
		stat, err := fsx.Lstat(path)
		hasContent := err == nil && stat.Mode.IsFile() && stat.Size > 0
		return hasContent && !fsx.IsOpenForWriting(path)
	}
	if slices.ContainsFunc(tree.unnamedLine.edited, isEditedAgain) {
		c.finishLater(tree.unnamedLine)
	}
}

// isProgramsNewFile reports whether a wrapped program has just made a file among its own, as it does to replace another.
func (c *call) isProgramsNewFile(t target) bool {
	churn := c.treeOf(c.process).churn
	if churn == nil || !t.Stat.Mode.IsFile() {
		return false
	}
	l := c.lines[churn.origin.ID]
	return l != nil && l.made.ageOf(t) != notMade
}

// isChurning reports whether a call of a wrapped program is about that program's own files.
func (c *call) isChurning(program *processTree) bool {
	if program.churn == nil || c.subject == "" {
		return false
	}
	isCleaningUp := c.action == actUnlink && program.run.isMountPoint(program.churn.origin.Dir, c.subject)
	return isCleaningUp || (c.isChurn(c.subject) && !c.takesOlderTempFile(program))
}

// takesOlderTempFile is true as when a script moves a download in from there. Only an agent has such files of its own.
func (c *call) takesOlderTempFile(program *processTree) bool {
	if agents.IsProgram(program.name) || c.baseStore().TempAround(c.subject) == "" {
		return false
	}
	stat, err := fsx.Lstat(c.subject)
	return err == nil && stat.Born != 0 && stat.Born < program.run.began && !c.baseStore().Owns(c.subject)
}

// isMountPoint reports whether path looks like what a sandbox has made to mount over:
// it is new, has never held anything, and lies at the top of dir or in a hidden folder there.
func (r *run) isMountPoint(dir, path string) bool {
	rest, inside := strings.CutPrefix(path, dir+"/")
	if !inside || (strings.Contains(rest, "/") && rest[0] != '.') {
		return false
	}
	e, err := fsx.EntryAt(path)
	return err == nil && r.isNewAndEmpty(e.Stat) && e.Stat.Modified == e.Stat.Born
}

// isNewAndEmpty takes a folder for empty, as it must be to be removed.
func (r *run) isNewAndEmpty(stat fsx.Stat) bool {
	isEmpty := stat.Mode.IsDir() || (stat.Mode.IsFile() && stat.Size == 0)
	return stat.Born >= r.began && isEmpty
}

// placeholderFlags makes routine of an empty file or folder that a wrapped program's own
// process removes, if it was made during the run.
func (c *call) placeholderFlags(t target) store.Flags {
	if c.isChurn == nil {
		return 0
	}
	if tree := c.treeOf(c.process); tree.role == Wrapped && tree.run.isNewAndEmpty(t.Stat) {
		return store.Routine
	}
	return 0
}
