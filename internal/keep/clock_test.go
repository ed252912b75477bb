package keep

import (
	"os"
	"slices"
	"testing"
	"time"

	"safesh/internal/fsx"
)

// removeWithClock is remove on a clock that is off by so much, and is then set right.
func (p *sandpit) removeWithClock(off time.Duration, name string) Key {
	p.t.Helper()
	s := p.line()
	then := time.Now().Add(off)
	r := s.RecordAs(Key{then.UnixNano(), s.ID}, Typed)
	r.header().epoch += int64(off)
	_, err := r.Take(p.entry(name), r.Weigh(p.entry(name)), ByGuard|Recursive)
	must(p.t, err)
	r.Close()
	s.Finish(r.Key())
	must(p.t, os.Chtimes(p.recordOf(r.Key()), then, then))
	must(p.t, os.Remove(p.cataloguePath())) // it has the record's true date
	p.line().TidyNow(Key{})
	return r.Key()
}

func TestClockThatJumps(t *testing.T) {
	if fsx.BootID() == "" {
		t.Skip("this system does not tell one boot from another")
	}
	const month = 30 * 24 * time.Hour
	p := newSandpit(t)
	var newestFirst []string
	offsets := []time.Duration{0, month, -month, 5 * time.Second, 0, -5 * time.Second}
	for _, off := range offsets {
		p.write("f", off.String())
		newestFirst = slices.Insert(newestFirst, 0, p.removeWithClock(off, "f").ID)
	}
	lines := slices.Collect(p.line().AtPath(p.path("f")))
	if got := ids(lines); !slices.Equal(got, newestFirst) {
		t.Fatalf("kept, the newest first: %v, want %v", got, newestFirst)
	}
	for i, off := range slices.Backward(offsets) {
		line := p.line().Latest(false, false).Line
		if age := time.Since(line.Time); age < 0 || age > time.Hour {
			t.Errorf("line %d is said to be %v old", i, age)
		}
		_, err := p.line().Undo(Whole([]*Line{line}), Options{Force: true})
		must(t, err)
		if got := p.picture()["f"].content; got != off.String() {
			t.Fatalf("undo of line %d gave the file of %s, want %v", i, got, off)
		}
	}
}
