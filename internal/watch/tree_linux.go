package watch

import (
	"cmp"
	"maps"
	"os"
	"strconv"
	"time"

	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/parent"
)

// betweenLines names what happens in a shell while no line is running.
const betweenLines = "(between commands)"

// A processTree says which line the calls of some processes belong to.
type processTree struct {
	role    Role
	session string
	// origin is the line that runs there. Without one, calls fall into lines by their
	// pauses, of which unnamedLine is the latest.
	origin      state.Origin
	scope       Scope
	unnamedLine *line
	// A Wrapped program has a name for those, and a tree apart for its churn.
	name  string
	churn *processTree
	// run is shared by all the trees below a wrapped program.
	run *run
	// pid is the process that it is for, if not all, and started tells that from a later one.
	pid     int
	started string
	// isJob is set if the line may have ended, and endsAtExit if nobody will say when it does.
	isJob, endsAtExit bool
	// unattended is set if nobody has asked for its line.
	unattended bool
}

func (tree *processTree) isAlive() bool {
	p, ok := session.Find(tree.pid)
	return ok && p.Started == tree.started
}

// addTree gives a process, with all that is below it, a tree of its own.
func (w *Watch) addTree(pid int, tree *processTree) {
	const worthPruning = 256
	if len(w.trees) >= worthPruning && len(w.trees)%(worthPruning/4) == 0 {
		maps.DeleteFunc(w.trees, func(_ int, other *processTree) bool { return !other.isAlive() })
	}
	p, _ := session.Find(pid)
	tree.pid = pid
	tree.started = p.Started
	w.trees[pid] = tree
	for _, p := range w.processes {
		p.tree = nil
	}
}

// treeAt returns the tree that has a process as its root, or nil.
func (w *Watch) treeAt(p session.Process) *processTree {
	if tree := w.trees[p.PID]; tree != nil && tree.started == p.Started {
		return tree
	}
	return nil
}

// treeOf goes up from a process to the first that has a tree, or that a front end has
// told its line.
func (w *Watch) treeOf(p *process) *processTree {
	if p.tree != nil {
		return p.tree
	}
	p.tree = w.rootTree
	if len(w.trees) == 0 && w.config.Role == OneLine && !w.isSuccessor {
		return p.tree
	}
	for q := range session.Lineage(threadGroup(p)) {
		if tree := w.treeAt(q); tree != nil {
			p.tree = tree
			break
		}
		if q.PID == os.Getpid() {
			break
		}
		if tree := w.treeNamedIn(session.Lookup(q.Environment())); tree != nil {
			p.tree = cmp.Or(w.treeInRun(q), tree)
			break
		}
	}
	return p.tree
}

func (w *Watch) treeNamedIn(getenv func(string) string) *processTree {
	origin, ok := state.ParseOrigin(getenv(state.OriginVar))
	isLine := ok && origin.Command != "" && places.IsID(origin.ID)
	if !isLine || getenv(places.StateVar) != w.config.Line.StateDir {
		return nil
	}
	if origin.ID == w.rootTree.origin.ID {
		return w.rootTree
	}
	for _, tree := range w.trees {
		if tree.origin.ID == origin.ID {
			return tree
		}
	}
	return &processTree{origin: origin, session: getenv(session.Var), isJob: true}
}

// threadGroup returns the process that a thread is part of.
func threadGroup(p *process) int {
	if pid, err := strconv.Atoi(p.status("Tgid")); err == nil {
		return pid
	}
	return p.tid
}

// lineAt returns the line that a call from a tree is part of.
func (w *Watch) lineAt(tree *processTree) *line {
	now := time.Now()
	l := tree.unnamedLine
	if tree.origin.ID != "" {
		l = w.lines[tree.origin.ID]
	}
	if l != nil && now.Sub(l.since) > longest && !w.hasPendingCall(l) {
		w.finishLater(l)
		l = nil
	}
	if w.latest != nil && w.latest != l {
		// What the lines that are over have left is noted before this one changes it.
		w.finishWhere(func(other *line) bool { return other != l && (other.isOver() || other.isQuietJob()) })
	}
	if l == nil {
		l = w.newLine(tree, now)
	}
	w.latest = l
	l.last = now
	return l
}

func (w *Watch) finishWhere(isOver func(*line) bool) {
	for _, l := range w.lines {
		if !w.hasPendingCall(l) && isOver(l) {
			w.finishLater(l)
		}
	}
}

// dirOf returns the working directory of a process, or with 0 of the first.
func (w *Watch) dirOf(pid int) string {
	pid = cmp.Or(pid, int(w.firstPID.Load()))
	if dir := (session.Process{PID: pid}).Dir(); fsx.Exists(dir) {
		return dir
	}
	return w.config.Line.Dir
}

// begin also ends what the trees had been doing without a line.
func (w *Watch) begin(tree *processTree, origin state.Origin, scope Scope) {
	w.dropFinishedCalls(0)
	w.finishWhere(func(l *line) bool { return l.isUnnamed() || l.isOver() || l.isQuietJob() })
	tree.origin = origin
	tree.scope = scope
	for _, p := range w.processes {
		p.tree = nil
	}
	if scope.MayWrite {
		w.lineAt(tree).open()
	}
}

func (w *Watch) end(tree *processTree, origin state.Origin) (outcome Outcome) {
	w.awaitAllCalls()
	w.folders.forget()
	if w.skipped.Swap(0) > 0 {
		w.lineAt(tree).miss(errSkipped)
	}
	if l := w.lines[origin.ID]; l != nil {
		outcome = w.finish(l)
	}
	switch tree.role {
	case OneLine:
		tree.isJob = true
	case Shell:
		tree.origin = state.Origin{}
		tree.scope = Scope{}
	case Wrapped:
		w.finishWhere(func(l *line) bool { return cmp.Or(l.tree, w.rootTree).run == tree.run })
	}
	w.forgetProcesses()
	return outcome
}

// addJobTrees leaves the shell's new jobs with the line that started them.
func (w *Watch) addJobTrees(origin state.Origin) {
	leader := int(w.firstPID.Load())
	for _, pid := range append(parent.Children(leader), w.reap()...) {
		if tree := w.trees[pid]; tree == nil || !tree.isAlive() {
			w.addTree(pid, &processTree{origin: origin, scope: w.rootTree.scope, session: w.rootTree.session, isJob: true})
		}
	}
}
