package store

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"testing"

	"safesh/internal/fsx"
	"safesh/internal/text"
)

var (
	aFile   = Version{Mode: 0o100644}
	aFolder = Version{Mode: 0o040755}
)

// editCheckpoint changes and saves the project's.
func (w *world) editCheckpoint(s *Store, edit func(*Checkpoint)) {
	w.t.Helper()
	c, err := s.LockCheckpoint(w.project, 0)
	must(w.t, err)
	defer c.Close()
	edit(c)
	must(w.t, c.Save())
}

// checkpointOf gives the project a checkpoint with one file.
func (w *world) checkpointOf(name string, content []byte) Version {
	s := w.open()
	defer s.Release()
	v := w.put(s, content)
	w.editCheckpoint(s, func(c *Checkpoint) {
		c.Set("", NewListing([]Entry{{Name: w.project, Version: aFolder}}))
		c.Set(w.project, NewListing([]Entry{{Name: name, Version: v, Changed: 1}}))
	})
	return v
}

func TestLookupTellsNothingFromUnknown(t *testing.T) {
	c := NewCheckpoint()
	c.Set("", NewListing([]Entry{{Name: "/app", Version: aFolder}, {Name: "/gone"}}))
	c.Set("/app", NewListing([]Entry{{Name: "file", Version: aFile}, {Name: "unlisted", Version: aFolder}}))
	for path, want := range map[string]string{
		"/app": "folder", "/app/file": "file", "/app/unlisted": "tree", "/app/new": "nothing", "/app/new/deep": "nothing",
		"/app/file/below": "nothing", "/gone/f": "nothing", "/app/unlisted/f": "unknown", "/other": "unknown", "/": "unknown",
	} {
		got := "file"
		switch e, known := c.Lookup(path); {
		case !known:
			got = "unknown"
		case !e.Exists():
			got = "nothing"
		case e.Whole:
			got = "tree"
		case e.IsFolder():
			got = "folder"
		}
		if got != want {
			t.Errorf("%s: %s, want %s", path, got, want)
		}
	}
}

func TestADamagedCheckpointIsAnEarlierOneOrNone(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	const saves = 3
	for i := range saves {
		w.editCheckpoint(s, func(c *Checkpoint) {
			c.Set(fmt.Sprint("/", i), NewListing([]Entry{{Name: "f", Version: aFile}}))
			c.Totals.Entries++
		})
	}
	path := checkpointPaths(s.homeArea())[0]
	for bit := range 8 * lengthOf(t, path) {
		flipBit(t, path, bit)
		c := readCheckpoint(path)
		listed := int64(len(maps.Collect(c.listings())))
		if !c.IsDamaged() && (listed != c.Totals.Entries || listed == saves) {
			t.Fatalf("bit %d: %d folders, and %+v", bit, listed, c.Totals)
		}
		if _, known := c.Lookup("/0/f"); c.IsDamaged() && known {
			t.Fatalf("bit %d: a damaged listing passes for an empty one", bit)
		}
		c.Close()
		flipBit(t, path, bit)
	}
	must(t, os.Truncate(path, int64(lengthOf(t, path)-1)))
	w.editCheckpoint(s, func(c *Checkpoint) { c.Drop("/0") })
	c := readCheckpoint(path)
	defer c.Close()
	if listings := maps.Collect(c.listings()); len(listings) != 1 || c.size == 0 {
		t.Errorf("after a torn save and another: %+v", listings)
	}
}

func TestTheFileOfACheckpointStaysSmall(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	for i := range 100 {
		w.editCheckpoint(s, func(c *Checkpoint) { c.Set("/app", NewListing([]Entry{{Name: string(noise(i, 10_000))}})) })
	}
	if size := w.size(); size > 100_000 {
		t.Errorf("it has %d bytes", size)
	}
}

func TestACheckpointThatIsInUseIsNotDropped(t *testing.T) {
	w := newWorld(t)
	w.checkpointOf("f", nil)
	s := w.open()
	path := checkpointPaths(s.homeArea())[0]
	c, err := w.open().LockCheckpoint(w.project, 0)
	must(t, err)
	if err := s.dropCheckpoint(path, 0); !errors.Is(err, fsx.ErrLocked) {
		t.Errorf("during a scan: %v", err)
	}
	r := w.recorder()
	r.Projects = []text.Raw{text.Raw(w.project)}
	must(t, r.Begin())
	c.Close()
	if err := s.dropCheckpoint(path, 0); !errors.Is(err, errNeeded) {
		t.Errorf("during a step: %v", err)
	}
	r.End(true)
	must(t, s.dropCheckpoint(path, 0))
}

func TestTidyingHasLostContentCopiedAgain(t *testing.T) {
	w := newWorld(t)
	w.checkpointOf("f", noise(1, 100))
	for _, path := range w.inStore("packs/*") {
		must(t, os.Remove(path))
	}
	w.open().Sweep()
	w.editCheckpoint(w.open(), func(c *Checkpoint) {
		if e, _ := c.Lookup(w.project + "/f"); !e.Exists() || e.Packed || e.Changed != 0 {
			t.Errorf("it has %+v", e)
		}
	})
}

func TestFilesThatAreCutShortWhileInUseLackWhatTheyHad(t *testing.T) {
	w := newWorld(t)
	v := w.checkpointOf("f", []byte("work"))
	s := w.open()
	defer s.Release()
	c := readCheckpoint(checkpointPaths(s.homeArea())[0])
	defer c.Close()
	p := s.allPacks()[0]
	must(t, p.reindex())
	if _, found := p.index.find(v.Hash); !found || len(p.index.unsorted) > 0 {
		t.Fatal("the content is not in the sorted part of the index")
	}

	must(t, os.Truncate(c.path, 0))
	must(t, os.Truncate(p.index.path, 0))
	if _, known := c.Lookup(w.project + "/f"); known || !c.IsDamaged() {
		t.Error("an empty checkpoint knows the file")
	}
	if _, found := p.index.find(v.Hash); found {
		t.Error("an empty index has the content")
	}
}
