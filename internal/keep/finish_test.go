package keep

import (
	"os"
	"testing"
)

// A job records an operation, its line is finished, and only then is the call made.
func TestFinishLeavesWhatAJobIsAboutToTake(t *testing.T) {
	for name, c := range map[string]struct {
		record func(*sandpit, *Recorder)
		call   func(*sandpit)
	}{
		"remove": {
			func(p *sandpit, r *Recorder) { r.Link(p.entry("a"), 0) },
			func(p *sandpit) { must(p.t, os.Remove(p.path("a"))) },
		},
		"write": {
			func(p *sandpit, r *Recorder) { r.Copy(p.entry("a"), 0) },
			func(p *sandpit) { must(p.t, os.WriteFile(p.path("a"), []byte("new"), 0)) },
		},
		"move": {
			func(p *sandpit, r *Recorder) { r.Move(p.entry("a"), p.path("c"), 0) },
			func(p *sandpit) { must(p.t, os.Rename(p.path("a"), p.path("c"))) },
		},
		"remove what was moved": {
			func(p *sandpit, r *Recorder) {
				r.Move(p.entry("a"), p.path("c"), 0)
				must(p.t, os.Rename(p.path("a"), p.path("c")))
				r.Link(p.entry("c"), 0)
			},
			func(p *sandpit) { must(p.t, os.Remove(p.path("c"))) },
		},
	} {
		for _, by := range []string{"another process", "its own watch"} {
			t.Run(name+", finished by "+by, func(t *testing.T) {
				p := newSandpit(t)
				p.write("a", "old")
				before, s := p.picture(), p.line()
				r := s.Record(Typed)
				if c.record(p, r); by == "its own watch" {
					r.Close()
					s.FinishEarly(r.Key())
				} else {
					s.Finish(r.Key())
				}
				c.call(p)
				r.Close()

				later := p.line()
				lines, err := later.ByID(r.Key().ID)
				must(t, err)
				_, err = later.Undo(Whole(lines), Options{Force: name == "write"})
				must(t, err)
				if lacking := p.picture().lacks(before); lacking != nil {
					t.Error(lacking)
				}
			})
		}
	}
}

func TestFinishKeepsThePartOfAJobThatHasRecordedNothingYet(t *testing.T) {
	p := newSandpit(t)
	p.write("a", "old")
	s := p.line()
	r := s.Record(Typed)
	defer r.Close()
	w, err := r.nearWriter(p.entry("a"))
	must(t, err)
	if s.Finish(r.Key()); !w.alive() {
		t.Error("the part was dropped under its recorder")
	}
}
