package hooks

import (
	"os"
	"path/filepath"

	"safesh/internal/fsx"
	"safesh/shell/internal/invoke"
)

// installed returns the path by which a shell is to call this program. One on PATH is best:
// where it is a link, a package manager keeps it across an upgrade.
func installed() (path string, isOnPath bool) {
	self := fsx.Physical(invoke.Self())
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path := filepath.Join(dir, "safesh")
		isGuardDir := fsx.Physical(filepath.Join(dir, "rm")) == self
		if filepath.IsAbs(dir) && !isGuardDir && fsx.Physical(path) == self {
			return path, true
		}
	}
	return self, false
}
