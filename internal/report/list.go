package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/keep"
	"safesh/internal/text"
)

// A Listing is the lines that `safesh list` shows.
type Listing struct {
	// Rows has for each line the changes that were asked about.
	Rows []keep.Found
	// More is set if there are older lines than these.
	More bool
	// Asked is the path or name that was given, or "".
	Asked string
	All   bool
	// Dir is what paths are shown from, and Width the terminal's.
	Dir   string
	Width int
}

// List is a table of lines, the newest first.
func List(l Listing) string {
	switch {
	case len(l.Rows) > 0:
	case l.Asked != "" && !strings.ContainsAny(l.Asked, "/*?[") && strings.Trim(l.Asked, ".") != "":
		return "Nothing is kept at or under the name " + name(l.Asked) + ". For part of a name: safesh list " +
			name("*"+l.Asked+"*") + "\n"
	case l.Asked != "":
		return "Nothing is kept at or under the name " + name(l.Asked) + ".\n"
	case l.All:
		return "Nothing is kept.\n"
	default:
		return "No loss is kept for this project. For other projects, and routine files: safesh list --all\n"
	}
	table := [][5]string{{"ID", "WHEN", "SIZE", "LOST", "COMMAND"}}
	var widths [5]int
	for _, row := range l.Rows {
		var disk int64
		for _, c := range row.Changes {
			if c.Kept() {
				disk += c.Disk
			}
		}
		table = append(table, [5]string{row.ID, ago(row.Time), size(disk), lost(row.Line, row.Changes, l.Dir), text.Escape(commandOf(row.Line))})
	}
	for _, row := range table {
		for i, cell := range row {
			widths[i] = max(widths[i], text.Width(cell))
		}
	}
	// What is lost has the better half of the room that the two last columns share.
	room := l.Width - 1 - (widths[0] + widths[1] + widths[2] + 4*2)
	widths[3] = max(min(widths[3], max(room*3/5, room-widths[4])), 1)
	widths[4] = room - widths[3]
	var out strings.Builder
	for _, row := range table {
		what := text.FitEnds(row[3], widths[3])
		line := fmt.Sprintf("%-*s  %-*s  %*s  %s%s  %s", widths[0], row[0], widths[1], row[1], widths[2], row[2],
			what, strings.Repeat(" ", max(widths[3]-text.Width(what), 0)), text.Fit(row[4], widths[4]))
		out.WriteString(strings.TrimRight(text.Fit(line, l.Width-1), " ") + "\n")
	}
	if l.More {
		out.WriteString("There are older ones: safesh list --all\n")
	}
	return out.String() + listAdvice(l)
}

func listAdvice(l Listing) string {
	for _, row := range l.Rows {
		kept := slices.DeleteFunc(slices.Clone(row.Changes), func(c *keep.Change) bool { return c.Missed != "" })
		if l.Asked != "" && len(kept) == 1 && row.Kind != keep.Undoing {
			return "To have it back: safesh undo " + row.ID + " " + text.Show(shortPath(kept[0].Path, l.Dir)) + "\n"
		}
		if len(kept) > 0 {
			break
		}
	}
	return "Next: safesh show ID, or safesh undo ID\n"
}

func commandOf(line *keep.Line) string {
	if line.Kind == keep.Undoing {
		return "safesh undo " + line.Of
	}
	return line.Command
}

// ago is a short form of age.
func ago(t time.Time) string {
	switch since := time.Since(t); {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return fmt.Sprintf("%dm ago", since/time.Minute)
	case since < 48*time.Hour:
		return fmt.Sprintf("%dh ago", since/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", since/(24*time.Hour))
	}
}

// shortPath leaves out dir, if the path is in it.
func shortPath(path, dir string) string {
	if rest, ok := strings.CutPrefix(path, dir+"/"); ok && dir != "" && !strings.HasPrefix(rest, "-") {
		return rest
	}
	return path
}

func pathOf(c *keep.Change, dir string) string {
	if c.IsDir {
		return name(shortPath(c.Path, dir) + "/")
	}
	return name(shortPath(c.Path, dir))
}

// lost names the first of the changes that matter most, and counts the others.
func lost(line *keep.Line, changes []*keep.Change, dir string) string {
	rank := func(c *keep.Change) (rank int) {
		for _, lesser := range []bool{c.Routine, c.Verb == keep.Restored, c.Verb == keep.Moved, c.Missed != ""} {
			if rank *= 2; lesser {
				rank++
			}
		}
		return rank
	}
	notKept := slices.ContainsFunc(line.Changes(), func(c *keep.Change) bool { return c.Missed != "" && !c.Routine })
	if len(changes) == 0 {
		changes = line.Changes()
	}
	if len(changes) == 0 {
		return "(damaged record)"
	}
	first := slices.MinFunc(changes, func(a, b *keep.Change) int { return cmp.Compare(rank(a), rank(b)) })
	others, files := int64(0), int64(0)
	for _, c := range changes {
		if fsx.Within(c.Path, first.Path) {
			files += c.Files
		} else if c.Routine == first.Routine && (c.Files > 0 || !c.IsDir) {
			others++
		}
	}
	out := pathOf(first, dir)
	if first.Path == "" {
		out = "some files"
	}
	if first.IsDir && files > 0 {
		out += " (" + count(files, "file", "files") + ")"
	}
	if others > 0 {
		out += " and " + number(others) + " more"
	}
	switch {
	case len(line.Damage) > 0:
		out += " (damaged record)"
	case first.Missed != "":
		out += " (not kept)"
	case notKept:
		out += " (not all kept)"
	}
	return out
}

type lineJSON struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	Dir     text.Raw  `json:"dir"`
	Command text.Raw  `json:"command"`
	Files   int64     `json:"files"`
	Bytes   int64     `json:"bytes"`
	Loss    bool      `json:"loss"`
}

func toJSON(line *keep.Line) lineJSON {
	files, disk := line.Totals()
	return lineJSON{
		line.ID, line.Time.UTC(), line.Session, text.Raw(line.Dir), text.Raw(commandOf(line)), files, disk,
		line.Traits.Has(keep.Loss),
	}
}

// ListJSON is one line of `safesh list --json`.
func ListJSON(line *keep.Line) string { return jsonLine(toJSON(line)) }

func jsonLine[T lineJSON | shownJSON](value T) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it has only strings, numbers and times
	return out.String()
}
