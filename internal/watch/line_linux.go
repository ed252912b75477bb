package watch

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/regen"
	"safesh/internal/store"
	"safesh/internal/text"
)

const (
	// pause ends a line that has no other end.
	pause = time.Second
	// longest is how long a line runs before what it has done is folded.
	longest = time.Hour
	// tidyEvery is how often a line that runs on has the store's limits applied.
	tidyEvery = 10 * time.Second
)

// A line is what the watch knows of one since it was last folded.
type line struct {
	origin state.Origin
	scope  Scope
	// project is "" until it is needed.
	project string
	// tree is set while the line runs there, and nil for the jobs of one that has ended.
	tree *processTree
	// step is nil until the line is about to change something.
	step  Step
	begin func() Step
	// inUse is set while its step may hold locks of the store.
	inUse bool

	made    made
	results results
	// copies has the files whose content is kept, kept the paths of which any version is, and
	// noted the files whose mode is, and the paths whose events tell of any file that comes there.
	copies, kept, noted lossyMap[bool]
	// newFolders has the paths of the folders that it has made.
	newFolders lossyMap[newEntry]
	// passed has the folders that something older has passed through. Its way back has to be on record.
	passed lossyMap[bool]
	// doomed has the latest repositories whose git folders are being deleted.
	doomed []string
	// edited has the latest paths of work that it has changed.
	edited                 []string
	hasMoved, missedUnseen bool
	// hasUnfinishedCall is set if one of its calls was still under way when the watch gave up waiting.
	hasUnfinishedCall bool
	// last is the time of its latest call, and lastWork of the latest that changed work.
	since, last, lastWork, tidied time.Time
	unprivileged                  string
}

// newLine returns the next line of a tree.
func (w *Watch) newLine(tree *processTree, now time.Time) *line {
	l := &line{origin: tree.origin, scope: tree.scope, tree: tree, since: now, lastWork: now, tidied: now}
	kind := store.Line
	switch {
	case tree.origin.ID == "":
		kind = store.Unattended
		if tree.role == Wrapped {
			kind = store.Edit
		}
		l.origin = places.Begin("", cmp.Or(tree.name, betweenLines), w.dirOf(tree.pid))
		l.scope = Scope{IsPart: kind == store.Unattended}
		tree.unnamedLine = l
	case tree.isJob, tree.unattended:
		// Nobody is waiting for the later hours of a job.
		if tree.unattended || now.Sub(tree.origin.Began) >= longest {
			kind = store.Unattended
		}
		l.scope = Scope{IsPart: true, Names: tree.scope.Names}
		if tree.isJob {
			l.tree = nil
		}
	}
	l.begin = func() Step {
		context := w.config.Line
		if l.origin.ID != context.ID {
			context = places.Resolve(context.User, l.origin, tree.session)
		}
		return w.config.Begin(context, kind, l.scope)
	}
	w.lines[l.origin.ID] = l
	return l
}

func (w *Watch) baseStore() *store.Store {
	if w.store == nil {
		w.store = store.Open(w.config.Line)
	}
	return w.store
}

// open returns the recorder of the line's step, which it begins if need be.
func (l *line) open() *store.Recorder {
	if l.step == nil {
		l.step = l.begin()
	}
	l.inUse = true
	return l.step.Recorder()
}

// forgetIfFolded makes the line keep each file anew, once a command in it has had its events folded.
func (l *line) forgetIfFolded() {
	if l.step != nil && l.step.Recorder().WasFolded() {
		l.made = made{}
		l.copies = lossyMap[bool]{}
		l.forgetPaths()
	}
}

// forgetPaths is for when a folder moves, and other things come to have those paths.
func (l *line) forgetPaths() {
	l.kept = lossyMap[bool]{}
	l.noted = lossyMap[bool]{}
	l.newFolders = lossyMap[newEntry]{}
	l.results = results{}
}

func (l *line) names(path string) bool { return slices.Contains(l.scope.Names, text.Raw(path)) }

// noteWork keeps a line that ends at a pause from ending yet.
func (l *line) noteWork(t target) {
	if l.isUnnamed() && !l.open().Store().IsRoutinePath(t.Path, store.Version{Mode: t.Stat.Mode, Size: t.Stat.Size}) {
		const remembered = 64
		l.lastWork = l.last
		l.edited = append(l.edited[max(len(l.edited)-remembered, 0):], t.Path)
	}
}

func (l *line) notePassing(t target) { l.passed.put(folderKey(t.in.id.volume, t.in.id.inode), true) }

func (l *line) noteKept(t target) {
	l.kept.put(pathKey(t.Path), true)
	l.noteWork(t)
}

// A newEntry says how much a line is about to make at a path.
type newEntry uint8

const (
	newFile newEntry = iota
	// newFolder is for what may be one. Others may come to work in it too.
	newFolder
	// newTree stands for all that will be in it, so what the line makes there needs no event.
	newTree
)

// noteMade writes down that something is about to be at a path where nothing is.
func (l *line) noteMade(t target, entry newEntry) {
	if t.in.kind == foreignFolder || (l.tree != nil && l.tree.unattended) {
		return
	}
	r := l.open()
	above := l.newFolders.get(pathKey(t.in.path))
	if entry == newFolder && (above == newTree || !isListedByCheckpoint(r.Store(), t.Path)) {
		entry = newTree
	}
	if entry != newFile {
		l.newFolders.put(pathKey(t.Path), entry)
	}
	isKnownFile := entry == newFile && l.noted.get(pathKey(t.Path))
	if above == newTree || isKnownFile || r.Store().Owns(t.Path) {
		return
	}
	l.noted.put(pathKey(t.Path), true)
	event := store.Event{Kind: store.Touched, Change: store.Change{Path: t.Path}}
	if entry == newTree {
		event.After = store.Version{Mode: unix.S_IFDIR, Whole: true}
	}
	if above != newFolder {
		event.Kind = store.Made
		l.noteWork(t)
	}
	_ = r.Note(event) // it loses nothing
}

func isListedByCheckpoint(s *store.Store, folder string) bool {
	return fsx.Within(folder, s.Project) && !regen.Folder(fsx.Cwd, folder)
}

// wants reports whether a target's present version is to be kept. What the line has made
// itself is kept once, and only if it has lasted a while.
func (l *line) wants(t target) (flags store.Flags, wanted bool) {
	if l.made.isLink(t) {
		return store.Later, t.Stat.Links < 2
	}
	age := l.made.ageOf(t)
	if age == notMade {
		return 0, true
	}
	if t.Stat.Mode.IsDir() {
		wasPassed := l.passed.get(folderKey(t.Stat.Volume, t.Stat.Inode))
		if wasPassed {
			l.notePassing(t)
		}
		return store.Later, wasPassed
	}
	isToolsFile := regen.IsToolsFile(t.Path) // such as an editor's swap file, with a secret in it
	if age < store.Young || isToolsFile || l.open().Store().TempAround(t.Path) != "" {
		return store.Later, false
	}
	return store.Later, !l.kept.get(pathKey(t.Path))
}

func (l *line) miss(cause error) { l.open().Miss(fsx.Entry{}, store.Weight{}, 0, cause) }

// missUnseen records once that a process has done something that could not be seen.
// A successor sees no process at all under Yama, which must not make each daemon a loss.
func (l *line) missUnseen(routine bool) {
	if !l.missedUnseen {
		l.missedUnseen = true
		l.open().Miss(fsx.Entry{}, store.Weight{Routine: routine}, 0, errUnreadable)
	}
}

// releaseStore lets go of the store until the line's next call.
func (l *line) releaseStore() {
	if l.inUse {
		l.step.Recorder().Release()
		l.inUse = false
	}
}

// isUnnamed reports whether nobody has begun the line, so that it ends at a pause.
func (l *line) isUnnamed() bool { return l.tree != nil && l.tree.unnamedLine == l }

// isQuietJob reports whether a line has ended, and its jobs are doing nothing now.
func (l *line) isQuietJob() bool { return l.tree == nil && time.Since(l.last) > tickInterval }

// finish ends a line's step, and forgets the line.
func (w *Watch) finish(l *line) Outcome {
	delete(w.lines, l.origin.ID)
	if w.latest == l {
		w.latest = nil
	}
	if l.isUnnamed() {
		l.tree.unnamedLine = nil
	}
	outcome := Outcome{Unprivileged: l.unprivileged}
	if l.step != nil {
		l.checkResults()
		outcome.Notice = l.step.End(l.hasUnfinishedCall || w.hasPendingCall(l))
	}
	return outcome
}

// finishLater is finish for a line that nobody waits for, so that nobody tidies after it.
func (w *Watch) finishLater(l *line) {
	if w.finish(l).Recorded {
		l.step.Tidy(false)
	}
}

func (w *Watch) finishAll() {
	w.awaitAllCalls()
	w.finishWhere(func(*line) bool { return true })
}

// finishIfOver ends a line that is over, and reports whether it needs another look.
func (w *Watch) finishIfOver(l *line) (busy bool) {
	// What a line's jobs have made stays known for as long as that counts.
	jobsAreIdle := l.tree == nil && time.Since(l.last) > store.Young
	if !w.hasPendingCall(l) && (jobsAreIdle || l.isOver()) {
		w.finishLater(l)
		return false
	}
	awaitsResults := w.readResults(l)
	l.releaseStore()
	if l.step != nil && time.Since(l.tidied) > tidyEvery {
		l.tidied = time.Now()
		l.step.Tidy(false)
	}
	return l.tree == nil || l.isUnnamed() || l.tree.endsAtExit || awaitsResults
}

// isOver reports whether a line has ended without anyone saying so.
func (l *line) isOver() bool {
	if l.isUnnamed() {
		return time.Since(l.lastWork) > pause
	}
	return l.tree != nil && l.tree.pid != 0 && !l.tree.isAlive()
}
