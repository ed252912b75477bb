package store

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"safesh/internal/fsx"
)

func (w *world) recorder() *Recorder {
	s := w.open()
	r := s.Record(Start{Header: s.NewHeader(Line)})
	w.t.Cleanup(r.Close)
	return r
}

func (w *world) made(n int) Event {
	return Event{Kind: Made, Change: Change{Path: fmt.Sprint(w.project, "/", n)}}
}

func TestAStepIsClaimedOnlyWhenItsProcessesHaveGone(t *testing.T) {
	w := newWorld(t)
	owner := w.recorder()
	must(t, owner.Begin())
	job := w.open().Journal(Start{Header: Header{ID: owner.ID}})
	must(t, job.Add(w.made(1)))
	owner.Close()
	found := w.open().Journals()[0]
	if found.Claim() {
		t.Fatal("it was claimed while its job ran")
	}
	job.Close()
	if !found.Claim() || found.Command != "test" || !slices.Equal(found.Events(), []Event{w.made(1)}) {
		t.Fatalf("found %+v with %+v", found.Start, found.Events())
	}
	must(t, found.Freeze())
	_, err := found.Fold(found.Header, w.someChanges(1), nil)
	must(t, err)
	found.End(true)
	if left := w.inStore("open/*"); len(left) > 0 || len(w.records()) != 1 {
		t.Errorf("left %v", left)
	}
}

func TestEachEventIsFoldedOnce(t *testing.T) {
	const writers, each = 3, 200
	w := newWorld(t)
	owner := w.recorder()
	must(t, owner.Begin())
	var group sync.WaitGroup
	for n := range writers {
		j := w.open().Journal(owner.Start)
		group.Go(func() {
			defer j.Close()
			for i := range each {
				if err := j.Add(w.made(n*each + i)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	seen := map[Event]int{}
	fold := func() {
		must(t, owner.Freeze())
		for _, event := range owner.Events() {
			seen[event]++
		}
		_, err := owner.Fold(owner.Header, nil, nil)
		must(t, err)
	}
	for range 50 {
		fold()
	}
	group.Wait()
	fold()
	for n := range writers * each {
		if seen[w.made(n)] != 1 {
			t.Fatalf("event %d was folded %d times", n, seen[w.made(n)])
		}
	}
}

func TestATornEventCostsNoOther(t *testing.T) {
	w := newWorld(t)
	r := w.recorder()
	must(t, r.Add(w.made(1), w.made(2)))
	path := w.inStore("open/*.journal")[0]
	must(t, os.Truncate(path, int64(lengthOf(t, path)-3)))
	must(t, r.Add(w.made(3)))
	if got := r.Events(); !slices.Equal(got, []Event{w.made(1), w.made(3)}) {
		t.Errorf("read %+v", got)
	}
}

func TestATreeThatAnotherHasTakenFirstIsInNoEvent(t *testing.T) {
	w := newWorld(t)
	w.write("tree/f", nil)
	e, _ := fsx.EntryAt(w.project + "/tree")
	must(t, os.RemoveAll(e.Path))
	r := w.recorder()
	if _, err := r.Take(e, Weight{}, 0); !fsx.IsMissing(err) || len(r.Events()) > 0 {
		t.Errorf("%v, and %+v", err, r.Events())
	}
}

func TestUndecidedEventsOutlastAFolding(t *testing.T) {
	w := newWorld(t)
	r := w.recorder()
	must(t, r.Add(w.made(1), w.made(2)))
	other := w.open().Journal(r.Start)
	defer other.Close()
	must(t, other.Freeze())
	_, err := other.Fold(r.Header, nil, []Event{w.made(2)})
	must(t, err)
	if !r.WasFolded() || r.WasFolded() || !slices.Equal(r.Events(), []Event{w.made(2)}) {
		t.Errorf("left %+v", r.Events())
	}
}

func TestAFileThatCouldStillChangeIsCopiedAndNotLinked(t *testing.T) {
	w := newWorld(t)
	r := w.recorder()
	keep := func(name string, size int, prepare func(path string)) Version {
		path := w.write(name, make([]byte, size)).Path
		prepare(path)
		e, _ := fsx.EntryAt(path)
		must(t, r.Keep(e, Removed, 0))
		return r.lastKept
	}
	if v := keep("small", 100, func(string) {}); v.Item != "" || !v.Packed {
		t.Errorf("a small file: %+v", v)
	}
	if v := keep("twice", cheapCopy+1, func(path string) { must(t, os.Link(path, path+"2")) }); v.Item != "" || !v.Packed {
		t.Errorf("a file with two names: %+v", v)
	}
	v := keep("large", cheapCopy+1, func(string) {})
	if _, err := r.store.IntactItem(v); err != nil {
		t.Fatalf("a large file: %+v, %v", v, err)
	}
	w.write("large", []byte("other"))
	if _, err := r.store.IntactItem(v); !errors.Is(err, ErrAltered) {
		t.Errorf("after a write: %v", err)
	}
}

func TestOnlyAFileThatIsSureToGoIsCopiedAboveCopyMax(t *testing.T) {
	w := newWorld(t)
	w.settings.CopyMax = 1000
	r := w.recorder()
	content := noise(1, 5000)
	e := w.write("video", content)
	if err := r.Keep(e, Opened, 0); !errors.Is(err, ErrAboveCopyMax) && r.lastKept.Item == "" { // a clone is free
		t.Errorf("opened: %v", err)
	}
	must(t, r.Keep(e, Emptied, 0))
	w.write("video", nil)
	if got, err := r.store.ReadContent(r.lastKept); !slices.Equal(got, content) {
		t.Errorf("emptied: %v", err)
	}
}

func TestAFileCountsOnceAgainstKeepMaxIfItCannotBeCloned(t *testing.T) {
	w := newWorld(t)
	w.settings.CopyMax = 1000
	w.capAt(150 << 10)
	r := w.recorder()
	must(t, r.Keep(w.write("video", noise(1, 100<<10)), Emptied, 0))
	if err := r.Keep(w.write("other", noise(2, 100<<10)), Emptied, 0); !errors.Is(err, errTooLarge) {
		t.Errorf("a second one: %v", err)
	}
}
