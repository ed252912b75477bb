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
	return fmt.Sprintf("safesh: %s runs WITHOUT the watch, because %s. Its own file tools cannot be undone.\n",
		name(program), text.Escape(reason.Error()))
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

// WrapLosses closes a run with the gravest of its losses, which come newest first.
// older counts those that were not looked up, and paths are shown from dir.
func WrapLosses(program, dir string, losses []history.Found, older int) string {
	const mostRows, columnWidth = 5, 33
	all := len(losses) + older
	if all == 0 {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "safesh: while %s ran, %s deleted or replaced files", name(program), count(int64(all), "line", "lines"))
	if all > mostRows {
		out.WriteString(". Among them")
	}
	out.WriteString(":\n")
	rows := slices.SortedStableFunc(slices.Values(losses), func(a, b history.Found) int {
		return cmp.Compare(lossGravity(b), lossGravity(a))
	})
	for _, row := range rows[:min(len(rows), mostRows)] {
		what := text.FitEnds(changed(row, dir), columnWidth)
		gap := strings.Repeat(" ", max(columnWidth-text.Width(what), 0))
		fmt.Fprintf(&out, "  %s  %s%s  %s\n", row.Header().ID, what, gap, text.Fit(text.Escape(commandOf(row.Header())), columnWidth))
	}
	return out.String() + "To see them: safesh list, safesh show ID. To take one back: safesh undo ID\n"
}

// lossGravity keeps an agent's many edits from crowding out its one accident.
func lossGravity(row history.Found) int {
	has := func(test func(history.Group) bool) bool {
		return slices.ContainsFunc(row.Groups, func(g history.Group) bool { return !isMinor(g) && test(g) })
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
