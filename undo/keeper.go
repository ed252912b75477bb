package undo

import (
	"path/filepath"
	"time"

	"safesh/internal/config"
	"safesh/internal/state"
)

// Keeper tells the gate what can be undone. The zero value is ready to use.
type Keeper struct{}

func (Keeper) store() Store {
	return Store{DataDir: state.DataDir(), WorkDir: state.WorkDir()}
}

// Areas implements approval.Keeper.
func (k Keeper) Areas() []string { return k.store().areas() }

// Forecast implements approval.Keeper. It rehearses the move of each root, and
// leaves no holding area behind.
func (k Keeper) Forecast(settings config.Settings, roots []string, bytes int64) error {
	if err := withinLimits(settings, bytes); err != nil {
		return err
	}
	doomed := pathSet{}
	for _, root := range roots {
		doomed[root] = true
	}
	store := k.store()
	trial := store.newKeeping("trial", 0, doomed)
	defer trial.end()
	roomy := pathSet{}
	for _, root := range roots {
		dir := filepath.Dir(root)
		if !roomy[dir] && !store.couldMakeRoom(dir) {
			return errNearlyFull
		}
		roomy[dir] = true
		if err := trial.rehearse(root); err != nil && (!isFull(err) || store.reclaimable(dir) == 0) {
			return err
		}
	}
	return nil
}

// MadeSince implements approval.Keeper.
func (Keeper) MadeSince(began time.Time, root string) bool {
	s := survey{since: ownSince(root, began)}
	s.walk(root, false)
	return s.whole && !s.old
}

// withinLimits says whether the settings allow so many bytes to be kept at once.
func withinLimits(settings config.Settings, bytes int64) error {
	switch {
	case settings.Fault != nil:
		return nil // the user's own limits may be higher
	case settings.Keep <= 0:
		return ErrTurnedOff
	case bytes > settings.KeepMax:
		return errTooLarge
	}
	return nil
}
