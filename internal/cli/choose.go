package cli

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"safesh/internal/config"
	"safesh/internal/fsx"
	"safesh/internal/history"
	"safesh/internal/report"
	"safesh/internal/store"
	"safesh/internal/text"
)

var errBadMoment = errors.New("give a duration such as 20m, a time such as 14:30 or \"2026-03-02 14:30\", or an ID")

// A since is the value of --since.
type since struct {
	word string
	// time is zero if the word is an ID.
	time time.Time
}

func (s *since) declare(flags *flag.FlagSet) {
	flags.Func("since", "", func(word string) (err error) {
		s.word = word
		if !history.LooksLikeID(word) { // as 123d does
			s.time, err = parseTime(word, time.Now())
		}
		return err
	})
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
	for _, layout := range []string{"2006-01-02 15:04", "2006-01-02T15:04", time.DateTime, time.DateOnly, time.RFC3339} {
		at, err := time.ParseInLocation(layout, word, now.Location())
		if err == nil && at.After(now) {
			return at, errors.New("that is in the future")
		} else if err == nil {
			return at, nil
		}
	}
	return time.Time{}, errBadMoment
}

// moment looks up an ID. If ok is false it has said what is wrong.
func (s since) moment(h *history.History) (m history.Moment, ok bool) {
	if !history.LooksLikeID(s.word) {
		return history.Moment{Time: s.time}, true
	}
	selection, ok := byID(h, s.word)
	return history.Moment{Record: selection.First}, ok
}

// A choice is the steps and paths that undo or diff is about.
type choice struct {
	history.Request
	report.Subject
}

// choose reads the operands of undo or diff. If ok is false it has said what is wrong.
func (c command) choose(h *history.History, from since, operands []string) (chosen choice, ok bool) {
	if from.word == "" && len(operands) == 0 {
		latest := h.Latest()
		if len(latest.Records) == 0 {
			c.noLatest(h)
			return chosen, false
		}
		chosen.Records = latest.Records
		chosen.Passed = latest.Passed
		chosen.Words = []string{latest.Records[0].ID}
		chosen.IsLatest = true
		return chosen, true
	}
	t, ok := c.readTarget(h, operands)
	if !ok {
		return chosen, false
	}
	chosen.Paths = t.paths
	chosen.Selection = t.Selection
	chosen.Words = operands[:len(operands)-len(t.words)]
	chosen.Operands = t.words
	switch {
	case from.word != "":
		return chosen, chosen.from(h, from)
	case t.ID == "":
		return chosen, chosen.newestAt(h)
	case len(t.Records) == 0:
		fmt.Fprint(os.Stderr, report.ChangedNothing(t.Selection))
		return chosen, false
	}
	for i, path := range t.paths {
		if !t.touches(h, path) {
			notChanged(h, t.words[i])
			return chosen, false
		}
	}
	chosen.Records = t.Records
	return chosen, true
}

// from chooses all from a moment on, or with an ID, as much of that.
func (c *choice) from(h *history.History, from since) bool {
	moment, ok := from.moment(h)
	if !ok {
		return false
	}
	if c.Selection.ID == "" {
		c.Records = h.From(moment)
	} else {
		c.Records = slices.DeleteFunc(c.Selection.Records, func(r *store.Record) bool { return !moment.Precedes(r) })
	}
	for i, path := range c.Paths {
		if !fsx.Exists(path) && !h.Touches(path) {
			notKept(h, c.Operands[i])
			return false
		}
	}
	c.Selection = history.Selection{}
	if len(c.Records) == 0 {
		fmt.Fprintf(os.Stderr, "safesh: no step in this project has changed anything since %s.\n", text.Show(from.word))
		return false
	}
	// A duration would mean another stretch by the time that it is repeated.
	c.Words = slices.Concat([]string{"--since", c.Records[len(c.Records)-1].ID}, c.Words)
	return true
}

// newestAt chooses the latest step at each path.
func (c *choice) newestAt(h *history.History) bool {
	c.PathsOf = map[string][]string{}
	for i, path := range c.Paths {
		records, hasOlder := h.NewestAt(path)
		if len(records) == 0 {
			notKept(h, c.Operands[i])
			return false
		}
		id := records[0].ID
		if c.PathsOf[id] == nil {
			c.Records = append(c.Records, records...)
		}
		c.PathsOf[id] = append(c.PathsOf[id], path)
		if stat, _ := fsx.Lstat(path); hasOlder && stat.Mode.IsDir() {
			c.Older = path
		}
	}
	slices.SortFunc(c.Records, func(a, b *store.Record) int { return cmp.Compare(b.Name, a.Name) })
	return true
}
