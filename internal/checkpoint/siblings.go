package checkpoint

import (
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/store"
)

// Programs make and replace files beside those that they are given, and name them after those: a.txt.gz,
// a.txt~, key.pub, app-2026.bak. So a scan of named paths takes in such siblings.

// Siblings returns the files that a scan of some roots has to list, to tell later which of their siblings are new.
// It reports false if they are too many.
func Siblings(line places.Line, roots []string) (files []string, areAll bool) {
	const most = 200
	for _, e := range siblingsOf(line, roots) {
		if !e.Stat.Mode.IsDir() {
			files = append(files, e.Path)
		}
	}
	if len(files) > most {
		return nil, false
	}
	return files, true
}

// withNewSiblings adds to some roots the files that have come beside them, and the folders among them that have been renamed.
func (s *scan) withNewSiblings(roots []string) []string {
	known := s.checkpoint.Entries("")
	var added []store.Entry
	for _, e := range siblingsOf(s.store.Line, roots) {
		wasRoot := func(root store.Entry) bool { return root.SameInode(store.VersionOf(e)) }
		if !e.Stat.Mode.IsDir() || slices.ContainsFunc(known, wasRoot) {
			roots = append(roots, e.Path)
			added = append(added, store.Entry{Name: e.Path})
		}
	}
	all := slices.Concat(known, added)
	slices.SortFunc(all, func(a, b store.Entry) int { return strings.Compare(a.Name, b.Name) })
	s.checkpoint.Set("", store.NewListing(all))
	return roots
}

// siblingsOf stays out of system and temporary folders, where names that begin alike are other programs'.
func siblingsOf(line places.Line, roots []string) (siblings []fsx.Entry) {
	folders, stems, isRoot := fsx.PathSet{}, fsx.PathSet{}, fsx.PathSet{}
	for _, root := range roots {
		folders[fsx.Parent(root)] = true
		stems[stemOf(root)] = true
		isRoot[root] = true
	}
	for folder := range folders {
		if IsBroad(line, folder) && folder != line.RealHome() {
			continue
		}
		names, _ := fsx.List(fsx.Cwd, folder)
		for _, name := range names {
			if path := fsx.Join(folder, name); !isRoot[path] && beginsWithAny(path, stems) {
				if e, err := fsx.EntryAt(path); err == nil {
					siblings = append(siblings, e)
				}
			}
		}
	}
	return siblings
}

// stemOf returns a path without the extensions of its name.
func stemOf(path string) string {
	name := filepath.Base(path)
	_, extensions, found := strings.Cut(name[1:], ".")
	if !found {
		return path
	}
	return path[:len(path)-len(extensions)-1]
}

// beginsWithAny reports whether a path is one of some stems, or its name goes on from one with punctuation.
func beginsWithAny(path string, stems fsx.PathSet) bool {
	for i := len(path) - 1; path[i] != '/'; i-- {
		if strings.IndexByte(".-_~", path[i]) >= 0 && stems[path[:i]] {
			return true
		}
	}
	return stems[path]
}
