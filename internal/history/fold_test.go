package history

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// A recording is a step under the watch, without checkpoints.
type recording struct {
	*testing.T
	*store.Recorder
}

func (r recording) path(name string) string { return r.Store().Project + "/" + name }

func (r recording) entry(name string) fsx.Entry {
	e, err := fsx.EntryAt(r.path(name))
	must(r.T, err)
	return e
}

func (r recording) write(name, content string) {
	if fsx.Exists(r.path(name)) {
		must(r.T, r.Keep(r.entry(name), store.Emptied, 0))
	} else {
		must(r.T, r.Note(store.Event{Kind: store.Made, Change: store.Change{Path: r.path(name)}}))
	}
	must(r.T, os.WriteFile(r.path(name), []byte(content), 0o644))
}

func (r recording) intendMove(from, to string) {
	moved := store.Change{Path: r.path(from), Before: store.VersionOf(r.entry(from))}
	must(r.T, r.Note(store.Event{Kind: store.Moved, Change: moved, To: r.path(to)}))
}

func (r recording) move(from, to string) {
	r.intendMove(from, to)
	must(r.T, os.Rename(r.path(from), r.path(to)))
}

func TestFoldAndTakeBack(t *testing.T) {
	for want, act := range map[string]func(recording){
		"": func(r recording) {
			r.write("a", "a")
			r.intendMove("d", "e")
			must(r.T, r.Keep(r.entry("d/b"), store.Removed, 0))
		},
		"replaced a, created new": func(r recording) {
			r.write("a", "one")
			r.write("new", "two")
		},
		"moved d, replaced e/b": func(r recording) {
			r.move("d", "e")
			r.write("e/b", "one")
		},
		"moved a, deleted d": func(r recording) {
			r.move("a", "d/a")
			_, err := r.Take(r.entry("d"), store.Weight{}, 0)
			must(r.T, err)
		},
	} {
		s := newStore(t, "a", "d/b")
		r := recording{t, s.Record(store.Start{Header: s.NewHeader(store.Line), Exact: true})}
		act(r)
		changes := Fold(s, Sources{Start: r.Start, Events: r.Events()}).Changes
		var got []string
		for _, o := range Judge(s, &r.Header, changes).Operations {
			got = append(got, fmt.Sprint(o.Verb, " ", strings.TrimPrefix(o.Path, r.path(""))))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %q", got, want)
		}

		record, err := s.Save(r.Header, changes)
		must(t, err)
		plan := New(s).Plan(Request{Records: []*store.Record{record}})
		outcome := Apply(s, s.Record(store.Start{Header: store.Header{ID: "00000000", Kind: store.Undo}}), plan, nil)
		names, _ := fsx.List(fsx.Cwd, s.Project)
		a, _ := os.ReadFile(r.path("a"))
		b, _ := os.ReadFile(r.path("d/b"))
		if !plan.IsComplete() || len(outcome.Failed) > 0 || len(names) != 2 || string(a) != "a" || string(b) != "d/b" {
			t.Errorf("after undoing %q: %v, %q, %q; %+v", want, names, a, b, outcome.Failed)
		}
	}
}
