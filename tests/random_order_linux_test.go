package tests

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A census counts each line of text in a project's files, wherever it is.
type census map[string]int

func censusOf(tree fileStates) census {
	counts := census{}
	for _, state := range tree {
		if _, quoted, _ := strings.Cut(state, " "); state[0] == '-' {
			content, _ := strconv.Unquote(quoted)
			for line := range strings.Lines(content) {
				counts[line]++
			}
		}
	}
	return counts
}

// A deed is a step, with the project's text before and after it.
type deed struct {
	id            string
	before, after census
}

var echoedWord = regexp.MustCompile(`echo [a-z][a-z/]*`)

// TestUndosInAnyOrderTakeOnlyTheirOwn has each command write a text of its own. An undo that is not forced may
// take out of the project only text that its step added. If it succeeds, all that the step took is back.
func TestUndosInAnyOrderTakeOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	for _, cover := range []string{"watched", "unwatched"} {
		t.Run(cover, func(t *testing.T) {
			forEachSeed(t, *randomSessions, func(t *testing.T, seed int) {
				w, lines := covers[cover](fileSystems["plain"](t)), newFileLines(t, seed)
				w.mustBash("rm twin")
				lines.hasLinks = false
				lines.onFolders = seed%4 >= 2
				playInAnyOrder(w, lines)
			})
		})
	}
}

func playInAnyOrder(w *world, lines fileLines) {
	var steps, undos []deed
	texts := 0
	ownText := func(string) string {
		texts++
		return fmt.Sprint("echo text", texts)
	}
	for range 4 + lines.IntN(6) {
		switch choice := lines.IntN(6); {
		case choice < 2 && len(steps) > 1:
			i := lines.IntN(len(steps))
			if undo, acted := takeBack(w, steps[i], "undo", "--yes", steps[i].id); acted {
				steps = slices.Delete(steps, i, i+1)
				undos = append(undos, undo)
			}
		case choice == 2 && len(undos) > 0:
			takeBack(w, undos[len(undos)-1], "redo", "--yes")
			undos = nil // a redo that fell short is tried again by the next
		default:
			known, before := idsToUndo(w), censusOf(w.tree())
			safeshLogged(w, "-c", echoedWord.ReplaceAllStringFunc(lines.line(), ownText))
			if ids := idsToUndo(w); len(ids) > len(known) {
				steps = append(steps, deed{ids[0], before, censusOf(w.tree())})
			}
		}
	}
}

func takeBack(w *world, step deed, args ...string) (undo deed, acted bool) {
	w.t.Helper()
	undo.before = censusOf(w.tree())
	r := safeshLogged(w, args...)
	undo.after = censusOf(w.tree())
	for text := range undo.before {
		if undo.after[text] == 0 && step.after[text] <= step.before[text] {
			w.t.Fatalf("it took %q, which the step had not added", text)
		}
	}
	for text := range step.before {
		if r.status == 0 && step.after[text] == 0 && undo.after[text] == 0 {
			w.t.Fatalf("it succeeded without %q, which the step had taken", text)
		}
	}
	for text := range step.after {
		isAllBack := r.status == 0 && !strings.Contains(r.stdout, "Left in place")
		if isAllBack && step.before[text] == 0 && undo.after[text] > 0 && undo.after[text] >= undo.before[text] && strings.HasPrefix(text, "text") {
			w.t.Fatalf("it succeeded, and left %q, which the step had added", text)
		}
	}
	return undo, strings.Contains(r.stdout, "To reverse this")
}
