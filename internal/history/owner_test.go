package history

import (
	"testing"

	"safesh/internal/store"
	"safesh/internal/text"
)

func TestShare(t *testing.T) {
	type step struct {
		isExact        bool
		names, touches string
	}
	const outside = -1
	for _, c := range []struct {
		about      string
		steps      []step
		owner      int
		isDoubtful bool
	}{
		{about: "nothing runs", owner: outside},
		{about: "a watched line did not touch it", steps: []step{{isExact: true, names: "/a"}}, owner: outside},
		{about: "a watched line did", steps: []step{{names: "/a"}, {isExact: true, touches: "/a"}}, owner: 1},
		{about: "an unwatched line runs", steps: []step{{isExact: true}, {}}, owner: 1, isDoubtful: true},
		{about: "one of two names it", steps: []step{{}, {names: "/a"}}, owner: 1, isDoubtful: true},
	} {
		s := newStore(t)
		var claimants []*Claimant
		for _, st := range c.steps {
			start := store.Start{Exact: st.isExact, Projects: []text.Raw{"/"}, Names: []text.Raw{text.Raw(st.names)}}
			start.Kind = store.Line
			touch := store.Event{Kind: store.Kept, Change: store.Change{Path: st.touches, Before: version("one")}}
			claimants = append(claimants, NewClaimant(s.Journal(start), []store.Event{touch}))
		}
		got := Share(s, "/", batch("a: one two"), "", claimants)
		if c.owner != outside {
			got = claimants[c.owner].Found
		}
		if len(got) != 1 || got[0].Flags.Has(store.Doubtful) != c.isDoubtful {
			t.Errorf("%s: its owner has %+v", c.about, got)
		}
	}
}
