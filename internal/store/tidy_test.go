package store

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"safesh/internal/fsx"
)

func TestRewritesNeverPushALossOut(t *testing.T) {
	const size = 100 << 10
	for _, versions := range []int64{3, 10} { // that the budget has room for
		w := newWorld(t)
		w.capAt(versions*size + size/2)
		thesis := w.lose("thesis", noise(0, size/4))
		for i := 1; i <= 30; i++ {
			w.open().MakeRoomFor(size)
			latest := w.rewrite("log", noise(i, size))
			if w.size() > w.settings.KeepMax {
				t.Fatalf("%d bytes after %d rewrites, with room for %d", w.size(), i, versions)
			}
			w.open().Tidy()
			w.wantKept(latest, noise(i, size))
		}
		w.wantKept(thesis, noise(0, size/4))
	}
}

func TestTheOldestVersionOutlastsTheOtherRewrites(t *testing.T) {
	w := newWorld(t)
	w.capAt(1 << 20)
	var versions []Version
	for i := range 20 {
		versions = append(versions, w.rewrite("data", noise(i, 100<<10)))
		w.open().Tidy()
	}
	w.wantKept(versions[0], noise(0, 100<<10))
	if w.has(versions[1], noise(1, 100<<10)) {
		t.Error("the second is still there")
	}
}

func TestWorkPushesACheckpointOut(t *testing.T) {
	w := newWorld(t)
	w.capAt(1 << 20)
	thesis := w.lose("thesis", noise(1, 300<<10))
	copied := w.checkpointOf("f", noise(2, 500<<10))
	w.open().Tidy()
	w.wantKept(copied, noise(2, 500<<10))
	w.lose("video", noise(3, 500<<10))
	w.open().Tidy()
	w.wantKept(thesis, noise(1, 300<<10))
	if w.size() > 1<<20 {
		t.Errorf("%d bytes are kept", w.size())
	}
}

func TestExpiryTakesRoutineFilesOutOfAStep(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	build, notes := w.put(s, noise(1, 5000)), w.put(s, noise(2, 100))
	w.save(s, 2*day, Change{Path: w.project + "/a.o", Before: build, Flags: Routine}, Change{Path: w.project + "/notes", Before: notes})
	w.save(s, 8*day, Change{Path: w.project + "/old", Before: w.put(s, noise(3, 100))})
	s.Tidy()
	w.wantKept(notes, noise(2, 100))
	if records := w.records(); len(records) != 1 || records[0].Changes != 1 || w.holds(noise(1, 32)) || w.holds(noise(3, 32)) {
		t.Errorf("left %+v", records)
	}
}

func TestNoPartOfAStepThatTookWorkMakesWayForRewrites(t *testing.T) {
	w := newWorld(t)
	w.capAt(100 << 10)
	s := w.open()
	h := s.NewHeader(Line)
	_, err := s.Save(h, w.someChanges(1))
	must(t, err)
	h.Loss = true
	_, err = s.Save(h, []Change{{Path: w.project + "/f0", Before: w.put(s, noise(0, 95<<10))}})
	must(t, err)
	s.Release()
	w.open().Sweep()
	if left := len(w.records()); left != 2 {
		t.Errorf("%d of its records are left", left)
	}
}

func TestATurnLastsAsLongAsKeep(t *testing.T) {
	w := newWorld(t)
	w.capAt(100 << 10)
	s := w.open()
	for _, age := range []time.Duration{8 * day, 6 * day} {
		h := s.NewHeader(Turn)
		h.Ended = time.Now().Add(-age)
		_, err := s.Save(h, nil)
		must(t, err)
	}
	s.Release()
	w.lose("thesis", noise(1, 99<<10))
	w.open().Tidy()
	if turns := slices.DeleteFunc(w.records(), func(r *Record) bool { return r.Kind != Turn }); len(turns) != 1 {
		t.Errorf("%d turns are left", len(turns))
	}
}

// take moves a folder with one file into the store, as a step of its own.
func (w *world) take(dir string, content []byte) Taken {
	w.t.Helper()
	w.write(dir+"/f", content)
	r := w.recorder()
	e, _ := fsx.EntryAt(w.project + "/" + dir)
	taken, err := r.Take(e, r.store.Weigh(e), Recursive)
	must(w.t, err)
	must(w.t, r.Freeze())
	r.Loss = true
	_, err = r.Fold(r.Header, []Change{{Path: e.Path, Before: taken.Version}}, nil)
	must(w.t, err)
	r.End(true)
	r.store.Release()
	return taken
}

func TestATreeThatGrowsInTheStoreIsCounted(t *testing.T) {
	w := newWorld(t)
	w.capAt(1 << 20)
	thesis := w.lose("thesis", noise(1, 100))
	logs := w.take("logs", []byte("begun"))
	must(t, os.WriteFile(logs.item+"/f", noise(2, 2<<20), 0o644))
	w.open().Sweep()
	w.wantKept(thesis, noise(1, 100))
	if w.size() > 1<<20 {
		t.Errorf("%d bytes are kept", w.size())
	}
}

func TestTheItemsOfADamagedRecordStay(t *testing.T) {
	w := newWorld(t)
	w.settings.Keep = time.Nanosecond
	tree := w.take("tree", []byte("precious"))
	flipBit(t, w.records()[0].Path(), 200)
	w.open().Sweep()
	if !fsx.Exists(tree.item + "/f") {
		t.Error("it was erased")
	}
}

func TestMostLinesNeedNoTidying(t *testing.T) {
	w := newWorld(t)
	w.capAt(1 << 20)
	tidyings := 0
	for i := range 200 {
		w.rewrite(fmt.Sprint("log", i%2), noise(i, 5000))
		if s := w.open(); s.IsDue() {
			tidyings++
			s.Sweep()
		}
	}
	if tidyings < 2 || tidyings > 40 {
		t.Errorf("%d tidyings in 200 lines", tidyings)
	}
}

func TestEvenLittleWasteGoesWithinADay(t *testing.T) {
	w := newWorld(t)
	secret, other := noise(1, 100), noise(2, 100_000)
	kept := w.lose("other", other)
	s := w.open()
	w.put(s, secret)
	s.Release()
	w.open().Sweep()
	if !w.holds(secret) {
		t.Fatal("the first tidying found it worth a compaction")
	}
	u := s.readUsage()
	u.Scrubbed = u.Scrubbed.Add(-RoutineSpan)
	u.Due = time.Now()
	s.writeUsage(u)
	w.open().Sweep()
	if w.holds(secret) {
		t.Error("it is still in a pack")
	}
	w.wantKept(kept, other)
}
