// Package undo is the rm guard, and the keeping, restoring and expiring of what
// it removes.
package undo

import (
	"errors"
	"os"
	"path/filepath"

	"safesh/internal/config"
	"safesh/internal/state"
)

// Keeper tells the gate what can be undone. The zero value is ready to use.
type Keeper struct{}

// Areas implements approval.Keeper.
func (Keeper) Areas() []string {
	area := filepath.Join(state.DataDir(), "kept")
	if _, err := os.Lstat(area); err != nil {
		return nil
	}
	return []string{area}
}

// Forecast implements approval.Keeper.
func (Keeper) Forecast(settings config.Settings, _ []string, bytes int64) error {
	switch {
	case settings.Keep <= 0:
		return errors.New("keep is 0s")
	case bytes > settings.KeepMax:
		return errors.New("it is larger than keep_max")
	}
	return nil
}
