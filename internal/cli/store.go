package cli

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/history"
	"safesh/internal/report"
	"safesh/internal/run"
	"safesh/internal/store"
)

// openStore returns the store as this process sees it.
func openStore() *store.Store {
	origin, _ := state.CurrentOrigin()
	origin.Dir = state.WorkDir()
	return store.Open(places.Resolve(places.Own(), origin, string(session.Current(origin.Dir))))
}

// openHistory returns the history, brought up to date.
func openHistory() *history.History { return catchUp(openStore()) }

func catchUp(s *store.Store) *history.History {
	fmt.Fprint(os.Stderr, report.NotImported(run.CatchUp(s)))
	return history.New(s)
}

// recordedPath returns the path that records have for a word. They have no link in
// them, except as the last name.
func recordedPath(h *history.History, word string) string {
	spelled := word
	if !filepath.IsAbs(word) {
		spelled = h.Store.RealDir() + "/" + word
	}
	spelled = filepath.Clean(spelled)
	path := filepath.Join(fsx.Physical(filepath.Dir(spelled)), filepath.Base(spelled))
	// It may have been written to through a link, or a link may have taken its folder's place.
	if target := fsx.Physical(path); target != path || spelled != path {
		for _, candidate := range []string{path, target, spelled} {
			if h.Touches(candidate) {
				return candidate
			}
		}
	}
	return path
}

// first returns so many steps at most.
func first(steps iter.Seq[history.Found], most int) (found []history.Found) {
	for step := range steps {
		found = append(found, step)
		if len(found) == most {
			break
		}
	}
	return found
}

// A target is what the operands of a command name.
type target struct {
	// Selection has no ID if there was none.
	history.Selection
	paths []string
	words []string // as the paths were given
}

// readTarget takes the first operand for an ID, if it is one. If ok is false it has
// said what is wrong.
func (c command) readTarget(h *history.History, operands []string) (t target, ok bool) {
	if len(operands) == 0 {
		return t, true
	}
	word := operands[0]
	selection, err := h.ByID(word)
	_, ambiguous := errors.AsType[*history.AmbiguousError](err)
	isPath := (err != nil && !ambiguous) || h.Touches(recordedPath(h, word))
	switch {
	case ambiguous && !isPath:
		fmt.Fprint(os.Stderr, report.Error(fmt.Errorf("%s: %w. Give more of it", word, err)))
		return t, false
	case err == nil && isPath && len(operands) == 1:
		fmt.Fprint(os.Stderr, report.IDOrPath(c.name, word, selection.ID))
		return t, false
	case err == nil:
		t.Selection = selection
		operands = operands[1:]
	}
	t.words = operands
	for _, word := range operands {
		path := recordedPath(h, word)
		if i := slices.IndexFunc(h.Store.Unreachable, func(u store.Unreachable) bool { return fsx.Within(path, u.Mount) }); i >= 0 {
			fmt.Fprint(os.Stderr, report.OutOfReach(word, h.Store.Unreachable[i]))
			return t, false
		}
		t.paths = append(t.paths, path)
	}
	return t, true
}

// byID returns what an ID stands for. If ok is false it has said what is wrong.
func byID(h *history.History, word string) (selection history.Selection, ok bool) {
	selection, err := h.ByID(word)
	if errors.Is(err, history.ErrNotKept) {
		notKept(h, word)
	} else if err != nil {
		fmt.Fprint(os.Stderr, report.Error(fmt.Errorf("%s: %w. Give more of it", word, err)))
	}
	return selection, err == nil
}

// touches reports whether a target's records changed something at or below a path.
func (t target) touches(h *history.History, path string) bool {
	operations, _ := h.Operations(t.Records, path)
	return len(operations) > 0
}

// notKept says that a word names nothing, and returns the exit status.
func notKept(h *history.History, word string) int {
	fmt.Fprint(os.Stderr, report.NotKept(word), report.Unreachable(h.Store.Unreachable))
	return 1
}

// notChanged is notKept for a word that follows an ID.
func notChanged(h *history.History, word string) int {
	if _, err := h.ByID(word); err == nil {
		fmt.Fprint(os.Stderr, report.SecondID(word))
	} else if h.Touches(recordedPath(h, word)) {
		fmt.Fprint(os.Stderr, report.ChangedByOthers(word))
	} else {
		notKept(h, word)
	}
	return 1
}

// noLatest says that the session has no step here, and returns the exit status.
func (c command) noLatest(h *history.History) int {
	const most = 5
	others := first(h.Where(func(r *store.Record) bool { return isListed(h, r) && !h.IsUndone(r) }), most)
	fmt.Fprint(os.Stderr, report.NoLatest(c.name, others, h.Store.RealDir()), report.Unreachable(h.Store.Unreachable))
	return 1
}
