package state

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"safesh/internal/fsx"
)

// Folders lists where small records may be, best first: dataDir, and then the
// temporary folder, for a home that is read-only. DirVar allows no second place.
func Folders(dataDir string) []string {
	switch {
	case dataDir == "":
		return []string{TempDir()}
	case os.Getenv(DirVar) != "":
		return []string{dataDir}
	}
	return []string{dataDir, TempDir()}
}

// Claim creates one of the Folders if need be. It makes nothing inside another
// user's folder: root, with a user's HOME, would lock them out. A state folder
// that exists keeps its mode, since the user may have named a shared one.
func Claim(dir string) error {
	if dir == TempDir() {
		return MakePrivate(dir)
	}
	if parent, info := Nearest(dir); isAnothers(info) {
		return fmt.Errorf("%s belongs to another user", parent)
	}
	return os.MkdirAll(dir, 0o700)
}

// CanClaim reports whether a folder could be claimed and written to. existing is as for Nearest.
func CanClaim(dir string) (existing string, ok bool) {
	existing, info := Nearest(dir)
	return existing, !isAnothers(info) && fsx.CanChange(fsx.Cwd, existing)
}

// IsAnothers reports whether a folder is, or would be made in, another user's.
func IsAnothers(dir string) bool {
	_, info := Nearest(dir)
	return isAnothers(info)
}

func isAnothers(info fs.FileInfo) bool {
	return info != nil && !Owned(info) && info.Mode().Perm()&0o002 == 0
}

// Nearest returns path if it exists, and otherwise its closest ancestor that does.
func Nearest(path string) (string, fs.FileInfo) {
	for above := range fsx.Upwards(filepath.Clean(path)) {
		if info, err := os.Stat(above); err == nil {
			return above, info
		}
	}
	return path, nil
}
