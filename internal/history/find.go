package history

import (
	"iter"
	"os"
	"path/filepath"
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// A Found is a step, with those of its operations that a search was for.
type Found struct {
	Step
	Groups []Group
	// More counts the groups that are left out, if they are very many.
	More int64
	// Damage says that not all of its records could be read.
	Damage error
}

// Describe returns what a step did, at or below some paths if any are given.
func (h *History) Describe(step Step, paths ...string) Found {
	operations, damage := h.Operations(step.Records, paths...)
	return Found{Step: step, Groups: Groups(operations), Damage: damage}
}

// Where yields the steps that have a record which passes a test, newest first.
func (h *History) Where(wanted func(*store.Record) bool) iter.Seq[Found] {
	return func(yield func(Found) bool) {
		for step := range h.steps(wanted, nil) {
			if !yield(h.outline(step)) {
				return
			}
		}
	}
}

// WithIDs returns the steps that have some IDs, newest first.
func (h *History) WithIDs(ids map[string]bool) (found []Found) {
	for _, step := range StepsOf(slices.Collect(h.Store.RecordsWhere("", func(id string) bool { return ids[id] }))) {
		found = append(found, h.outline(h.stepOf(step.Records)))
	}
	return found
}

// At yields the steps that changed a path or something below it, under an earlier name too.
func (h *History) At(path string) iter.Seq[Found] {
	return func(yield func(Found) bool) {
		paths := []string{path}
		mayTouch := func(r *store.Record) bool {
			return slices.ContainsFunc(paths, func(path string) bool { return MayTouch(r, path) })
		}
		for step := range h.steps(mayTouch, nil) {
			found := h.Describe(step, paths...)
			if len(found.Groups) > 0 && !yield(found) {
				return
			}
			if !slices.ContainsFunc(found.Groups, func(g Group) bool { return g.Verb == Moved || g.Verb == Created }) {
				continue
			}
			for _, r := range step.Records {
				if former := newPath(path, h.oldPathsIn(r)); former != path {
					path = former
					paths = append(paths, path)
				}
			}
		}
	}
}

// Touches reports whether any step changed a path or something below it.
func (h *History) Touches(path string) bool {
	for range h.At(path) {
		return true
	}
	return false
}

// Named yields the steps that took a file whose path passes a test, also from inside a kept tree.
func (h *History) Named(fits func(path string) bool) iter.Seq[Found] {
	return func(yield func(Found) bool) {
		for step := range h.steps(func(r *store.Record) bool { return r.Changes > 0 }, nil) {
			if paths := h.TakenBy(step.Records, fits); len(paths) > 0 && !yield(h.Describe(step, paths...)) {
				return
			}
		}
	}
}

// TakenBy returns the paths that pass a test, among those of the files that some records changed or took.
func (h *History) TakenBy(records []*store.Record, fits func(path string) bool) (paths []string) {
	operations, _ := h.Operations(records)
	for _, o := range operations {
		if o.Before.Exists() && fits(o.Path) {
			paths = append(paths, o.Path)
		} else if o.Before.Whole {
			paths = append(paths, h.inTree(o.Change, fits)...)
		}
	}
	return paths
}

// NameFits returns a test for the last name of a path.
func NameFits(pattern string) func(path string) bool {
	return func(path string) bool {
		name := filepath.Base(path)
		matches, _ := filepath.Match(pattern, name)
		return matches || name == pattern
	}
}

// PathFits is NameFits for the entries of one folder.
func PathFits(pattern string) func(path string) bool {
	nameFits := NameFits(filepath.Base(pattern))
	return func(path string) bool { return fsx.Parent(path) == fsx.Parent(pattern) && nameFits(path) }
}

func (h *History) inTree(tree Change, fits func(path string) bool) (paths []string) {
	for below := range walkKept(h.Store, tree.Before) {
		if fits(tree.Path + below) {
			paths = append(paths, tree.Path+below)
		}
	}
	return fsx.Outermost(paths)
}

// Leaves opens each kept tree among some operations, down to its files.
func (h *History) Leaves(operations []Operation) (leaves []Operation) {
	for _, o := range operations {
		var inside []Operation
		if o.Before.Whole && o.Verb != Moved {
			for _, c := range Entries(h.Store, o.Change) {
				inside = append(inside, Operation{Change: c, Verb: o.Verb})
			}
		}
		if len(inside) == 0 {
			leaves = append(leaves, o)
		}
		leaves = append(leaves, h.Leaves(inside)...)
	}
	return leaves
}

// Content returns that of a version at a path: from the store, or from the disk if it is still there.
func (h *History) Content(path string, v store.Version) ([]byte, error) {
	switch {
	case v.Mode.IsLink():
		return []byte(v.Target), nil
	case !v.Mode.IsFile() || v.Size == 0:
		return nil, nil
	}
	if content, err := h.Store.ReadContent(v); err == nil {
		return content, nil
	}
	e, err := fsx.EntryAt(path)
	if err != nil || !store.Hashed(e).SameContent(v) {
		return nil, store.ErrLost
	}
	return os.ReadFile(path)
}
