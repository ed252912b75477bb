package guard

import (
	"cmp"
	"io/fs"
	"slices"

	"golang.org/x/sys/unix"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/oldformat"
	"safesh/internal/store"
)

// Keeper tells the gate what can be undone. The zero value is for this process's
// own places.
type Keeper struct{ User *places.User }

func (k Keeper) store(settings config.Settings) *store.Store {
	user := k.User
	if user == nil {
		user = new(places.Own())
	}
	origin := state.Origin{Dir: state.WorkDir(), ID: places.NewID()}
	return store.Open(places.ResolveWith(*user, origin, "", settings))
}

// Areas implements approval.Keeper.
func (k Keeper) Areas() []string { return areasOf(k.store(config.Settings{})) }

// areasOf lists the folders of kept files that no deletion may touch.
func areasOf(s *store.Store) []string {
	areas := append(s.Areas(), oldformat.Areas(s)...)
	slices.Sort(areas)
	return slices.Compact(areas)
}

// Forecast implements approval.Keeper. It touches none of the roots, and leaves no
// area behind. bytes is 0 for roots that nobody has reviewed.
func (k Keeper) Forecast(settings config.Settings, roots []string, bytes int64) error {
	trial := k.store(settings).Record(store.Start{})
	trial.Promised = bytes > 0
	trial.Doomed = fsx.PathSet{}
	var entries []fsx.Entry
	var denied error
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
		if !above.allowsRemoving(e.Stat) || (e.Stat.Mode.IsDir() && unix.Faccessat(fsx.Cwd, root, unix.W_OK, unix.AT_EACCESS) != nil) {
			denied = &fs.PathError{Op: "safesh may not move", Path: root, Err: unix.EACCES}
		}
		entries = append(entries, e)
		trial.Doomed[root] = true
	}
	return cmp.Or(trial.Forecast(entries), denied)
}

// Routine implements approval.Keeper.
func (k Keeper) Routine(settings config.Settings, roots []string) (routine []string) {
	s := k.store(settings)
	for _, root := range roots {
		if e, err := fsx.EntryAt(root); err == nil && s.HoldsNoWork(e) {
			routine = append(routine, root)
		}
	}
	return routine
}
