package guard

import (
	"io/fs"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/keep"
)

// Keeper tells the gate what can be undone. The zero value is for this process's
// own places.
type Keeper struct{ User *places.User }

func (k Keeper) store(settings config.Settings) *keep.Store {
	user := k.User
	if user == nil {
		user = new(places.Own())
	}
	origin := state.Origin{Dir: state.WorkDir(), ID: places.NewID()}
	return keep.Open(places.ResolveWith(*user, origin, "", settings))
}

// Areas implements approval.Keeper.
func (k Keeper) Areas() []string { return k.store(config.Settings{}).Areas() }

// Forecast implements approval.Keeper. It touches none of the roots, and leaves no
// area behind. bytes is 0 for roots that nobody has reviewed.
func (k Keeper) Forecast(settings config.Settings, roots []string, bytes int64) error {
	trial := k.store(settings).Record(keep.Typed)
	trial.Promised, trial.Doomed = bytes > 0, fsx.PathSet{}
	var entries []fsx.Entry
	parents := map[string]parent{}
	for _, root := range roots {
		e, err := fsx.EntryAt(root)
		if err != nil {
			continue
		}
		above, known := parents[fsx.Parent(root)]
		if !known {
			above = parentOf(root)
			parents[fsx.Parent(root)] = above
		}
		// A folder is moved only by one who may change its `..`.
		if !above.lets(e.Stat) || e.Stat.Mode.IsDir() && unix.Faccessat(fsx.Cwd, root, unix.W_OK, unix.AT_EACCESS) != nil {
			return &fs.PathError{Op: "keep", Path: root, Err: unix.EACCES}
		}
		entries, trial.Doomed[root] = append(entries, e), true
	}
	return trial.Forecast(entries)
}

// Routine returns the roots that hold no work.
func (k Keeper) Routine(settings config.Settings, roots []string) (routine []string) {
	trial := k.store(settings).Record(keep.Typed)
	for _, root := range roots {
		if e, err := fsx.EntryAt(root); err == nil && trial.HoldsNoWork(e) {
			routine = append(routine, root)
		}
	}
	return routine
}

// MadeSince implements approval.Keeper.
func (Keeper) MadeSince(began time.Time, root string) bool { return madeSince(began, root) }
