package checkpoint

import (
	"sync"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

// A gitIndex is what a scan asks of its repository's index, which takes long to read in a large one.
type gitIndex struct {
	read func() git.Index
	// hasChanged reports whether the checkpoint has another version of it.
	hasChanged func() bool
}

func indexOf(project string, c *store.Checkpoint) gitIndex {
	return gitIndex{
		read: sync.OnceValue(func() git.Index {
			own, common := git.Folders(project)
			index, _ := git.ReadIndex(own, git.FormatOf(common))
			return index
		}),
		hasChanged: sync.OnceValue(func() bool {
			path := fsx.Join(project, ".git/index")
			old, _ := c.Lookup(path)
			now, err := fsx.EntryAt(path)
			return err == nil && !old.IsUntouched(store.VersionOf(now))
		}),
	}
}

// isTracked reports whether git tracks a file in what looks like a tool's folder. No tool makes that file's edits again.
func (s *scan) isTracked(folder string, old store.Entry) bool {
	if !s.isRepository || (old.Left == leftRoutine && !s.index.hasChanged()) {
		return false
	}
	return s.index.read().HasFileIn(folder[len(s.project)+1:])
}
