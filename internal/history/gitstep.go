package history

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

var errUnseenChange = errors.New("it was changed unseen")

// A repository is a git folder, with what some records did in it. Its names are paths from that folder.
type repository struct {
	history *History
	folder  string
	format  git.ObjectFormat
	// spans come newest first.
	spans    []span
	timeline *timeline
	// worktrees has each as splitWorktree gives it.
	worktrees []string
	packed    map[store.Version]git.PackedRefs
	// tables has the reftables that have been read, and stacks the same by the versions of their lists.
	tables    map[string]*git.Reftable
	stacks    map[store.Version]git.Stack
	meanwhile func() laterChanges
	// indexes has the two that were read last. One of a large project takes as long to read as git's own work.
	indexes [2]readIndex
	// editedTops returns the worktrees in which any of the records has changed files.
	editedTops func() fsx.PathSet
	// err is the first failure to read something. Whatever was concluded since is void.
	err error
}

type readIndex struct {
	version store.Version
	git.Index
}

// repositories gathers changes, which come newest first, by their git folders.
type repositories struct {
	history  *History
	byFolder map[string]*repository
	// workDirs has the folders in which each record changed other files.
	workDirs map[*store.Record]fsx.PathSet
}

func newRepositories(h *History) *repositories {
	return &repositories{h, map[string]*repository{}, map[*store.Record]fsx.PathSet{}}
}

func (all *repositories) addOrdinary(c Change) {
	if c.Path != "" && !c.Flags.Has(store.Routine) {
		addTo(all.workDirs, c.Record, fsx.Parent(c.Path))
	}
}

func (all *repositories) add(c Change, folder, name string) {
	r := all.byFolder[folder]
	if r == nil {
		r = &repository{
			history: all.history, folder: folder, format: git.FormatOf(folder),
			packed: map[store.Version]git.PackedRefs{}, tables: map[string]*git.Reftable{}, stacks: map[store.Version]git.Stack{},
		}
		all.byFolder[folder] = r
	}
	changes := []Change{c}
	if role := roleOf(name); c.After.Whole && role != roleObject && role != roleLeft {
		changes = openMadeTree(c)
	}
	for _, c := range changes {
		r.spans = addOlder(r.spans, c)
	}
}

// openMadeTree returns a change for each entry of a tree that a step made. What has been
// written since can no longer be read as the step left it.
func openMadeTree(tree Change) (changes []Change) {
	top, err := fsx.EntryAt(tree.Path)
	if err != nil {
		return nil
	}
	for below, e := range walk(top) {
		c := tree
		c.Path = e.Path
		if below != "" {
			c.Before = store.Version{}
		}
		c.After = store.VersionOf(e)
		if !tree.ended().IsZero() && isNewer(e.Stat, tree) {
			c.After.Modified = 0
		}
		changes = append(changes, c)
	}
	return changes
}

// each calls visit with every repository and its steps, which come newest first.
func (all *repositories) each(visit func(*repository, []gitStep)) {
	editedTops := sync.OnceValue(func() fsx.PathSet {
		var dirs []string
		for _, some := range all.workDirs {
			dirs = slices.AppendSeq(dirs, maps.Keys(some))
		}
		return repositoriesAround(dirs)
	})
	maps.DeleteFunc(all.byFolder, func(_ string, r *repository) bool { return len(r.spans) == 0 })
	// fetchers has the git folders in which each record changed a remote-tracking ref.
	fetchers := map[*store.Record]fsx.PathSet{}
	for folder, r := range all.byFolder {
		r.timeline = &timeline{store: all.history.Store, folder: folder, oldest: r.spans[len(r.spans)-1].record}
		r.findWorktrees()
		r.editedTops = editedTops
		r.meanwhile = sync.OnceValue(r.readMeanwhile)
		for _, s := range r.spans {
			r.readTables(s)
			for path := range s.changes {
				if strings.HasPrefix(r.name(path), "refs/remotes/") {
					addTo(fetchers, s.record, folder)
				}
			}
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(all.byFolder)) {
		r := all.byFolder[folder]
		var steps []gitStep
		for _, s := range r.spans {
			if wasPushedTo := r.isBare() && len(fetchers[s.record]) > 0 && !fetchers[s.record][folder]; !wasPushedTo {
				steps = append(steps, r.step(s, all.workDirs[s.record]))
			}
		}
		if len(steps) > 0 {
			visit(r, steps)
		}
	}
}

func (r *repository) path(name string) string { return filepath.Join(r.folder, name) }

func (r *repository) name(path string) string {
	if name, inside := strings.CutPrefix(path, r.folder+"/"); inside {
		return name
	}
	_, name, _ := gitFolderOf(path)
	return name
}

func (r *repository) isBare() bool { return !strings.Contains(r.folder+"/", "/.git/") }

func (r *repository) findWorktrees() {
	if !r.isBare() {
		r.worktrees = []string{""}
	}
	ids, _ := fsx.List(fsx.Cwd, r.path("worktrees"))
	for _, id := range ids {
		r.worktrees = append(r.worktrees, "worktrees/"+id+"/")
	}
}

// top returns the folder that has a worktree's files.
func (r *repository) top(worktree string) string {
	target := strings.TrimSpace(fsx.ReadSmall(fsx.Cwd, r.path(worktree+"gitdir")))
	if target == "" { // a submodule has it in its settings
		_, setting, _ := strings.Cut(fsx.ReadSmall(fsx.Cwd, r.path("config")), "\tworktree = ")
		target, _, _ = strings.Cut(setting, "\n")
		if target == "" {
			return fsx.Parent(r.folder)
		}
		target += "/.git"
	}
	if !filepath.IsAbs(target) {
		target = r.path(worktree + target)
	}
	return fsx.Physical(fsx.Parent(target))
}

func (r *repository) fail(name string, err error) {
	if r.err == nil && err != nil {
		r.err = fmt.Errorf("its %s cannot be read as it was: %w", name, err)
	}
}

// A gitState is a repository at one moment.
type gitState struct {
	*repository
	at func(name string) (store.Version, error)
}

// read returns nothing where there is no file.
func (s gitState) read(name string) ([]byte, error) {
	if worktree, rest := splitWorktree(name); git.IsInStack(rest) {
		if stack, hasOne, err := s.stack(worktree); hasOne || err != nil {
			content := stack.File(rest)
			return content, cmp.Or(err, stack.Err())
		}
	}
	v, err := s.at(name)
	if err != nil || !v.Mode.IsFile() {
		return nil, err
	}
	return s.history.Content(s.path(name), v)
}

func (s gitState) file(name string) []byte {
	data, err := s.read(name)
	s.fail(name, err)
	return data
}

func (s gitState) packedRefs() git.PackedRefs {
	v, err := s.at("packed-refs")
	s.fail("packed-refs", err)
	if s.packed[v] == nil {
		s.packed[v] = git.ParsePackedRefs(s.file("packed-refs"))
	}
	return s.packed[v]
}

// ref returns a ref's value, which is "" if there is none.
func (s gitState) ref(name string) string {
	if value := strings.TrimSpace(string(s.file(name))); value != "" || !strings.HasPrefix(name, "refs/") {
		return value
	}
	return s.packedRefs()[name]
}

// log returns as much of a reflog as is known.
func (s gitState) log(name string) []git.LogEntry {
	data, _ := s.read(name)
	return git.ParseLog(data)
}

func (s gitState) index(name string) (git.Index, error) {
	v, err := s.at(name)
	if err != nil {
		return git.Index{}, err
	}
	for _, known := range s.indexes {
		if v.IsHashed() && v.SameContent(known.version) {
			return known.Index, nil
		}
	}
	data, err := s.read(name)
	if err != nil {
		return git.Index{}, err
	}
	index, err := git.ParseIndex(data, s.format)
	if err == nil {
		s.indexes = [2]readIndex{{v, index}, s.indexes[0]}
	}
	return index, err
}

// logOf returns the name of a ref's log.
func logOf(ref string) string {
	worktree, name := splitWorktree(ref)
	return worktree + "logs/" + name
}

// resolve returns the object that a ref leads to, or "".
func resolve(value func(ref string) string, ref string) string {
	if target := git.Target(value(ref)); target != "" {
		return value(target)
	}
	return value(ref)
}

// A gitStep is what one record did to a repository.
type gitStep struct {
	*repository
	span
	before, after gitState
	// foreign has the worktrees in which it did not work, and their branches. What changed
	// there while it ran may be someone else's doing.
	foreign map[string]bool
}

// state returns the repository on one side of a span.
func (r *repository) state(s span, side side) gitState {
	// A checkpoint sees every change, so a file with none on record is as it was, whatever its date.
	isCovered := sync.OnceValue(func() bool {
		_, common := git.Folders(string(s.record.Project))
		return r.history.Store.Settings.Checkpoint && (common == r.folder || fsx.Within(r.folder, string(s.record.Project)))
	})
	return gitState{r, func(name string) (store.Version, error) {
		v, sure := r.timeline.version(s, side, r.path(name))
		if !sure && v.Mode.IsFile() && !isCovered() {
			return v, errUnseenChange
		}
		return v, nil
	}}
}

// stateIn returns the repository as a view has it.
func (r *repository) stateIn(v *view) gitState {
	return gitState{r, func(name string) (store.Version, error) { return v.at(r.path(name)), nil }}
}

func (r *repository) step(s span, workDirs fsx.PathSet) gitStep {
	step := gitStep{repository: r, span: s, before: r.state(s, atStart), after: r.state(s, atEnd)}
	if len(r.worktrees) > 1 && !s.record.IsUndo() {
		step.findForeign(workDirs)
	}
	return step
}

func repositoriesAround(dirs []string) fsx.PathSet {
	return setOf(dirs, func(dir string) string { return places.Repository(fsx.Physical(dir)) })
}

func (s *gitStep) findForeign(workDirs fsx.PathSet) {
	workedIn := repositoriesAround(append(slices.Collect(maps.Keys(workDirs)), string(s.record.Dir)))
	visited := repositoriesAround(s.record.WorkDirs())
	// A commit elsewhere stays, if the step is taken back for something else.
	hasOtherWork := len(workDirs) > 0 || slices.ContainsFunc(s.worktrees, s.losesIn)
	isOwn := func(worktree string) bool {
		top := s.top(worktree)
		isAside := hasOtherWork && !s.losesIn(worktree) && !s.isNew(worktree) && !s.editedTops()[top]
		return workedIn[top] || ((visited[top] || s.isSeenIn(worktree)) && !isAside)
	}
	if !slices.ContainsFunc(s.worktrees, isOwn) {
		return
	}
	s.foreign = map[string]bool{}
	for _, worktree := range s.worktrees {
		if head := worktree + "HEAD"; !isOwn(worktree) && s.before.ref(head) != "" && s.after.ref(head) != "" {
			s.foreign[worktree+"HEAD"] = true
			s.foreign[git.Target(s.after.ref(head))] = true
		}
	}
}

// isSeenIn reports whether a change to a worktree's own state is known to be the step's.
func (s gitStep) isSeenIn(worktree string) bool {
	return slices.ContainsFunc([]string{"HEAD", "index", "gitdir"}, func(name string) bool {
		c, changed := s.changes[s.path(worktree+name)]
		return changed && !c.Flags.Has(store.Doubtful)
	})
}

// losesIn reports whether the step did more in a worktree than add, commit or switch.
func (s gitStep) losesIn(worktree string) bool {
	if entries := s.logged(worktree + "HEAD"); len(entries) > 0 {
		return slices.ContainsFunc(entries, isHarmful)
	}
	_, isMoved := s.changes[s.path(worktree+"gitdir")]
	index, hasOtherIndex := s.changes[s.path(worktree+"index")]
	return isMoved || (hasOtherIndex && s.unstages(index))
}

// isNew reports whether one of the records has made a worktree.
func (r *repository) isNew(worktree string) bool {
	return slices.ContainsFunc(r.spans, func(s span) bool {
		head, changed := s.changes[r.path(worktree+"HEAD")]
		return changed && !head.Before.Exists()
	})
}

// isForeign reports whether a name is that of another worktree's file or branch.
func (s gitStep) isForeign(name string) bool {
	worktree, rest := splitWorktree(name)
	if ref := strings.TrimPrefix(rest, "logs/"); worktree == "" && strings.HasPrefix(ref, "refs/") {
		return s.foreign[ref]
	}
	role := roleOf(name)
	isOfRepository := role == roleObject || role == roleSettings || role == roleTable
	isShared := worktree == "" && isOfRepository
	return !isShared && s.foreign[worktree+"HEAD"]
}

// changed returns its own changes that have a role, in the order of their paths.
func (s gitStep) changed(role gitRole) (changes []Change) {
	for _, c := range s.changes {
		if name := s.name(c.Path); roleOf(name) == role && !s.isForeign(name) {
			changes = append(changes, c)
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return fsx.ComparePaths(a.Path, b.Path) })
	return changes
}

// A refChange has a ref's values, whether it is loose or packed.
type refChange struct{ name, before, after string }

// refs returns the refs that it changed, in order, and the names of those of other worktrees.
func (s gitStep) refs() (changes []refChange, foreign []string) {
	var names []string
	for path, c := range s.changes {
		switch name := s.name(path); {
		case roleOf(name) == rolePackedRefs:
			before, after := s.before.packedRefs(), s.after.packedRefs()
			packed := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
			names = append(names, slices.DeleteFunc(packed, func(ref string) bool { return before[ref] == after[ref] })...)
		case c.Before.Mode.IsFile(), c.After.Mode.IsFile():
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if roleOf(name) != roleRef {
			continue
		}
		switch c := (refChange{name, s.before.ref(name), s.after.ref(name)}); {
		case c.before == c.after:
		case s.isForeign(name):
			foreign = append(foreign, name)
		default:
			changes = append(changes, c)
		}
	}
	return changes, foreign
}

// logs returns a ref's log before and after it, if it changed that.
func (s gitStep) logs(ref string) (before, after []git.LogEntry) {
	if _, changed := s.changes[s.path(logOf(ref))]; !changed {
		return nil, nil
	}
	return s.before.log(logOf(ref)), s.after.log(logOf(ref))
}

// logged returns the entries that it added to a ref's log.
func (s gitStep) logged(ref string) []git.LogEntry {
	before, after := s.logs(ref)
	entries := git.Missing(after, before)
	_, inOuter, _ := strings.Cut(s.folder, ".git/")
	for i, e := range entries {
		if e.Message == "" && ref == "HEAD" && strings.Contains(inOuter, "modules/") { // it has followed its parent's
			entries[i].Message = git.SwitchMessage
		}
	}
	return entries
}

// unlogged returns those that it dropped.
func (s gitStep) unlogged(ref string) []git.LogEntry { return git.Missing(s.logs(ref)) }

// RefName returns how people speak of a ref.
func RefName(ref string) string {
	if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		return "branch " + branch
	}
	if tag, ok := strings.CutPrefix(ref, "refs/tags/"); ok {
		return "tag " + tag
	}
	if worktree, rest := splitWorktree(ref); worktree != "" && rest == "HEAD" {
		return "worktree " + filepath.Base(worktree)
	}
	if ref == stashRef {
		return "the stash"
	}
	return ref
}
