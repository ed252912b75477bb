package checkpoint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// What a mount hides or shows has not changed. Below a root the scan sees that by itself. This file is
// for a mount that comes or goes at a root, or above it.

// An anchor says which mount a root is on.
type anchor struct {
	root  string
	mount uint64
	// A mount has another number in each namespace, and after each boot. So the anchor also
	// has the nearest folder at or above the root, and that one's identity.
	folder string
	inode  uint64
	born   int64
}

const anchorFormat = "%q %d %q %d %d\n"

func mountOf(stat fsx.Stat) uint64 { return cmp.Or(stat.Volume.Mount, stat.Volume.Device) }

func anchorOf(root string) anchor {
	a := anchor{root: root}
	for path := range fsx.Upwards(root) {
		stat, err := fsx.Lstat(path)
		if err != nil {
			continue
		}
		a.mount = cmp.Or(a.mount, mountOf(stat))
		if stat.Mode.IsDir() {
			a.folder = path
			a.inode = stat.Inode
			a.born = stat.Born
			break
		}
	}
	return a
}

func (a anchor) isRemounted() bool {
	mount := anchorOf(a.root).mount
	folder, _ := fsx.Lstat(a.folder)
	isOnlyRenumbered := folder.Inode == a.inode && folder.Born == a.born && mountOf(folder) == mount
	return mount != a.mount && !isOnlyRenumbered
}

func anchorsOf(roots []string) string {
	var text strings.Builder
	for _, root := range roots {
		a := anchorOf(root)
		fmt.Fprintf(&text, anchorFormat, a.root, a.mount, a.folder, a.inode, a.born)
	}
	return text.String()
}

func remountedIn(anchors string) fsx.PathSet {
	roots := fsx.PathSet{}
	for line := range strings.Lines(anchors) {
		var a anchor
		_, err := fmt.Sscanf(line, anchorFormat, &a.root, &a.mount, &a.folder, &a.inode, &a.born)
		if err == nil && a.isRemounted() {
			roots[a.root] = true
		}
	}
	return roots
}

// forgetRemounted returns the roots that can still be compared with the checkpoint. A project starts anew.
func (s *scan) forgetRemounted(roots []string) []string {
	anchors := anchorsOf(roots)
	if anchors == s.checkpoint.Anchors {
		return roots
	}
	remounted := remountedIn(s.checkpoint.Anchors)
	switch {
	case len(remounted) == 0:
	case s.project != "":
		s.checkpoint.Reset()
		s.Only = nil
	default:
		entries := slices.Clone(s.checkpoint.Entries(""))
		entries = slices.DeleteFunc(entries, func(e store.Entry) bool { return remounted[e.Name] })
		s.checkpoint.Set("", store.NewListing(entries))
		roots = slices.DeleteFunc(roots, func(root string) bool { return remounted[root] })
	}
	s.checkpoint.Anchors = anchors
	return roots
}
