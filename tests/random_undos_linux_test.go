package tests

import "testing"

// randomUndo takes back some step or path, in whatever order. It may well meet a conflict.
func randomUndo(w *world, lines fileLines) {
	ids := idsToUndo(w)
	if len(ids) == 0 {
		return
	}
	id, path := oneOf(lines.Rand, ids), "./"+lines.anywhere(lines.names)
	before := w.tree()
	r := safeshLogged(w, oneOf(lines.Rand, [][]string{
		{"undo", "--yes"}, {"undo", "--yes", id}, {"undo", "--yes", "--force", id}, {"redo", "--yes"},
		{"undo", "--yes", path}, {"undo", "--yes", id, path}, {"undo", "--yes", "--since", id, path},
	})...)
	if r.status != 0 && r.status != 1 {
		w.t.Fatal(r)
	}
	if r.stdout == "" {
		w.wantTree("after an undo that says it did nothing", before)
	}
}

// inInnerProject has lines run in a project with a random tree of its own. Only the watch sees the one around it.
func inInnerProject(w *world) *world {
	w.create("inner/")
	inner := withRandomTree(w.in("inner"))
	inner.mustBash("rm twin ../twin")
	return inner.with("SAFESH_WATCH=on")
}

func TestRandomUndosAreTakenBack(t *testing.T) {
	t.Parallel()
	for name, apply := range map[string]func(*world) *world{"unwatched": covers["unwatched"], "watched": covers["watched"], "across": inInnerProject} {
		t.Run(name, func(t *testing.T) {
			forEachSeed(t, *randomSessions, func(t *testing.T, seed int) {
				w, lines := apply(fileSystems["plain"](t)), newFileLines(t, seed)
				lines.crosses = name == "across"
				lines.hasLinks = !lines.crosses
				lines.onFolders = seed%4 >= 2
				before := w.tree()
				for range 1 + lines.IntN(3) {
					for range 1 + lines.IntN(2) {
						safeshLogged(w, "-c", lines.line())
					}
					for range 1 + lines.IntN(2) {
						randomUndo(w, lines)
					}
				}
				undoAllAndRedo(w, before)
			})
		})
	}
}
