package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"safesh/internal/agent/agents"
	"safesh/internal/agent/setup"
	"safesh/internal/history"
	"safesh/internal/store"
	"safesh/internal/text"
)

// WrapTakesSudo opens a run in which setuid programs will not work.
func WrapTakesSudo(program string) string {
	return "safesh: " + name(program) + " runs under the watch. sudo and other setuid programs will not work inside it.\n"
}

// WrapUnwatched opens a run that has no watch.
func WrapUnwatched(program string, reason error) string {
	return fmt.Sprintf("safesh: %s runs without the watch, because %s. Outside this project, only what its commands name can be undone.\n",
		name(program), text.Escape(reason.Error()))
}

// WrapKeepsNothing opens a run while undo is turned off.
func WrapKeepsNothing(program string) string {
	return "safesh: nothing that " + name(program) + " does can be undone, because keep is \"0s\".\n"
}

// WrapObstacle opens a run that a setting may take out of the watch's reach.
func WrapObstacle(a *agents.Profile, o setup.Obstacle) string {
	return "safesh: this run may NOT be watched: " + inTheWay(a, o) + "\n"
}

// WrapServer opens a run whose work a flag or a variable hands to a server.
func WrapServer(a *agents.Profile, asked string) string {
	return "safesh: this run may NOT be watched: with " + asked + ", " + a.Title +
		" leaves its work to a server, which the watch does not reach. Start it without that.\n"
}

// WrapSummary closes a run with what it has changed in all, and the gravest of its losses,
// which come newest first. Paths are shown from dir.
func WrapSummary(run store.Header, net history.Found, changedGit bool, losses []history.Found, dir string) string {
	const mostRows, columnWidth = 5, 33
	changes := countByVerb(net.Groups, changedGit)
	if changes == "" {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "safesh: in %s, %s %s.\n", count(history.CountSteps(net.Records), "step"), name(run.Agent), changes)
	rows := slices.SortedStableFunc(slices.Values(losses), func(a, b history.Found) int {
		return cmp.Compare(severity(b), severity(a))
	})
	for _, row := range head(rows, mostRows) {
		h := row.Header()
		fmt.Fprintf(&out, "  %s  %s  %s\n", h.ID, cell(changed(row, dir), columnWidth), text.Fit(commandOf(h), columnWidth))
	}
	out.WriteString(more("  and # more: safesh list "+run.Run+"\n", len(rows)-mostRows))
	return out.String() + "To see it all: safesh diff " + run.Run + "\nTo take it all back: safesh undo " + run.Run + "\n"
}

// countByVerb counts the files of work by what was done to them. It is "" if there are none.
func countByVerb(groups []history.Group, changedGit bool) string {
	files := map[history.Verb]int64{}
	folders := map[history.Verb]int64{} // the watch does not count what is in one that is moved or made
	for _, g := range groups {
		switch {
		case g.IsMinor():
		case g.Files == 0:
			folders[g.Verb]++
		default:
			files[g.Verb] += g.Files
		}
	}
	var parts []string
	add := func(verb string, n int64, noun string) {
		if n > 0 {
			parts = append(parts, verb+" "+count(n, noun))
		}
	}
	add("deleted", files[history.Deleted], "file")
	add("changed", files[history.Replaced]+files[history.ModeSet], "file")
	add("moved", files[history.Moved], "file")
	add("created", files[history.Created], "file")
	add("moved", folders[history.Moved], "folder")
	if len(parts) == 0 {
		add("deleted", folders[history.Deleted], "folder")
		add("changed", folders[history.Replaced]+folders[history.ModeSet], "folder")
		add("created", folders[history.Created], "folder")
	}
	if changedGit {
		parts = append(parts, "changed git's state")
	}
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	return strings.Join(parts, "")
}

// severity keeps an agent's many edits from crowding out its one accident.
func severity(row history.Found) int {
	has := func(test func(history.Group) bool) bool {
		return slices.ContainsFunc(row.Groups, func(g history.Group) bool { return !g.IsMinor() && test(g) })
	}
	switch {
	case has(func(g history.Group) bool { return g.NotKept }):
		return 3
	case has(func(g history.Group) bool { return g.Verb == history.Deleted }):
		return 2
	case row.Header().Kind == store.Line:
		return 1
	}
	return 0
}
