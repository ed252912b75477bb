package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/history"
	"safesh/internal/journal"
	"safesh/internal/store"
	"safesh/internal/text"
)

// logBudget is how many bytes of entries the short log shows.
const logBudget = 2500

// A loggedEntry is an entry with what has become of its files.
type loggedEntry struct {
	journal.Entry
	// Undo is set if `safesh undo` would put some of its roots back now.
	Undo bool `json:"undo"`
	// away is the disk that its files were on, if that cannot be reached now.
	away *store.Unreachable
	// unread is set if its step may be among the records that were not read.
	unread bool
}

// A Logbook is the log, and what the store says of it.
type Logbook struct {
	journal.Reading
	// Held has the steps that entries name, and Newest the latest that hold files.
	Held, Newest []history.Found
	Usage        store.Usage
	Unreachable  []store.Unreachable
	// HasOlder is set if those are only from the latest records.
	HasOlder bool
}

func (b Logbook) entries() []loggedEntry {
	held := map[string]fsx.PathSet{}
	for _, step := range b.Held {
		paths := fsx.PathSet{}
		for _, g := range step.Groups {
			paths[g.Path] = !step.Undone && g.Before.Exists() && g.Missed == ""
		}
		held[step.Header().ID] = paths
	}
	logged := make([]loggedEntry, len(b.Entries))
	for i, entry := range b.Entries {
		logged[i] = loggedEntry{Entry: entry, unread: b.HasOlder && held[entry.Deletion] == nil}
		for _, root := range entry.Roots {
			if entry.Event == journal.Kept && held[entry.Deletion].Covers(string(root)) {
				logged[i].Undo = true
			}
			for _, u := range b.Unreachable {
				if fsx.Within(string(root), u.Mount) {
					logged[i].away = &u
					logged[i].Undo = false
				}
			}
		}
	}
	return logged
}

// LogJSON is the whole log, one object to a line.
func LogJSON(b Logbook) string { return lines(b.entries(), len(b.Entries), jsonLine) }

// Log is the end of the log, or all of it, and then what is kept.
func Log(b Logbook, all bool) string {
	logged := b.entries()
	var shown []string
	for used := 0; len(shown) < len(logged) && (all || used < logBudget); {
		line := logLine(logged[len(logged)-len(shown)-1])
		shown = append(shown, line)
		used += len(line)
	}
	slices.Reverse(shown)
	out := strings.Join(shown, "")
	if earlier := len(logged) - len(shown) + b.Earlier; earlier > 0 {
		out = "(" + countAs(earlier, "earlier entry", "earlier entries") + ": safesh log --all)\n" + out
	}
	if len(logged) == 0 {
		out = "The log is empty.\n"
	}
	total := keptTotal(b.Usage)
	if b.HasOlder {
		total = "over " + total
	}
	if len(b.Newest) > 0 {
		out += "\nKept now: " + total + "\n" + stepRows(b.Newest, "")
	}
	return out
}

func logLine(e loggedEntry) string {
	subject := clip(string(e.Command), 120)
	hasOnlyRoots := e.Command == "" && len(e.Roots) > 0
	if e.Deletion != "" || e.Event == journal.Removed || hasOnlyRoots {
		subject = firstRoot(text.Strings(e.Roots), e.Omitted)
	}
	var notes []string
	switch {
	case e.Undo:
		notes = append(notes, "to put back: safesh undo "+name(e.Deletion))
	case e.Event == journal.Kept && e.away != nil:
		notes = append(notes, "kept on "+awayDisk(*e.away))
	case e.Event == journal.Kept && e.unread:
		notes = append(notes, "if it is still kept: safesh undo "+name(e.Deletion))
	case e.Event == journal.Kept:
		notes = append(notes, "no longer kept")
	case e.Event == journal.Removed:
		notes = append(notes, "cannot be undone")
	}
	if e.Reason != "" {
		notes = append(notes, clip(e.Reason, 200))
	}
	subject += unlessEmpty("  (", strings.Join(notes, "; "), ")")
	id := cmp.Or(e.Deletion, e.Request)
	who := clip(e.User, 32) + unlessEmpty("/", clip(e.Session, 48), "")
	return fmt.Sprintf("%s  %s  %-9s  %-8s  %s\n",
		e.Time.Local().Format(time.DateTime), who, text.Escape(string(e.Event)), text.Escape(id), subject)
}

// LogDamage says that some lines of the log were passed over.
func LogDamage(lines int) string {
	return "safesh: " + countAs(lines, "line of the log is", "lines of the log are") + " damaged or from another version, and left out.\n"
}
