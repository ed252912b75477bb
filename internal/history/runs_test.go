package history

import (
	"errors"
	"strings"
	"testing"

	"safesh/internal/store"
)

// save records a step with one change. It takes back some others, if any are given.
func save(t *testing.T, s *store.Store, id, run string, of ...*store.Record) *store.Record {
	h := s.NewHeader(store.Line)
	h.ID = strings.Repeat(id, fullID/len(id))
	h.Run = run
	for _, r := range of {
		h.Kind = store.Undo
		h.Finished = true
		h.Of = append(h.Of, r.Name)
	}
	r, err := s.Save(h, batch("a: one two"))
	must(t, err)
	return r
}

func initials(records []*store.Record) (all string) {
	for _, r := range records {
		all += r.ID[:1]
	}
	return all
}

func TestStanding(t *testing.T) {
	s := newStore(t)
	a := save(t, s, "a", "")
	b := save(t, s, "b", "")
	c := save(t, s, "c", "")
	undoC := save(t, s, "1", "", c)
	undoAB := save(t, s, "2", "", b, a)
	for want, records := range map[string][]*store.Record{
		"":   {undoAB, undoC, c, b, a},
		"2b": {undoAB, undoC, c, b},
		"21": {undoAB, undoC},
	} {
		if got := initials(New(s).Standing(records)); got != want {
			t.Errorf("of %s, %q stand, want %q", initials(records), got, want)
		}
	}
	save(t, s, "3", "", undoAB)
	if got := initials(New(s).Standing([]*store.Record{c, b, a})); got != "ba" {
		t.Errorf("after a redo, %q stand", got)
	}
}

func TestByID(t *testing.T) {
	s := newStore(t)
	save(t, s, "a", "12345678")
	save(t, s, "b", "")
	save(t, s, "c", "12345678")
	save(t, s, "12340000", "")
	if run, err := New(s).ByID("12345"); err != nil || run.Kind != store.Run || initials(run.Records) != "ca" {
		t.Errorf("the run is %+v, %v", run, err)
	}
	if step, err := New(s).ByID("bbbb"); err != nil || !step.IsStep() || initials(step.Records) != "b" {
		t.Errorf("the step is %+v, %v", step, err)
	}
	if _, err := New(s).ByID("1234"); !errors.As(err, new(*AmbiguousError)) {
		t.Errorf("the start of a run's ID and a step's gives %v", err)
	}
	if _, err := New(s).ByID("bbb"); !errors.Is(err, ErrNotKept) {
		t.Errorf("three characters give %v", err)
	}
}
