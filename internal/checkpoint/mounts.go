package checkpoint

import (
	"cmp"
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
	"safesh/internal/text"
)

// What a mount hides or shows has not changed. Below a root the scan sees that by itself. This file is
// for a mount that comes or goes at a root or above it.

// Locations says which mounts some roots are on. The first is for /, and stands for the mount namespace.
func Locations(roots []string) (locations []store.Location) {
	for _, root := range append([]string{"/"}, roots...) {
		locations = append(locations, locationOf(root))
	}
	return locations
}

func locationOf(root string) store.Location {
	for path := range fsx.Upwards(root) {
		if stat, err := fsx.Lstat(path); err == nil {
			return store.Location{Root: text.Raw(root), Mount: cmp.Or(stat.Volume.Mount, stat.Volume.Device), Inode: stat.Inode}
		}
	}
	return store.Location{Root: text.Raw(root)}
}

// Remounted returns the roots that a step has left on another mount. It cannot tell in another namespace,
// where each mount has another number. Nor does a new number count if the root is the same file.
func Remounted(locations []store.Location) fsx.PathSet {
	if len(locations) == 0 || locations[0] != locationOf("/") {
		return nil
	}
	roots := fsx.PathSet{}
	for _, old := range locations[1:] {
		if now := locationOf(string(old.Root)); now.Mount != old.Mount && now.Inode != old.Inode {
			roots[string(old.Root)] = true
		}
	}
	return roots
}

// forgetOtherDisk starts a project anew if the checkpoint is of another disk. A disk may have another
// number after each boot, so that counts only if the project is another folder too.
func (s *scan) forgetOtherDisk() {
	old, _ := store.FindEntry(s.checkpoint.Entries(""), s.project)
	now, err := fsx.Lstat(s.project)
	isOtherFolder := err == nil && old.Exists() && old.Inode != now.Inode
	if s.Remounted[s.project] || (isOtherFolder && s.checkpoint.Device != now.Volume.Device) {
		s.checkpoint.Reset()
		s.Only = nil
	}
	s.checkpoint.Device = now.Volume.Device
}

// forgetRemounted returns the roots that can still be compared with the checkpoint.
func (s *scan) forgetRemounted(roots []string) []string {
	if s.project != "" {
		s.forgetOtherDisk()
		return roots
	}
	isRemounted := func(root string) bool { return s.Remounted[root] }
	if !slices.ContainsFunc(roots, isRemounted) {
		return roots
	}
	entries := slices.Clone(s.checkpoint.Entries(""))
	entries = slices.DeleteFunc(entries, func(e store.Entry) bool { return isRemounted(e.Name) })
	s.checkpoint.Set("", store.NewListing(entries))
	return slices.DeleteFunc(roots, isRemounted)
}
