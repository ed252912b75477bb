package approval

import (
	"time"

	"safesh/internal/config"
)

// A Keeper holds deleted roots for undo. The gate asks it what to promise.
type Keeper interface {
	// Areas lists the folders that hold kept files. They are never deleted.
	Areas() []string
	// Forecast says whether roots, which hold so many bytes, could be kept now.
	// It returns nil if so, and otherwise the cause.
	Forecast(settings config.Settings, roots []string, bytes int64) error
	// MadeSince reports whether all of a root is the work of a line that began then.
	MadeSince(began time.Time, root string) bool
}
