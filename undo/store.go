package undo

import (
	"cmp"
	"slices"
	"time"

	"safesh/internal/config"
	"safesh/internal/keep"
	"safesh/internal/places"
	"safesh/internal/state"
)

// SweepName is the program name under which safesh erases what has expired, in
// the background. Its arguments are a Store's DataDir and WorkDir.
const SweepName = keep.SweepName

// A Store is all of one user's holding areas.
type Store struct {
	// DataDir is the state folder, and WorkDir where the line began.
	DataDir, WorkDir string
	// Session is the one on whose behalf the store is used.
	Session string
}

func (s Store) line(origin state.Origin, settings config.Settings) places.Line {
	user := places.Own()
	user.StateDir, origin.Dir = s.DataDir, cmp.Or(origin.Dir, s.WorkDir)
	if origin.Began.IsZero() && origin.ID == "" {
		origin.ID = places.NewID()
	}
	return places.ResolveWith(user, origin, s.Session, settings)
}

func (s Store) open() *keep.Store { return keep.Open(s.line(state.Origin{}, config.Load(s.WorkDir))) }

// A Deletion is what one line removed and can still be put back.
type Deletion struct {
	ID    string
	Time  time.Time
	Roots []string
	Bytes int64
}

// Deletions lists all that is kept, newest first.
func (s Store) Deletions() (list []Deletion) {
	for line := range s.open().All() {
		d := Deletion{ID: line.ID, Time: line.Time}
		for _, c := range line.Shown() {
			if c.Kept() {
				d.Roots, d.Bytes = append(d.Roots, c.Path), d.Bytes+c.Size
			}
		}
		if line.Keeps() && line.Kind != keep.Undoing {
			list = append(list, d)
		}
	}
	return list
}

// Latest returns the ID of this session's newest deletion.
func (s Store) Latest() (id string, found bool) {
	if line := s.open().Latest(true, false).Line; line != nil {
		return line.ID, true
	}
	return "", false
}

// A Restoration is the outcome of an undo.
type Restoration struct {
	ID       string
	Restored []string
	// Left is what is still kept.
	Left []Obstacle
}

// An Obstacle says why something was not put back.
type Obstacle struct {
	// Path is where it belongs, or "" if its record no longer says.
	Path string
	// KeptAt is where it is.
	KeptAt string
	// Cause is fs.ErrExist if the name is in use again.
	Cause error
}

// Restore puts back the roots of a deletion. It replaces nothing that came after it.
func (s Store) Restore(id string) (Restoration, error) {
	store := s.open()
	lines, err := store.ByID(id)
	r := Restoration{ID: id}
	if err != nil {
		return r, err
	}
	done, err := store.Undo(keep.Whole(lines), keep.Options{})
	for _, one := range done.Done {
		r.Restored = append(r.Restored, one.Path)
	}
	for _, obstacle := range done.Left {
		r.Left = append(r.Left, Obstacle(obstacle))
	}
	return r, err
}

// A Purge is the outcome of freeing space.
type Purge struct {
	Deletions int
	Bytes     int64
	Failures  []error
}

// Purge erases one deletion for good.
func (s Store) Purge(id string) (Purge, error) {
	store := s.open()
	lines, err := store.ByID(id)
	if err != nil {
		return Purge{}, err
	}
	p := store.Purge(slices.Values(lines), keep.Scope{}, nil)
	return Purge{min(p.Lines, 1), p.Size, p.Failures}, nil
}

// PurgeAll erases all that is kept, for every session and on every disk.
func (s Store) PurgeAll() Purge {
	p := s.open().PurgeAll(nil)
	return Purge{p.Lines, p.Size, p.Failures}
}

// Expire releases the deletions that are too old or too many for the settings.
// It returns quickly however large they are.
func (s Store) Expire(settings config.Settings) {
	keep.Open(s.line(state.Origin{}, settings)).TidyNow(keep.Key{})
}

// Sweep erases everything that has been released.
func (s Store) Sweep() { s.open().Sweep() }
