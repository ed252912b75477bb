package history

import (
	"testing"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// The file that `python3 app.py` names may be saved in an editor while that runs.
func TestNamingAFileLeavesAQuestionOnlyAfterALongStep(t *testing.T) {
	s := newStore(t)
	path := s.Project + "/app.py"
	file := store.Version{Mode: 0o100644, Size: 1}
	for age, want := range map[time.Duration]store.Flags{time.Second: store.Named, time.Minute: store.Named | store.Unconfirmed} {
		f := folding{store: s, Sources: Sources{Named: fsx.PathSet{path: true}}}
		f.Began = time.Now().Add(-age)
		c := store.Change{Path: path, Before: file, After: file, Flags: store.Doubtful}
		f.classify(&c)
		plan := Plan{Rounds: [][]Action{{{Flags: c.Flags}}}}
		if c.Flags != want || plan.IsDoubtful() != (age == time.Minute) {
			t.Errorf("after %v: got the flags %b, want %b", age, c.Flags, want)
		}
	}
}
