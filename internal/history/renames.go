package history

import (
	"maps"
	"slices"
	"sync"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// This file follows the renames that other steps have made since.

// movesIn returns those of one record, oldest first.
func (h *History) movesIn(r *store.Record) []Group {
	return slices.DeleteFunc(h.Describe(Step{Records: []*store.Record{r}}).Groups, func(g Group) bool { return g.Verb != Moved })
}

// renamedIn returns the new path of what a record has moved, by its old one, also if it has edited that.
func (h *History) renamedIn(r *store.Record) map[string]string {
	batches, _ := h.Read([]*store.Record{r}, nil)
	renamed := renamedBy(batches)
	for _, move := range h.movesIn(r) {
		renamed[move.Path] = move.To
	}
	return renamed
}

// oldPathsIn is renamedIn the other way round.
func (h *History) oldPathsIn(r *store.Record) map[string]string {
	old := map[string]string{}
	for from, to := range h.renamedIn(r) {
		old[to] = from
	}
	return old
}

// FormerPaths returns the path under which some records changed what is now at another, for those
// of some paths to which their undo would follow it.
func (h *History) FormerPaths(records []*store.Record, paths []string) map[string]string {
	former := map[string]string{}
	for _, path := range paths {
		former[path] = path
	}
	for later := range h.Store.RecordsWhere(records[0].Name, nil) {
		old := sync.OnceValue(func() map[string]string { return h.oldPathsIn(later) })
		for now, then := range former {
			if MayTouch(later, then) {
				former[now] = newPath(then, old())
			}
		}
	}
	maps.DeleteFunc(former, func(now, then string) bool { return now == then })
	if len(former) == 0 {
		return nil
	}
	p := h.newPlanner(Request{Records: records, Paths: slices.Collect(maps.Values(former))})
	defer p.view.close()
	batches, _ := h.readRequest(p.Request)
	p.followRenames(batches)
	followed := pathsIn(batches)
	maps.DeleteFunc(former, func(now, _ string) bool { return !followed[now] })
	return former
}

// vacatedBy returns the paths from which a record has moved something.
func (h *History) vacatedBy(r *store.Record) fsx.PathSet {
	batches, _ := h.Read([]*store.Record{r}, nil)
	return pathSet(slices.Collect(maps.Values(originsIn(batches))))
}

// newPathsOf returns where a record has moved any of some paths.
func (h *History) newPathsOf(paths fsx.PathSet, r *store.Record) fsx.PathSet {
	moved := fsx.PathSet{}
	for from, to := range h.renamedIn(r) {
		if paths[from] {
			moved[to] = true
		}
	}
	return moved
}

// followRenames gives changes the paths that their files have now, where steps that are not
// being taken back have renamed them since. Batches come newest first.
func (p *planner) followRenames(batches [][]Change) {
	project := string(p.oldest().Project)
	since := slices.Collect(p.store.RecordsWhere(p.oldest().Name, nil))
	others := slices.DeleteFunc(p.history.Standing(since), func(r *store.Record) bool {
		return p.isAsked[r.Name] || !MayTouch(r, project) || takesBackAny(r, p.isAsked) || (r.IsUndo() && !r.Finished)
	})
	goingBack := sync.OnceValue(func() carriers { return p.foldersGoingBack(batches) }) // which bring along what has been renamed in them
	held := pathsIn(batches)
	left, arrived := fsx.PathSet{}, fsx.PathSet{}
	vacatedBy := map[string]fsx.PathSet{}
	for _, other := range slices.Backward(others) {
		if !held[string(other.Top)] {
			continue
		}
		renamed := p.history.renamedIn(other)
		maps.Copy(p.renamedSince, renamed)
		made := sync.OnceValue(func() fsx.PathSet { return madeIn(batches) })
		maps.DeleteFunc(renamed, func(from, to string) bool {
			if !held[from] || !fsx.Within(to, project) || left.Covers(to) || goingBack().isOnlyCarrying(from) {
				return true
			}
			// What has taken another's place, as a backup does, is no longer the steps' to remove or rewrite.
			taker := p.takerOf(to, other)
			if taker == nil {
				return false
			}
			if vacatedBy[taker.Name] == nil {
				vacatedBy[taker.Name] = p.history.vacatedBy(taker)
			}
			isOtherLost := !held[to] && !vacatedBy[taker.Name].Covers(to)
			return isOtherLost || made()[from]
		})
		if len(renamed) == 0 {
			continue
		}
		staying := p.leftBehind(batches, other, renamed)
		rebase(batches, other.Name, renamed, func(path string) bool {
			top, stays := staying.Covering(path)
			arrival, _ := arrived.Covering(path)
			return stays && len(arrival) <= len(top) // what was moved into a folder since goes with that
		})
		maps.Copy(left, staying)
		for _, to := range renamed {
			goingBack().changed[to] = true
			arrived[to] = !held[to]
		}
		held = pathsIn(batches)
	}
}

// pathsIn returns the paths of some changes, and all that those lie in.
func pathsIn(batches [][]Change) fsx.PathSet {
	paths := fsx.PathSet{}
	for _, batch := range batches {
		for _, c := range batch {
			addWithFolders(paths, c.Path)
		}
	}
	return paths
}

// madeIn is pathsIn for what the changes have made, and not only moved.
func madeIn(batches [][]Change) fsx.PathSet {
	paths := fsx.PathSet{}
	for path := range ownFilesOf(batches) {
		addWithFolders(paths, path)
	}
	return paths
}

func addWithFolders(paths fsx.PathSet, path string) {
	if path != "" {
		paths.AddAbove(path)
		paths[path] = true
	}
}

// takerOf returns the last record that took something else away from a path, by the time that one
// moved a file there, or nil. Those that are being taken back do not count.
func (p *planner) takerOf(path string, moving *store.Record) (taker *store.Record) {
	var arrived store.Version
	for _, c := range p.later()[path] {
		if c.Record.Name == moving.Name && c.After.Exists() {
			arrived = c.After
		}
	}
	for above := range fsx.Upwards(path) {
		for _, c := range p.later()[above] {
			isOthers := c.Record.Name <= moving.Name && !p.isAsked[c.Record.Name]
			tookIt := c.Before.Exists() && (above == path || c.Before.Whole) && !c.After.SameInode(c.Before)
			isLater := taker == nil || taker.Name < c.Record.Name
			if isOthers && tookIt && isLater && !c.Before.SameInode(arrived) {
				taker = c.Record
			}
		}
	}
	return taker
}

// leftBehind returns the paths whose changes stay there and below, though a record has renamed what they had: that was
// not the steps' own, as they had deleted theirs, or someone has put all of it there again, as from a backup.
func (p *planner) leftBehind(batches [][]Change, other *store.Record, renamed map[string]string) fsx.PathSet {
	isLater := func(batch []Change) bool { return len(batch) > 0 && batch[0].Record.Name > other.Name }
	held := sync.OnceValue(func() fsx.PathSet { return pathsIn(slices.DeleteFunc(slices.Clone(batches), isLater)) })
	broughtBy := map[string]fsx.PathSet{} // where each later record has moved the batches' files, as when they are numbered anew
	isOwnArrival := func(c Change) bool {
		switch {
		case !c.After.Exists() || c.Record.Name < other.Name:
			return false
		case c.Record.Name == other.Name:
			return true
		case c.Before.Exists():
			return false
		case p.isAsked[c.Record.Name]:
			return true
		}
		if broughtBy[c.Record.Name] == nil {
			broughtBy[c.Record.Name] = p.history.newPathsOf(held(), c.Record)
		}
		return broughtBy[c.Record.Name].Covers(c.Path)
	}
	tookAnother := func(c Change) bool { return c.Record.Name > other.Name && c.Before.Exists() }
	tops := pathSet(fsx.Outermost(slices.Collect(maps.Keys(renamed))))
	left, seen, refilled, lacking := fsx.PathSet{}, fsx.PathSet{}, fsx.PathSet{}, fsx.PathSet{}
	for _, batch := range batches {
		for _, c := range batch {
			top, wasRenamed := tops.Covering(c.Path)
			if !wasRenamed || seen[c.Path] || c.Record.Name >= other.Name {
				continue
			}
			seen[c.Path] = true
			switch {
			case !c.After.Exists() && renamed[c.Path] != "":
				left[c.Path] = true
			case fsx.Exists(c.Path) && !slices.ContainsFunc(p.later()[c.Path], isOwnArrival):
				refilled[top] = true
			case c.After.Exists() && !slices.ContainsFunc(p.later()[c.Path], tookAnother):
				lacking[top] = true
			}
		}
	}
	maps.DeleteFunc(refilled, func(top string, _ bool) bool { return lacking[top] })
	maps.Copy(left, refilled)
	return left
}

// rebase renames the paths of the changes that were recorded before a name, unless they stay.
// A file that so comes to the path of another, whose change is no older, keeps its name for what it was.
func rebase(batches [][]Change, before string, renamed map[string]string, stays func(path string) bool) {
	type holder struct {
		change  *Change
		oldPath string
	}
	holders, keepsName := map[string]holder{}, fsx.PathSet{}
	for _, batch := range batches {
		var moving []*Change
		for i, c := range batch {
			switch path := newPath(c.Path, renamed); {
			case c.Record.Name >= before, stays(c.Path), keepsName[c.Path]:
			case path == c.Path:
				holders[path] = holder{&batch[i], c.Path}
			default:
				moving = append(moving, &batch[i])
			}
		}
		for _, c := range moving {
			path := newPath(c.Path, renamed)
			other, isHeld := holders[path]
			collides := isHeld && other.oldPath != c.Path
			keepsName[c.Path] = collides
			switch {
			case collides && !c.After.Exists():
				continue
			case collides:
				takePlace(c, other.change)
				delete(holders, path)
			case !c.After.Exists():
				holders[path] = holder{c, c.Path}
			}
			c.Path = path
		}
	}
	isEmpty := func(c Change) bool { return !c.Before.Exists() && !c.After.Exists() && c.Missed == "" }
	for i := range batches {
		batches[i] = slices.DeleteFunc(batches[i], isEmpty)
	}
}

// takePlace has the file that a change left replace what another began with, and leave its own path empty.
func takePlace(c, other *Change) {
	own := c.Change
	c.Change = other.Change
	c.After = own.After
	other.Change = own
	other.After = store.Version{}
}

func newPath(path string, renamed map[string]string) string {
	for above := range fsx.Upwards(path) {
		if to, ok := renamed[above]; ok {
			return fsx.Rebase(path, above, to)
		}
	}
	return path
}

// unfollowProject is for a step that renamed the project itself. The records before it are read
// with the new name, and are taken back once the project has its old one again.
func (p *planner) unfollowProject(batches [][]Change) {
	for _, r := range p.Records[:len(p.Records)-1] {
		if r.ProjectID != "" {
			continue
		}
		for _, move := range p.history.movesIn(r) {
			if move.To == string(r.Project) {
				rebase(batches, r.Name, map[string]string{move.To: move.Path}, func(string) bool { return false })
			}
		}
	}
}

// ProjectAfter returns where a step has left its project. It may have renamed that.
func ProjectAfter(project string, operations []Operation) string {
	for _, g := range Groups(operations) {
		if g.Verb == Moved && fsx.Within(project, g.Path) {
			return fsx.Rebase(project, g.Path, g.To)
		}
	}
	return project
}
