package cli

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/keep"
	"safesh/internal/report"
	"safesh/internal/tty"
)

// openStore returns the store as this process sees it.
func openStore() *keep.Store {
	origin, _ := state.CurrentOrigin()
	origin.Dir = state.WorkDir()
	return keep.Open(places.Resolve(places.Own(), origin, string(session.Current(origin.Dir))))
}

// inScript reports whether neither a person nor an agent is there.
func inScript() bool { return !tty.Is(os.Stdin) && !tty.Is(os.Stderr) && !session.UnderAgent() }

// keptPath returns the path that records have for a word. They have no link in
// them, except as the last name.
func keptPath(store *keep.Store, word string) string {
	spelled := word
	if !filepath.IsAbs(word) {
		spelled = fsx.Physical(store.Dir) + "/" + word
	}
	spelled = filepath.Clean(spelled)
	path := filepath.Join(fsx.Physical(filepath.Dir(spelled)), filepath.Base(spelled))
	// It may have been written to through a link, or a link may have taken its folder's place.
	if others := []string{fsx.Physical(path), spelled}; others[0] != path || others[1] != path {
		for _, candidate := range append([]string{path}, others...) {
			if len(first(store.AtPath(candidate), 1)) > 0 {
				return candidate
			}
		}
	}
	return path
}

// first returns so many values at most.
func first[T keep.Found | *keep.Line](values iter.Seq[T], most int) (found []T) {
	for value := range values {
		if found = append(found, value); len(found) == most {
			break
		}
	}
	return found
}

// A target is what the operands of undo or purge name.
type target struct {
	// lines is empty if there was no ID.
	lines []*keep.Line
	paths []string
	words []string // as the paths were given
}

// readTarget takes the first operand for an ID, if it is one. If ok is false it has
// said what is wrong.
func (c command) readTarget(store *keep.Store, operands []string) (t target, ok bool) {
	word := operands[0]
	lines, err := store.ByID(word)
	_, ambiguous := errors.AsType[*keep.AmbiguousError](err)
	isPath := err != nil && !ambiguous || len(first(store.AtPath(keptPath(store, word)), 1)) > 0
	switch {
	case ambiguous && !isPath:
		fmt.Fprint(os.Stderr, report.Error(fmt.Errorf("%s: %w. Give more of it", word, err)))
		return t, false
	case err == nil && isPath && len(operands) == 1:
		fmt.Fprint(os.Stderr, report.IDOrPath(c.name, word, lines[0].ID))
		return t, false
	case err == nil:
		t.lines, operands = lines, operands[1:]
	}
	for _, word := range operands {
		t.paths, t.words = append(t.paths, keptPath(store, word)), append(t.words, word)
	}
	return t, true
}

// notKept says that a word names nothing, and returns the exit status.
func notKept(store *keep.Store, word string) int {
	path := keptPath(store, word)
	for _, u := range store.Unreachable {
		if fsx.Within(path, u.Mount) && !keep.LooksLikeID(word) {
			fmt.Fprint(os.Stderr, report.OutOfReach(word, u))
			return 1
		}
	}
	fmt.Fprint(os.Stderr, report.NotKept(word), report.Unreachable(store.Unreachable))
	return 1
}

// noLatest says that the session has lost nothing, and returns the exit status.
func (c command) noLatest(store *keep.Store) int {
	fmt.Fprint(os.Stderr, report.NoLatest(c.name, newest(store), store.Usage()), report.Unreachable(store.Unreachable))
	return 1
}

// newest returns the latest lines that hold files.
func newest(store *keep.Store) (lines []*keep.Line) {
	const most, looks = 5, 40
	for _, line := range first(store.All(), looks) {
		if line.Keeps() && len(lines) < most {
			lines = append(lines, line)
		}
	}
	return lines
}
