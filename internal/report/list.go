package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"safesh/internal/history"
	"safesh/internal/store"
	"safesh/internal/text"
)

// A Listing is the steps that `safesh list` shows.
type Listing struct {
	// Rows has for each step the changes that were asked about.
	Rows []history.Found
	// More is set if there are older steps than these.
	More bool
	// Asked is the path or name that was given, or "".
	Asked string
	All   bool
	// Dir is what paths are shown from, and Width the terminal's.
	Dir   string
	Width int
}

// List is a table of steps, the newest first.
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
		return "No step has changed work in this project. For other projects, and routine files: safesh list --all\n"
	}
	table := [][5]string{{"ID", "WHEN", "SIZE", "CHANGED", "COMMAND"}}
	var widths [5]int
	for _, row := range l.Rows {
		h := row.Header()
		table = append(table, [5]string{h.ID, ago(h.Began), size(keptIn(row)), changed(row, l.Dir), text.Escape(commandOf(h))})
	}
	for _, row := range table {
		for i, cell := range row {
			widths[i] = max(widths[i], text.Width(cell))
		}
	}
	// What has changed has the better half of the room that the two last columns share.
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

func keptIn(row history.Found) (disk int64) {
	for _, g := range row.Groups {
		disk += g.Disk
	}
	return disk
}

func listAdvice(l Listing) string {
	for _, row := range l.Rows {
		kept := slices.DeleteFunc(slices.Clone(row.Groups), func(g history.Group) bool { return g.Missed != "" || !g.Takes() })
		if len(kept) == 0 || row.Undone || history.IsUndo(row.Header()) {
			continue
		}
		if l.Asked != "" && len(kept) == 1 {
			return "To have it back: safesh undo " + row.Header().ID + " " + text.Show(shortPath(kept[0].Path, l.Dir)) + "\n"
		}
		break
	}
	return "Next: safesh show ID, or safesh undo ID\n"
}

// stepRows is a short list of steps.
func stepRows(rows []history.Found, dir string) string {
	var out strings.Builder
	for _, row := range rows {
		h := row.Header()
		fmt.Fprintf(&out, "  %s  %-8s  %s  %s\n", h.ID, ago(h.Began), changed(row, dir), text.Fit(text.Escape(commandOf(h)), 60))
	}
	return out.String()
}

func commandOf(h *store.Header) string {
	if h.Command == "" {
		return "(no command)"
	}
	return string(h.Command)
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

func pathOf(g history.Group, dir string) string {
	switch {
	case g.Path == "":
		return "some files"
	case g.IsDir():
		return name(shortPath(g.Path, dir) + "/")
	}
	return name(shortPath(g.Path, dir))
}

// gravity says how much a change matters to a reader. Work that is gone comes first.
func gravity(g history.Group) (rank int) {
	for _, graver := range []bool{!isMinor(g), g.Missed == "", g.Takes(), g.Verb == history.Deleted, g.Verb == history.Moved} {
		if rank *= 2; graver {
			rank++
		}
	}
	return rank
}

// changed names the first of the changes that matter most, and counts the others.
func changed(row history.Found, dir string) string {
	if len(row.Groups) == 0 && row.Damage != nil {
		return "(damaged record)"
	}
	if len(row.Groups) == 0 {
		return "(nothing)"
	}
	first := slices.MaxFunc(row.Groups, func(a, b history.Group) int { return cmp.Compare(gravity(a), gravity(b)) })
	out := pathOf(first, dir)
	if first.IsDir() && first.Files > 0 {
		out += " (" + count(first.Files, "file", "files") + ")"
	}
	alike, notKept := int64(0), false
	for _, g := range row.Groups {
		if isMinor(g) == isMinor(first) {
			alike++
			notKept = notKept || g.NotKept
		}
	}
	if _, isGits := history.GitFolderOf(first.Path); isGits {
		out = "git's state"
	} else if alike > 1 {
		out += " and " + number(alike-1) + " more"
	}
	switch {
	case row.Damage != nil:
		out += " (damaged record)"
	case row.Undone:
		out += " (undone)"
	case first.Missed != "":
		out += " (not kept)"
	case notKept:
		out += " (not all kept)"
	}
	return out
}

type stepJSON struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	Dir     text.Raw  `json:"dir"`
	Command text.Raw  `json:"command"`
	Files   int64     `json:"files"`
	Bytes   int64     `json:"bytes"`
	Loss    bool      `json:"loss"`
	Undone  bool      `json:"undone"`
	Run     string    `json:"run"`
	Turn    string    `json:"turn"`
	Agent   string    `json:"agent"`
}

func toJSON(step history.Step) stepJSON {
	h := step.Header()
	out := stepJSON{
		ID: h.ID, Time: h.Began.UTC(), Session: h.Session, Dir: h.Dir, Command: h.Command,
		Undone: step.Undone, Run: h.Run, Turn: h.Turn, Agent: h.Agent,
	}
	for _, r := range step.Records {
		out.Files += r.Files
		out.Bytes += r.Bytes
		out.Loss = out.Loss || r.Loss
	}
	return out
}

// ListJSON is one line of `safesh list --json`.
func ListJSON(step history.Step) string { return jsonLine(toJSON(step)) }

func jsonLine[T stepJSON | shownJSON](value T) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it has only strings, numbers and times
	return out.String()
}
