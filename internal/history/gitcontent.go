package history

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

const (
	// maxCompared bounds the bytes that are read to tell whether git has them. A larger loss is announced unasked.
	maxCompared = 64 << 20
	// mostUnstaged bounds the files that are read for a notice in the same way, unless a stash is likely to have them.
	mostUnstaged = 2000
	// mostCommits bounds those of a step in which a lost file is looked for.
	mostCommits = 4
	// mostLookedUp is the number of paths above which a whole commit is listed. Git reads a folder anew for each path.
	mostLookedUp = 200
)

// worktreeFiles tells which blobs the files of a worktree are.
type worktreeFiles struct {
	store       *store.Store
	top, folder string
	// worktree is as splitWorktree gives it, and step is nil if git's state did not change.
	worktree string
	step     *gitStep
	format   git.ObjectFormat
	// indexes has the one that is there, and then any from before the step.
	indexes []datedIndex
	read    int64
	// hasStashed is set if the step has added to the stash.
	hasStashed bool
	// stashedEdits returns the paths at which that has a content that git did not have before.
	stashedEdits func() fsx.PathSet
	// takenIn returns what it has got from another commit, as by a pull, unless it has made one itself.
	takenIn func() map[string]git.BlobChange
	// isSwitch is set if git has written the files, so that one may be as young as the index.
	isSwitch bool
}

type datedIndex struct {
	git.Index
	modified int64
}

func newWorktreeFiles(s *store.Store, top string, step *gitStep) *worktreeFiles {
	own, common := git.Folders(top)
	w := &worktreeFiles{store: s, top: top, folder: own, step: step, format: git.FormatOf(common)}
	w.hasStashed = step != nil && len(step.logged(stashRef)) > 0
	w.stashedEdits = sync.OnceValue(w.readStashedEdits)
	w.takenIn = sync.OnceValue(w.readTakenIn)
	if own != common {
		w.worktree = strings.TrimPrefix(own, common+"/") + "/"
	}
	if step != nil {
		if c, changed := step.changes[own+"/index"]; changed {
			before, _ := step.before.index(w.worktree + "index")
			after, _ := step.after.index(w.worktree + "index")
			w.indexes = []datedIndex{{after, c.After.Modified}, {before, c.Before.Modified}}
			return w
		}
	}
	now, modified := git.ReadIndex(own, w.format)
	w.indexes = []datedIndex{{now, modified}}
	return w
}

func (w *worktreeFiles) relative(path string) string { return strings.TrimPrefix(path, w.top+"/") }

// blobsOf returns the names that git may have for a version's content. An index knows it
// without a reading, and despite any filter.
func (w *worktreeFiles) blobsOf(path string, v store.Version) []string {
	if blobs := w.knownBlobs(path, v); blobs != nil {
		return blobs
	}
	return w.readBlobs(path, v)
}

// holds reports whether a version is what a commit has as a blob, which is null for nothing.
func (w *worktreeFiles) holds(path string, v store.Version, blob string) bool {
	if !v.Exists() || v.IsFolder() {
		return git.IsNull(blob)
	}
	return slices.Contains(w.blobsOf(path, v), blob)
}

func (w *worktreeFiles) knownBlobs(path string, v store.Version) []string {
	if v.Mode.IsLink() {
		return []string{w.format.BlobName([]byte(v.Target))}
	}
	for _, index := range w.indexes {
		for _, e := range index.At(w.relative(path)) {
			isSettled := v.Modified < index.modified || (w.isSwitch && v.Modified == index.modified)
			if e.Describes(time.Unix(0, v.Modified), v.Size) && isSettled {
				return []string{e.Object()}
			}
		}
	}
	return nil
}

func (w *worktreeFiles) readBlobs(path string, v store.Version) []string {
	w.read += v.Size
	if w.read > maxCompared || !v.Mode.IsFile() {
		return nil
	}
	content, err := New(w.store).Content(path, v)
	if err != nil {
		return nil
	}
	blobs := []string{w.format.BlobName(content)}
	if bytes.Contains(content, []byte("\r\n")) {
		blobs = append(blobs, w.format.BlobName(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))))
	}
	return blobs
}

// commits names those that git still leads to, and that may have what the step took.
func (w *worktreeFiles) commits() []string {
	commits := []string{"HEAD"}
	if w.step == nil {
		return commits
	}
	for _, e := range w.step.logged(w.worktree + "HEAD") {
		if !slices.Contains(commits, e.Old) && len(commits) < mostCommits {
			commits = append(commits, e.Old)
		}
	}
	var stashes []string
	if w.hasStashed {
		stashes = append(stashes, stashRef)
	}
	for _, name := range []string{"rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"} {
		stash, _ := w.step.after.read(w.worktree + name) // or what is in it counts as lost
		stashes = append(stashes, strings.Fields(string(stash))...)
	}
	for _, stash := range stashes { // its parents have what was staged, and the untracked files
		commits = append(commits, stash, stash+"^2", stash+"^3")
	}
	return commits
}

// lacking returns those of some paths whose content, given by its blobs, is neither staged nor committed.
func (w *worktreeFiles) lacking(blobs map[string][]string) []string {
	has := map[string]bool{}
	isHad := func(_ string, blobs []string) bool {
		return slices.ContainsFunc(blobs, func(blob string) bool { return has[blob] })
	}
	for path := range blobs {
		for _, e := range w.indexes[0].At(w.relative(path)) {
			has[e.Object()] = true
		}
	}
	maps.DeleteFunc(blobs, isHad)
	if len(blobs) == 0 {
		return nil
	}
	for _, object := range w.indexes[0].Among(slices.Concat(slices.Collect(maps.Values(blobs))...)) {
		has[object] = true
	}
	maps.DeleteFunc(blobs, isHad)
	for _, object := range w.committedAt(blobs) {
		has[object] = true
	}
	maps.DeleteFunc(blobs, isHad)
	return slices.Sorted(maps.Keys(blobs))
}

// committedAt returns the objects that the commits have at some paths, and perhaps others. Without an answer, git has none.
func (w *worktreeFiles) committedAt(blobs map[string][]string) (objects []string) {
	if len(blobs) > mostLookedUp {
		for _, commit := range w.commits() {
			for _, blob := range git.DiffCommits(w.folder, w.format.EmptyTree(), commit) {
				objects = append(objects, blob.New)
			}
		}
		return objects
	}
	var names []string
	for _, commit := range w.commits() {
		for path := range blobs {
			if !strings.Contains(path, "\n") {
				names = append(names, commit+":"+w.relative(path))
			}
		}
	}
	return git.Resolve(w.folder, names)
}

// A gitContent knows which files git can give back.
type gitContent struct {
	store *store.Store
	steps []gitStep
	// tops has the worktree around each folder, or "".
	tops      map[string]string
	worktrees map[string]*worktreeFiles
}

// around returns the worktree that a path lies in, or nil.
func (g *gitContent) around(path string) *worktreeFiles {
	dir := fsx.Parent(path)
	if _, known := g.tops[dir]; !known {
		g.tops[dir] = places.Repository(dir)
	}
	top := g.tops[dir]
	if _, known := g.worktrees[top]; !known {
		g.worktrees[top] = nil
		if _, common := git.Folders(top); common != "" {
			var step *gitStep
			if i := slices.IndexFunc(g.steps, func(s gitStep) bool { return s.folder == common }); i >= 0 {
				step = &g.steps[i]
			}
			g.worktrees[top] = newWorktreeFiles(g.store, top, step)
		}
	}
	return g.worktrees[top]
}

// without leaves out the operations that took only what git has.
func (g *gitContent) without(operations []Operation) []Operation {
	asked := map[*worktreeFiles]map[string][]string{}
	// lost has each path at or below which git lacks something.
	lost := fsx.PathSet{}
	unstaged := 0
	for _, o := range operations {
		w := g.around(o.Path)
		if w != nil && asked[w] == nil {
			asked[w] = map[string][]string{}
		}
		lost[o.Path] = w == nil || o.Before.IsFolder() || !g.eachFile(o, func(path string, v store.Version) bool {
			blobs := w.knownBlobs(path, v)
			if blobs == nil && (unstaged < mostUnstaged || w.hasStashed) {
				unstaged++
				blobs = w.readBlobs(path, v)
			}
			if blobs != nil {
				asked[w][path] = blobs
			}
			return blobs != nil
		})
	}
	for w, blobs := range asked {
		for _, path := range w.lacking(blobs) {
			for dir := range fsx.Upwards(path) {
				lost[dir] = true
			}
		}
	}
	return slices.DeleteFunc(operations, func(o Operation) bool { return !lost[o.Path] })
}

// eachFile visits the work that an operation took, and reports whether it came to the end.
func (g *gitContent) eachFile(o Operation, visit func(path string, v store.Version) bool) bool {
	if !o.Before.Whole {
		return visit(o.Path, o.Before)
	}
	top, err := g.store.Item(o.Before)
	return err == nil && fsx.Walk(top, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool {
		below := e.Path[len(top.Path):]
		return !e.Stat.Mode.IsFile() || e.Stat.Size == 0 || visit(o.Path+below, store.InTree(o.Before, below, e))
	}})
}

// checkedOut returns the files that a step which ran git wrote over with a version that git had already.
func (g *gitContent) checkedOut(operations []Operation) fsx.PathSet {
	found := fsx.PathSet{}
	asked, paths := map[*worktreeFiles][]string{}, map[string][]string{}
	for _, o := range operations {
		if o.Verb != Replaced || !g.ranGit(o.Record) {
			continue
		}
		w := g.around(o.Path)
		if w == nil || w.stashedEdits()[o.Path] {
			continue
		}
		staged := w.indexes[0].At(w.relative(o.Path))
		switch {
		case len(staged) == 1 && staged[0].Describes(time.Unix(0, o.Before.Modified), o.Before.Size):
		case len(staged) == 1 && staged[0].Seen().After(o.Record.Began.Add(-stampLag)): // the step may have edited it again
			blob := staged[0].Object()
			found[o.Path] = !w.isNew(blob) || w.takenIn()[w.relative(o.Path)].New == blob
		default:
			for _, blob := range slices.DeleteFunc(w.blobsOf(o.Path, o.After), w.isNew) {
				if paths[blob] == nil {
					asked[w] = append(asked[w], blob)
				}
				paths[blob] = append(paths[blob], o.Path)
			}
		}
	}
	for w, blobs := range asked {
		for _, blob := range git.Resolve(w.folder, blobs) {
			maps.Copy(found, pathSet(paths[blob]))
		}
	}
	return found
}

func (g *gitContent) ranGit(r *store.Record) bool {
	return len(g.steps) > 0 || strings.Contains(string(r.Command), "git ")
}

func (w *worktreeFiles) readTakenIn() map[string]git.BlobChange {
	moves := w.step.logged(w.worktree + "HEAD")
	commits := func(e git.LogEntry) bool {
		action, _, _ := strings.Cut(e.Message, ": ")
		return strings.HasPrefix(action, "commit") || strings.HasSuffix(action, "(continue)") || action == "am"
	}
	if len(moves) == 0 || slices.ContainsFunc(moves, commits) {
		return nil
	}
	return git.DiffCommits(w.folder, moves[0].Old, moves[len(moves)-1].New)
}

func (w *worktreeFiles) readStashedEdits() fsx.PathSet {
	paths := fsx.PathSet{}
	if w.hasStashed {
		for name, blobs := range git.DiffCommits(w.folder, stashRef+"^", stashRef) {
			paths[fsx.Join(w.top, name)] = w.isNew(blobs.New)
		}
	}
	return paths
}

// isNew reports whether the step has added an object.
func (w *worktreeFiles) isNew(object string) bool {
	if w.step == nil {
		return false
	}
	_, isAdded := w.step.changes[w.step.path("objects/"+object[:2]+"/"+object[2:])]
	return isAdded
}

// lostStaged lists the files that had a version in the index alone, which has gone without
// another being added.
func (g *gitContent) lostStaged(except fsx.PathSet) (paths []string) {
	for _, step := range g.steps {
		if step.makesObjects() {
			continue
		}
		for _, c := range step.changed(roleIndex) {
			worktree, _ := splitWorktree(step.name(c.Path))
			if w := g.around(step.top(worktree) + "/.git"); w != nil && len(w.indexes) > 1 {
				paths = append(paths, w.lostStaged(except)...)
			}
		}
	}
	return paths
}

func (w *worktreeFiles) lostStaged(except fsx.PathSet) []string {
	blobs := map[string][]string{}
	now, before := w.indexes[0], w.indexes[1]
	for _, name := range before.Diff(now.Index) {
		path, entries := fsx.Join(w.top, name), before.At(name)
		if len(entries) != 1 || !entries[0].NeedsObject() || except[path] { // a conflict's versions are from commits
			continue
		}
		blob := entries[0].Object()
		file, err := fsx.EntryAt(path)
		isInFile := err == nil && slices.Contains(w.blobsOf(path, store.VersionOf(file)), blob)
		if !isInFile && blob != w.format.BlobName(nil) {
			blobs[path] = []string{blob}
		}
	}
	return w.lacking(blobs)
}
