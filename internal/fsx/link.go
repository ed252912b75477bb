package fsx

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// ReplaceLink points a symbolic link at target in one step: a reader finds the old
// target or the new.
func ReplaceLink(target, path string) error {
	draft := filepath.Join(filepath.Dir(path), ".new-"+strconv.FormatUint(rand.Uint64(), 36))
	if err := os.Symlink(target, draft); err != nil {
		return err
	}
	err := os.Rename(draft, path)
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}
