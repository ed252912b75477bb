package cli

import (
	"errors"
	"fmt"
	"iter"
	"maps"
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

// openHistory returns the history, brought up to date. Some of the words may be paths.
func openHistory(words ...string) *history.History { return catchUp(openStore(), words) }

func catchUp(s *store.Store, words []string) *history.History {
	var paths []string
	for _, word := range slices.DeleteFunc(slices.Clone(words), history.LooksLikeID) {
		paths = append(paths, fsx.Physical(absolute(s, word)))
	}
	warn(report.NotImported(run.CatchUp(s, paths)))
	return history.New(s)
}

// absolute returns the absolute path for a word.
func absolute(s *store.Store, word string) string {
	if filepath.IsAbs(word) {
		return filepath.Clean(word)
	}
	return filepath.Join(s.RealDir(), word)
}

// recordedPaths returns the paths that records have for some words. They have no link in
// them, except as the last name.
func recordedPaths(h *history.History, words []string) (paths []string) {
	// A word may have been written to through a link, or a link may have taken its folder's place.
	candidates := map[int][]string{}
	for i, word := range words {
		spelled := absolute(h.Store, word)
		path := filepath.Join(fsx.Physical(filepath.Dir(spelled)), filepath.Base(spelled))
		if target := fsx.Physical(path); target != path || spelled != path {
			candidates[i] = slices.Compact([]string{path, target, spelled})
		}
		paths = append(paths, path)
	}
	if len(candidates) == 0 {
		return paths
	}
	newest := h.NewestAt(slices.Concat(slices.Collect(maps.Values(candidates))...))
	for i, some := range candidates {
		target := fsx.Physical(paths[i])
		some = slices.DeleteFunc(some, func(path string) bool { return len(newest[path].Records) == 0 })
		if len(some) > 1 && some[1] == target && h.WasWrittenThrough(some[0], target) {
			paths[i] = target
		} else if len(some) > 0 {
			paths[i] = some[0]
		}
	}
	return paths
}

func recordedPath(h *history.History, word string) string { return recordedPaths(h, []string{word})[0] }

// isKeptPath reports whether a step has changed the path that a word names. It may read all of the history.
func isKeptPath(h *history.History, word string) bool { return h.Touches(recordedPath(h, word)) }

// first returns so many values at most, and asks for no more.
func first[T any](values iter.Seq[T], most int) (found []T) {
	if most > 0 {
		values(func(value T) bool {
			found = append(found, value)
			return len(found) < most
		})
	}
	return found
}

// byID returns what an ID stands for.
func byID(h *history.History, word string) (history.Selection, error) {
	selection, err := h.ByID(word)
	if errors.Is(err, history.ErrNotKept) {
		err = notKept(h, word)
	} else if err != nil {
		err = fmt.Errorf("%s: %w. Give more of it", word, err)
	}
	return selection, err
}

// notKept answers a word that names nothing.
func notKept(h *history.History, word string) error {
	return refuse(report.NotKept(word) + report.Unreachable(h.Store.Unreachable))
}

// notChanged is notKept for a word that follows an ID.
func notChanged(h *history.History, word string) error {
	if _, err := h.ByID(word); err == nil {
		return refuse(report.SecondID(word))
	}
	if isKeptPath(h, word) {
		return refuse(report.ChangedByOthers(word))
	}
	return notKept(h, word)
}
