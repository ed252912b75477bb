package cli

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/history"
	"safesh/internal/report"
	"safesh/internal/store"
	"safesh/internal/text"
)

const dateAndMinute = "2006-01-02 15:04"

var errBadMoment = errors.New("give a duration such as 20m, a time such as 14:30 or \"2026-03-02 14:30\", or an ID")

// A since is the value of --since.
type since struct {
	word string
	// time is zero if the word can only be an ID.
	time time.Time
}

func (s *since) set(word string) (err error) {
	s.word = word
	s.time, err = parseTime(word, time.Now())
	if history.LooksLikeID(word) {
		return nil
	}
	return err
}

// parseTime reads a duration before now, a time of day that has passed, or a date with or without one.
func parseTime(word string, now time.Time) (time.Time, error) {
	if span, err := config.ParseDuration(word); err == nil {
		return now.Add(-span), nil
	}
	for _, layout := range []string{"15:04", time.TimeOnly} {
		if clock, err := time.Parse(layout, word); err == nil {
			at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
			if at.After(now) {
				at = at.AddDate(0, 0, -1)
			}
			return at, nil
		}
	}
	for _, layout := range []string{dateAndMinute, "2006-01-02T15:04", time.DateTime, time.DateOnly, time.RFC3339} {
		if at, err := time.ParseInLocation(layout, word, now.Location()); err == nil {
			if at.After(now) {
				err = errors.New("that is in the future")
			}
			return at, err
		}
	}
	return time.Time{}, errBadMoment
}

// moment looks up an ID.
func (s since) moment(h *history.History) (history.Moment, error) {
	_, err := h.ByID(s.word)
	isTime := !s.time.IsZero() && errors.Is(err, history.ErrNotKept) // 365d might be either
	if s.word == "" || isTime {
		return history.Moment{Time: s.time}, nil
	}
	selection, err := byID(h, s.word)
	return history.Moment{Record: selection.First}, err
}

// A choice is the steps and paths that a command is about.
type choice struct {
	history.Request
	report.Subject
}

// named returns what the operands name. It takes the first for an ID, if it is one.
func (c *call) named(h *history.History) (named choice, err error) {
	if len(c.args) == 0 {
		return named, nil
	}
	word := c.args[0]
	selection, err := byID(h, word)
	_, ambiguous := errors.AsType[*history.AmbiguousError](err)
	mayBePath := err == nil && len(c.args) == 1 && !places.IsID(word)
	switch {
	case ambiguous && !isKeptPath(h, word):
		return named, err
	case mayBePath && isKeptPath(h, word):
		return named, refuse(report.IDOrPath(c.name, word, selection.ID))
	case err == nil:
		named.Selection = selection
		named.Records = selection.Records
		named.Words = []string{word}
		named.IsPartlyExpired = !selection.IsStep() && h.HasExpiredOf(selection.ID)
	}
	named.Operands = c.args[len(named.Words):]
	named.Paths = recordedPaths(h, named.Operands)
	for i, path := range named.Paths {
		for _, away := range h.Store.Unreachable {
			if fsx.Within(path, away.Mount) {
				return named, refuse(report.OutOfReach(named.Operands[i], away))
			}
		}
	}
	return named, nil
}

// latest chooses this session's latest step in this project.
func (c *call) latest(h *history.History) (choice, error) {
	latest := h.Latest()
	if h.HasExpiredAfter(latest.Records) {
		return choice{}, refuse(report.LatestExpired)
	}
	if len(latest.Records) == 0 {
		const most = 5
		others := first(h.Where(func(r *store.Record) bool { return isListed(h, r) && !h.IsUndone(r) }), most)
		return choice{}, refuse(report.NoLatest(c.name, latest.Passed, others, h.Store.RealDir()) + report.Unreachable(h.Store.Unreachable))
	}
	subject := report.Subject{Words: []string{latest.Records[0].ID}, IsLatest: true, Passed: latest.Passed, Elsewhere: latest.Elsewhere}
	return choice{history.Request{Records: latest.Records}, subject}, nil
}

// choose reads the arguments of undo or diff.
func (c *call) choose(h *history.History) (choice, error) {
	if c.since.word == "" && len(c.args) == 0 {
		return c.latest(h)
	}
	chosen, err := c.named(h)
	switch {
	case err != nil:
	case c.since.word != "":
		err = chosen.from(h, c.since)
	case chosen.Selection.ID == "":
		err = chosen.newestAt(h)
	case len(chosen.Records) == 0:
		err = refuse(report.ChangedNothing(chosen.Selection))
	default:
		err = chosen.narrow(h)
	}
	return chosen, err
}

// expand does for a pattern what a shell cannot once the files have gone. It matches the last names
// of what the records took, or without any, the latest step that took such a file.
func (c *choice) expand(h *history.History) {
	for i, word := range slices.Backward(c.Operands) {
		path := c.Paths[i]
		if !strings.ContainsAny(filepath.Base(path), "*?") || fsx.Exists(path) || h.Touches(path) {
			continue
		}
		matches := fsx.Outermost(c.takenPaths(h, history.PathFits(path)))
		var words []string
		for _, match := range matches {
			words = append(words, filepath.Join(filepath.Dir(word), filepath.Base(match)))
		}
		if len(matches) > 0 {
			c.Operands = slices.Concat(c.Operands[:i], words, c.Operands[i+1:])
			c.Paths = slices.Concat(c.Paths[:i], matches, c.Paths[i+1:])
		}
	}
}

func (c *choice) takenPaths(h *history.History, fits func(path string) bool) []string {
	if len(c.Records) > 0 {
		return h.TakenBy(c.Records, fits)
	}
	for step := range h.Named(fits) {
		if !step.Undone && !step.Header().IsUndo() {
			return h.TakenBy(step.Records, fits)
		}
	}
	return nil
}

// narrow checks that the records changed each path, which may have been renamed since.
func (c *choice) narrow(h *history.History) error {
	c.expand(h)
	changed := h.ChangedBy(c.Records, c.Paths...)
	former := h.FormerPaths(c.Records, slices.DeleteFunc(slices.Clone(c.Paths), func(path string) bool { return changed[path] }))
	for i, path := range c.Paths {
		if former[path] != "" {
			c.Paths[i] = former[path]
		} else if !changed[path] {
			return notChanged(h, c.Operands[i])
		}
	}
	return nil
}

// from chooses all from a moment on, or with an ID, as much of that.
func (c *choice) from(h *history.History, from since) error {
	moment, err := from.moment(h)
	if err != nil {
		return err
	}
	if c.Selection.ID == "" {
		c.Records = slices.DeleteFunc(h.From(moment), func(r *store.Record) bool {
			isNamed := len(c.Paths) > 0 || (moment.Record != nil && moment.Record.ID == r.ID)
			return !isNamed && h.IsOnlyOfHome(r)
		})
		c.IsPartlyExpired = h.HasExpiredSince(moment)
	} else {
		c.Records = slices.DeleteFunc(c.Records, func(r *store.Record) bool { return !moment.Precedes(r) })
		c.IsPartlyExpired = c.IsPartlyExpired && h.HasExpiredSince(moment)
	}
	c.expand(h)
	gone := h.NewestAt(slices.DeleteFunc(slices.Clone(c.Paths), fsx.Exists))
	for i, path := range c.Paths {
		if newest, isGone := gone[path]; isGone && len(newest.Records) == 0 {
			return notKept(h, c.Operands[i])
		}
	}
	c.Selection = history.Selection{}
	if len(c.Records) == 0 {
		return refuse("safesh: no step in this project has changed anything since " + text.Show(from.word) + ".\n")
	}
	// A duration would mean another stretch by the time that it is repeated.
	c.Words = slices.Concat([]string{"--since", c.Records[len(c.Records)-1].ID}, c.Words)
	return nil
}

// newestAt chooses the latest step at each path.
func (c *choice) newestAt(h *history.History) error {
	c.PathsOf = map[string][]string{}
	c.expand(h)
	newest := h.NewestAt(c.Paths)
	for i, path := range c.Paths {
		records := newest[path].Records
		if len(records) == 0 {
			return notKept(h, c.Operands[i])
		}
		for _, step := range history.StepsOf(records) {
			id := step.Records[0].ID
			if c.PathsOf[id] == nil {
				c.Records = append(c.Records, step.Records...)
			}
			c.PathsOf[id] = append(c.PathsOf[id], path)
		}
		if stat, _ := fsx.Lstat(path); newest[path].HasOlder && stat.Mode.IsDir() {
			c.Older = path
		}
	}
	slices.SortFunc(c.Records, store.NewestFirst)
	return nil
}
