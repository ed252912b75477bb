package store

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"
)

func (w *world) someChanges(n int) (changes []Change) {
	for i := range n {
		changes = append(changes, Change{Path: fmt.Sprintf("%s/f%d", w.project, i), After: Version{Mode: 0o100644, Size: int64(i)}})
	}
	return changes
}

func (w *world) records() []*Record { return slices.Collect(w.open().Records()) }

func TestRecordsComeBackNewestFirst(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	changes := w.someChanges(2*changesInFrame + 1)
	first := w.save(s, time.Hour, changes...)
	// A record from the future is what a clock that was set back leaves.
	future := s.NewHeader(Line)
	must(t, s.SaveAs(RecordName(time.Now().Add(48*time.Hour), future.ID), future, changes[:1], ""))
	last := w.save(s, 0, changes[0])
	records := w.records()
	if len(records) != 3 || records[0].Name != last.Name || records[2].Name != first.Name {
		t.Fatalf("got %+v", records)
	}
	if got, err := records[2].ReadChanges(); err != nil || !slices.Equal(got, changes) {
		t.Errorf("read %d changes: %v", len(got), err)
	}
	if age := records[2].Age(); age < time.Hour || string(records[2].Top) != w.project {
		t.Errorf("it is %v old, with its top at %s", age, records[2].Top)
	}
}

func TestNoDamageToARecordGoesUnnoticed(t *testing.T) {
	w := newWorld(t)
	path := w.save(w.open(), 0, w.someChanges(2)...).Path()
	s := w.open()
	wantDamaged := func(how string) {
		records := slices.Collect(s.Records())
		if _, err := records[0].ReadChanges(); !errors.Is(err, errDamaged) {
			t.Fatalf("%s: %v", how, err)
		}
	}
	length := lengthOf(t, path)
	for bit := 0; bit < 8*length; bit += 7 {
		flipBit(t, path, bit)
		wantDamaged(fmt.Sprint("bit ", bit))
		flipBit(t, path, bit)
	}
	for length--; length >= 0; length-- {
		must(t, os.Truncate(path, int64(length)))
		wantDamaged(fmt.Sprint("cut at ", length))
	}
}

func TestARecordThatIsReleasedWhileItIsReadIsNotDamaged(t *testing.T) {
	w := newWorld(t)
	s, changes := w.open(), w.someChanges(2)
	saved := w.save(s, 0, changes...)
	read := w.records()[0]
	for n := 1; n >= 0; n-- {
		must(t, s.rewrite(saved, changes[:n]))
		if got, err := read.ReadChanges(); err != nil || len(got) != n {
			t.Errorf("read %d changes of %d: %v", len(got), n, err)
		}
	}
}

func TestRecordsFollowARenamedProject(t *testing.T) {
	w := newWorld(t)
	if w.open().ProjectID() == "" {
		t.Skip("this file system has no creation times")
	}
	w.save(w.open(), 0, w.someChanges(1)...)
	must(t, os.Rename(w.project, w.project+"2"))
	w.project += "2"
	if got, err := w.records()[0].ReadChanges(); err != nil || !slices.Equal(got, w.someChanges(1)) {
		t.Errorf("read %+v: %v", got, err)
	}
}

func TestAnAreaSpeaksOnlyForItsFolder(t *testing.T) {
	for _, c := range []struct {
		Change
		sound bool
	}{
		{Change{Path: "/app/f", Before: Version{Item: "tree/f"}}, true},
		{Change{Missed: "unseen"}, true},
		{Change{}, false},
		{Change{Path: "/apple"}, false},
		{Change{Path: "/app/../home/f"}, false},
		{Change{Path: "f"}, false},
		{Change{Path: "/app/f", Before: Version{Item: "../../secret"}}, false},
		{Change{Path: "/app/f", After: Version{Item: "/secret"}}, false},
	} {
		if isSound(c.Change, "/app") != c.sound {
			t.Errorf("%+v", c)
		}
	}
}

func TestWithoutKeepsBatchesApart(t *testing.T) {
	changes := []Change{{Path: "a"}, {Path: "drop"}, {Path: "b", Flags: WithPrevious}, {Path: "c", Flags: WithPrevious}}
	got := Without(changes, func(c Change) bool { return c.Path == "drop" })
	if want := []Change{{Path: "a"}, {Path: "b"}, {Path: "c", Flags: WithPrevious}}; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
