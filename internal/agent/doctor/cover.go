package doctor

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"safesh/internal/checkpoint"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/store"
	"safesh/internal/text"
)

// A Cover says how much of what a command changes could be undone.
type Cover struct {
	Project string
	// KeepsNothing is set if undo is turned off.
	KeepsNothing bool
	// NoCheckpoint says why the project has none, or is nil.
	NoCheckpoint error
	// NamesAreKept is set if the paths that a line names get one.
	NamesAreKept bool
	// Left counts the files of its latest checkpoint that have no copy there, and LeftExample is one.
	Left        int
	LeftExample string
	// Watched is set if the watch sees every program, and ToolsWatched if it sees the file tools.
	Watched, ToolsWatched bool
}

// Why a project has no checkpoints.
var (
	errTurnedOff = errors.New("checkpoints are off in the settings")
	errBroad     = errors.New("home, a system folder or a temporary folder gets no checkpoint")
	errExposed   = errors.New("there is no place for a checkpoint outside it")
	errSlow      = errors.New("it is too slow to check around each line")
)

func coverOf(dir string) Cover {
	s := store.Open(places.Resolve(places.Own(), state.Origin{Dir: dir, ID: places.NewID()}, ""))
	defer s.Release()
	c := Cover{Project: s.Project, KeepsNothing: s.Settings.Keep <= 0, NamesAreKept: s.Settings.Checkpoint}
	if checkpoint.IsBroad(s.Line, c.Project) {
		c.Project = fsx.Physical(dir)
	}
	switch {
	case c.KeepsNothing:
	case !s.Settings.Checkpoint:
		c.NoCheckpoint = errTurnedOff
	case checkpoint.IsBroad(s.Line, c.Project):
		c.NoCheckpoint = errBroad
	case !s.IsOutOfSight(s.Project):
		c.NoCheckpoint = errExposed
	default:
		c.readCheckpoint(s)
	}
	return c
}

// readCheckpoint finds what falls short in the one that was taken for doctor's own line, if that is a step.
func (c *Cover) readCheckpoint(s *store.Store) {
	origin, isLine := state.CurrentOrigin()
	step := s.Journal(store.Start{Header: store.Header{ID: origin.ID}})
	isOwnLine := isLine && origin.Dir == s.Dir && origin.Command != ""
	if !isOwnLine || !step.Exists() {
		return
	}
	if !slices.ContainsFunc(step.Projects, func(project text.Raw) bool { return fsx.Within(c.Project, string(project)) }) {
		c.NoCheckpoint = errSlow
		return
	}
	latest, err := s.LockCheckpoint(c.Project, time.Second)
	if err != nil {
		return
	}
	defer latest.Close()
	latest.EachFile(func(path string, e store.Entry) {
		if !e.IsKept() {
			c.Left++
			c.LeftExample = cmp.Or(c.LeftExample, path)
		}
	})
}
