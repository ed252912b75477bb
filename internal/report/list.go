package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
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
	// Within is the ID that was given, and Since the value of that flag.
	Within, Since string
	// Prompts has the record that each turn began with, by its ID.
	Prompts map[string]*store.Record
	// Dir is what paths are shown from, and Width the terminal's.
	Dir   string
	Width int
}

// List is a table of steps, the newest first.
func List(l Listing) string {
	switch {
	case len(l.Rows) > 0:
	case l.Within != "" || l.Since != "":
		return "No step has changed work there in that time. For routine files too, add --all.\n"
	case l.Asked != "" && !strings.ContainsAny(l.Asked, "/*?[") && strings.Trim(l.Asked, ".") != "":
		return "Nothing is kept at or under the name " + name(l.Asked) + ". For part of a name: safesh list " +
			name("*"+l.Asked+"*") + "\n"
	case l.Asked != "":
		return "Nothing is kept at or under the name " + name(l.Asked) + ".\n"
	case l.All:
		return "Nothing is kept.\n"
	default:
		return "No step has changed work in this project. For other projects, and routine files: safesh list --all\n" + ownHistory()
	}
	table := []tableRow{{id: "ID", when: "WHEN", size: "SIZE", changed: "CHANGED", command: "COMMAND"}}
	for _, run := range gather(l.Rows, func(h *store.Header) string { return h.Run }) {
		table = append(table, l.runRows(run)...)
	}
	var out strings.Builder
	out.WriteString(layOut(table, l.Width))
	if l.More {
		out.WriteString("There are older ones: safesh list --all\n")
	}
	return out.String() + listAdvice(l)
}

// ownHistory is for a user who may be looking for what ran under sudo.
func ownHistory() string {
	if os.Geteuid() == 0 {
		return ""
	}
	return "What ran as root is in root's own history.\n"
}

// A tableRow is a step, or has a heading in place of the last three cells.
type tableRow struct {
	id, when, size, changed, command, heading string
	groups                                    []history.Group
}

// An OutlineRow is a step, a turn or a run in few columns. Words has its paths too.
type OutlineRow struct{ ID, Label, Words string }

// Outline returns the rows of the listing.
func (l Listing) Outline() (rows []OutlineRow) {
	for _, run := range gather(l.Rows, func(h *store.Header) string { return h.Run }) {
		for _, row := range l.runRows(run) {
			id := strings.TrimSpace(row.id)
			label := strings.TrimSuffix(row.id, id) + strings.TrimSpace(row.when+"  "+row.heading+row.command)
			if row.changed != "" {
				label += "  [" + row.changed + "]"
			}
			words := []string{id, label}
			for _, g := range row.groups {
				words = append(words, shortPath(g.Path, l.Dir), shortPath(g.To, l.Dir))
			}
			rows = append(rows, OutlineRow{id, label, strings.Join(words, "\n")})
		}
	}
	return rows
}

// gather puts each step with the first that has the same key, unless that is "".
func gather(rows []history.Found, key func(*store.Header) string) (groups [][]history.Found) {
	index := map[string]int{}
	for _, row := range rows {
		k := key(row.Header())
		if _, seen := index[k]; !seen || k == "" {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], row)
	}
	return groups
}

// runRows puts steps under their run and their prompts, if they have any.
func (l Listing) runRows(steps []history.Found) (rows []tableRow) {
	runIndent := ""
	if h := steps[0].Header(); h.Run != "" {
		rows = append(rows, tableRow{id: h.Run, heading: "run of " + name(h.Agent)})
		runIndent = "  "
	}
	for _, turn := range gather(steps, func(h *store.Header) string { return h.Turn }) {
		indent := runIndent
		if prompt := l.Prompts[turn[0].Header().Turn]; prompt != nil {
			heading := "> " + text.Escape(string(prompt.Command))
			rows = append(rows, tableRow{id: indent + prompt.ID, when: clock(prompt.Began), heading: heading})
			indent += "  "
		}
		for _, step := range turn {
			h := step.Header()
			rows = append(rows, tableRow{
				id: indent + h.ID, when: clock(h.Began), size: size(keptIn(step)),
				changed: changed(step, l.Dir), command: text.Escape(commandOf(h)), groups: step.Groups,
			})
		}
	}
	return rows
}

func layOut(table []tableRow, columns int) string {
	const gaps = 4 * len("  ")
	var id, when, size, changed, command int
	for _, row := range table {
		id = max(id, len(row.id))
		when = max(when, len(row.when))
		size = max(size, len(row.size))
		changed = max(changed, text.Width(row.changed))
		command = max(command, text.Width(row.command))
	}
	// What has changed has the better half of the room that the two last columns share.
	room := columns - 1 - (id + when + size + gaps)
	changed = max(min(changed, max(room*3/5, room-command)), 1)
	var out strings.Builder
	for _, row := range table {
		rest := row.heading
		if what := text.FitEnds(row.changed, changed); rest == "" {
			padding := strings.Repeat(" ", max(changed-text.Width(what), 0))
			rest = fmt.Sprintf("%*s  %s%s  %s", size, row.size, what, padding, text.Fit(row.command, room-changed))
		}
		line := fmt.Sprintf("%-*s  %-*s  %s", id, row.id, when, row.when, rest)
		out.WriteString(strings.TrimRight(text.Fit(line, columns-1), " ") + "\n")
	}
	return out.String()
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
		if len(kept) == 0 || row.Undone || row.Header().IsUndo() {
			continue
		}
		if l.Asked != "" && len(kept) == 1 {
			return "To have it back: safesh undo " + row.Header().ID + " " + text.Show(shortPath(kept[0].Path, l.Dir)) + "\n"
		}
		break
	}
	return "Next: safesh diff ID, or safesh undo ID\n"
}

// stepRows is a short list of steps.
func stepRows(rows []history.Found, dir string) string {
	var out strings.Builder
	for _, row := range rows {
		h := row.Header()
		fmt.Fprintf(&out, "  %s  %s  %s  %s\n", h.ID, clock(h.Began), changed(row, dir), text.Fit(text.Escape(commandOf(h)), 60))
	}
	return out.String()
}

func commandOf(h *store.Header) string {
	if h.Command == "" {
		return "(no command)"
	}
	return string(h.Command)
}

// clock writes a time as --since takes it.
func clock(t time.Time) string {
	t = t.Local()
	if t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format("15:04")
	}
	return t.Format("2006-01-02 15:04")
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
	for _, graver := range []bool{!g.IsMinor(), g.Missed == "", g.Takes(), g.Verb == history.Deleted, g.Verb == history.Moved} {
		rank *= 2
		if graver {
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
	alike, notKept := row.More, false
	for _, g := range row.Groups {
		if g.IsMinor() == first.IsMinor() {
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
