package checkpoint

import (
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// What a mount hides or shows has not changed. Below a root the scan sees that by itself. This file is
// for a mount that comes or goes at a root or above it.

// locationOf says where in which file system a path is. A sandbox that binds a folder to itself does not change that.
func locationOf(mounts []fsx.Mount, path string) string {
	mount := fsx.MountOf(mounts, path)
	return strings.Join([]string{path, mount.Device, filepath.Join(mount.Root, strings.TrimPrefix(path, mount.Point))}, " ")
}

// forgetRemounted starts a project anew if a mount has changed what its path leads to. It leaves out such a
// named path, and returns the roots that are left.
func (s *scan) forgetRemounted(roots []string) []string {
	mounts, _ := fsx.Mounts() // without a table, nothing is ever remounted
	wasThere := fsx.PathSet{}
	for location := range strings.SplitSeq(s.checkpoint.Locations, "\x00") {
		wasThere[location] = true
	}
	var locations []string
	remounted := fsx.PathSet{}
	for _, root := range roots {
		locations = append(locations, locationOf(mounts, root))
		if !s.isAnother(root) { // a disk may have another number after each boot
			continue
		}
		path := fsx.Join(fsx.Physical(fsx.Parent(root)), filepath.Base(root))
		mount := fsx.MountOf(mounts, path)
		isWholeDisk := mount.Point == path && mount.Root == "/" // another disk may get its number
		if isWholeDisk || !wasThere[locationOf(mounts, path)] {
			remounted[root] = true
		}
	}
	if len(remounted) > 0 && s.project != "" {
		s.checkpoint.Reset()
		s.Only = nil
	} else if len(remounted) > 0 {
		entries := slices.DeleteFunc(slices.Clone(s.checkpoint.Entries("")), func(e store.Entry) bool { return remounted[e.Name] })
		s.checkpoint.Set("", store.NewListing(entries))
		roots = slices.DeleteFunc(roots, func(root string) bool { return remounted[root] })
	}
	s.checkpoint.Locations = strings.Join(locations, "\x00")
	return roots
}

// isAnother reports whether a root is not the file or folder that the checkpoint has. A project
// that has gone between two steps counts as the same, so that it can be brought back.
func (s *scan) isAnother(root string) bool {
	old, isKnown := store.FindEntry(s.checkpoint.Entries(""), root)
	e, err := fsx.EntryAt(root)
	if err != nil {
		return old.Exists() && s.AfterStep
	}
	return isKnown && store.VersionOf(e).IsOtherInode(old.Version)
}
