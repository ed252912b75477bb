package history

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

// splitGit takes git's own changes out of some batches, which come newest first. What is left
// is taken back as files are, and so is a path in a git folder that the request names.
func (p *planner) splitGit(batches [][]Change) (files [][]Change, repos *repositories) {
	repos = newRepositories(p.history)
	layout := layoutOf(slices.Concat(batches...))
	staying := fsx.PathSet{}
	if p.NoGit {
		staying = initializedBy(batches, layout)
	}
	for _, batch := range batches {
		var left []Change
		for _, c := range batch {
			folder, name, found := layout.locate(c.Path)
			switch {
			case staying.Covers(c.Path):
				p.LeavesGit = true
				continue
			case !found:
				repos.addOrdinary(c)
			case p.NoGit:
				p.LeavesGit = true
				continue
			case layout.isGitsOwn(c, name) && (len(p.Paths) == 0 || p.named.Covers(folder)):
				repos.add(c, folder, name)
				continue
			}
			left = append(left, c)
		}
		files = append(files, left)
	}
	joinMadeRepositories(files)
	leaveNewObjects(files)
	p.ignoreIndexRefreshes(files)
	return files, repos
}

// initializedBy returns the git folders that some batches made in a folder that stays, as git init
// does. One that came with its folder, as in a clone, goes with that.
func initializedBy(batches [][]Change, layout gitLayout) fsx.PathSet {
	initialized := fsx.PathSet{}
	for _, batch := range batches {
		movedIn := setOf(slices.Collect(maps.Values(Round(batch).Moves())), func(to int) string { return batch[to].Path })
		for _, c := range batch {
			if filepath.Base(c.Path) != ".git" {
				continue
			}
			isMade := !c.Before.Exists() && !movedIn[c.Path] && !movedIn[c.Path+"/HEAD"]
			initialized[c.Path] = isMade && c.After.Mode.IsDir() && layout.stays(fsx.Parent(c.Path)) // the oldest change decides
		}
	}
	return initialized
}

// joinMadeRepositories gives the batch that made a git folder all that happened in it later,
// so that the folder goes whole or stays whole.
func joinMadeRepositories(batches [][]Change) {
	for i := range batches {
		for _, made := range slices.Clone(batches[i]) {
			if filepath.Base(made.Path) == ".git" && !made.Before.Exists() && made.After.IsFolder() {
				joinInto(batches[:i+1], made.Path)
			}
		}
	}
}

// joinInto moves the changes in a folder to the last of some batches, which made it.
func joinInto(batches [][]Change, folder string) {
	isInside := func(c Change) bool { return fsx.Within(c.Path, folder) }
	var joined []Change
	var newest *store.Record
	seen := fsx.PathSet{}
	for _, c := range slices.Concat(batches...) {
		if isTree(c) && (isInside(c) || fsx.Within(folder, c.Path)) {
			return
		}
		if isInside(c) && !seen[c.Path] {
			seen[c.Path] = true
			newest = cmp.Or(newest, c.Record)
			joined = append(joined, Change{Change: store.Change{Path: c.Path, After: c.After, Flags: c.Flags}, Record: newest})
		}
	}
	for i := range batches {
		batches[i] = slices.DeleteFunc(batches[i], isInside)
	}
	batches[len(batches)-1] = append(batches[len(batches)-1], joined...)
}

// leaveNewObjects drops the making of each object, unless the same record made its repository.
func leaveNewObjects(batches [][]Change) {
	made := map[*store.Record]fsx.PathSet{}
	for _, c := range slices.Concat(batches...) {
		if !c.Before.IsFolder() && c.After.Mode.IsDir() {
			addTo(made, c.Record, c.Path)
		}
	}
	for i := range batches {
		batches[i] = slices.DeleteFunc(batches[i], func(c Change) bool {
			_, name, inside := gitFolderOf(c.Path)
			before, _, isObject := strings.Cut("/"+name, "/objects/")
			isObject = isObject && !strings.Contains(before+"/", "/refs/") // a branch may have any name
			if !inside || !isObject || c.Before.Exists() {
				return false
			}
			return !made[c.Record].Covers(strings.TrimSuffix(c.Path, "/"+name) + before + "/objects")
		})
	}
}

// ignoreIndexRefreshes lets each change to an index end where the next begins, or as the index is
// now, if the same is staged there.
func (p *planner) ignoreIndexRefreshes(batches [][]Change) {
	next := map[string]store.Version{}
	for _, batch := range batches {
		for i, c := range batch {
			if !isInGit(c.Path) || filepath.Base(c.Path) != "index" {
				continue
			}
			later, isKnown := next[c.Path]
			if !isKnown {
				later = p.view.hashedAt(c.Path)
			}
			isRewritten := later.Mode.IsFile() && c.After.Mode.IsFile() && !later.Same(c.After)
			if isRewritten && p.history.isSameStaged(c.Path, git.FormatOf(fsx.Parent(c.Path)), c.After, later) {
				batch[i].After = later
			}
			next[c.Path] = c.Before
		}
	}
}

// isSameStaged reports whether two versions of an index are known to mean the same. Where there is no file, nothing is staged.
func (h *History) isSameStaged(path string, format git.ObjectFormat, a, b store.Version) bool {
	var indexes [2]git.Index
	for i, v := range []store.Version{a, b} {
		data, err := h.Content(path, v)
		if err == nil && v.Mode.IsFile() {
			indexes[i], err = git.ParseIndex(data, format)
		}
		if err != nil {
			return false
		}
	}
	return len(indexes[0].Diff(indexes[1])) == 0
}
