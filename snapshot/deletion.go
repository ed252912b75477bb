package snapshot

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"safesh/internal/fsx"
)

// A deletion says which paths go with a tree. It compares files and not
// their names, because git, the disk and the user may each spell a name differently.
type deletion struct {
	roots   map[Identity][]string // the paths of a file's names that are roots
	folders map[string]bool       // what holds has found
	above   identities            // the folders above the roots
}

func newDeletion(parts []Part) *deletion {
	d := &deletion{roots: map[Identity][]string{}, folders: map[string]bool{}, above: identities{}}
	for _, part := range parts {
		d.roots[part.Root.Identity] = append(d.roots[part.Root.Identity], part.Root.Path)
	}
	return d
}

func (d *deletion) isRoot(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	hardLinked := !info.IsDir() && info.Sys().(*syscall.Stat_t).Nlink > 1
	return slices.ContainsFunc(d.roots[identityOf(info)], func(root string) bool {
		return !hardLinked || strings.EqualFold(root, path)
	})
}

// holds reports whether path, which has no links in its parents, is a root or lies beneath one.
func (d *deletion) holds(path string) bool {
	dir := filepath.Dir(path)
	held, known := d.folders[dir]
	if !known && dir != path {
		held = d.holds(dir)
		d.folders[dir] = held
	}
	return held || d.isRoot(path)
}

// around returns the identity of a part's root, and of each folder above it.
func (d *deletion) around(part Part) []Identity {
	ids := []Identity{part.Root.Identity}
	for dir := range fsx.Upwards(filepath.Dir(part.Root.Path)) {
		ids = append(ids, d.above.at(dir))
	}
	return ids
}

// byFolder indexes parts by each folder that they are, or lie beneath.
func (d *deletion) byFolder(parts []Part) map[Identity][]*Part {
	index := map[Identity][]*Part{}
	for i := range parts {
		for _, id := range d.around(parts[i]) {
			index[id] = append(index[id], &parts[i])
		}
	}
	return index
}
