package tests

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Where only some steps are taken back, there is no earlier tree to compare with. These tests follow
// each line of text instead. An undo that is not forced may take out of the project only text that its
// steps added. If it succeeds, all that they took is back, and what they wrote has gone.

// A census counts each line of text in a project's files, wherever it is.
type census map[string]int

func censusOf(w *world) census {
	counts := census{}
	for _, state := range w.tree() {
		if _, quoted, _ := strings.Cut(state, " "); state[0] == '-' {
			content, _ := strconv.Unquote(quoted)
			for line := range strings.Lines(content) {
				counts[line]++
			}
		}
	}
	return counts
}

// A deed is what some steps did: the texts that they wrote or copied, and those of which they took the last copy.
type deed struct {
	id          string
	added, took map[string]bool
}

func newDeed() deed { return deed{added: map[string]bool{}, took: map[string]bool{}} }

// do adds to a deed what some work does.
func (d deed) do(w *world, work func()) {
	before := censusOf(w)
	work()
	after := censusOf(w)
	for text := range after {
		d.added[text] = d.added[text] || after[text] > before[text]
	}
	for text := range before {
		d.took[text] = d.took[text] || (after[text] == 0 && !d.added[text])
	}
}

// takeBack runs an undo or a redo of a deed, and returns what that did in its turn. mayLeaveText
// is for a history with renames that undo does not follow.
func (d deed) takeBack(w *world, mayLeaveText bool, args ...string) (undo deed, acted bool) {
	w.t.Helper()
	var r result
	undo = newDeed()
	undo.do(w, func() { r = safeshLogged(w, args...) })
	now := censusOf(w)
	isAllBack := r.status == 0 && !strings.Contains(r.stdout, "Left in place")
	for text := range undo.took {
		if undo.took[text] && !d.added[text] {
			w.t.Fatalf("it took %q, which the steps had not added", text)
		}
		if isAllBack && !mayLeaveText && d.added[text] && now[text] > 0 {
			w.t.Fatalf("it succeeded, and left %q, which the steps had added", text)
		}
	}
	for text, wasTaken := range d.took {
		if r.status == 0 && wasTaken && now[text] == 0 {
			w.t.Fatalf("it succeeded without %q, which the steps had taken", text)
		}
	}
	return undo, strings.Contains(r.stdout, "To reverse this")
}

func withRandomAuthors(t *testing.T, play func(*world, *author)) {
	t.Parallel()
	for _, cover := range []string{"watched", "unwatched"} {
		t.Run(cover, func(t *testing.T) {
			forEachSeed(t, *randomSessions, func(t *testing.T, seed int) {
				w := covers[cover](newWorld(t))
				w.mustBash(`mkdir d; for f in a d/a d/b; do seq -f "$f-%g" 6 >$f; done; sleep 0.02`)
				first := w.tree()
				play(w, &author{Rand: rand.New(rand.NewPCG(uint64(seed), 13)), isCareless: seed%2 == 1})
				undoAllAndRedo(w, first)
			})
		})
	}
}

func TestRandomStepsAreTakenBackInAnyOrder(t *testing.T) {
	withRandomAuthors(t, func(w *world, a *author) {
		var steps, undos []deed
		for range 4 + a.IntN(4) {
			switch choice := a.IntN(7); {
			case choice < 3 && len(steps) > 1:
				i := a.IntN(len(steps))
				if undo, acted := steps[i].takeBack(w, a.isCareless, "undo", "--yes", steps[i].id); acted {
					steps = slices.Delete(steps, i, i+1)
					undos = append(undos, undo)
				}
			case choice == 3 && len(undos) > 0:
				undos[len(undos)-1].takeBack(w, a.isCareless, "redo", "--yes")
				undos = nil // a redo that fell short is tried again by the next
			default:
				step, known := newDeed(), idsToUndo(w)
				step.do(w, func() { safeshLogged(w, "-c", a.line(w.tree())).wantStatus(0) })
				if ids := idsToUndo(w); len(ids) > len(known) {
					step.id = ids[0]
					steps = append(steps, step)
				}
			}
		}
	})
}

func TestRandomRunsAreTakenBackAroundAPersonsWork(t *testing.T) {
	withRandomAuthors(t, func(w *world, a *author) {
		agent, run := w.with("SAFESH_SESSION=", "CLAUDE_CODE_SESSION_ID=1"), newDeed()
		w.safesh("list").wantStatus(0)
		for range 3 + a.IntN(3) {
			switch line := a.line(w.tree()); a.IntN(5) {
			case 0:
				safeshLogged(w, "-c", "true a person; "+line).wantStatus(0)
			case 1:
				w.t.Log("outside safesh:", line)
				w.mustBash(line)
				w.safesh("list").wantStatus(0)
			default:
				run.do(w, func() { safeshLogged(agent, "-c", line).wantStatus(0) })
			}
		}
		for _, step := range w.history().steps() {
			if step.Run != "" {
				run.takeBack(w, true, "undo", step.Run)
				break
			}
		}
	})
}
