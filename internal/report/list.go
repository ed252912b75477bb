package report

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"safesh/internal/fsx"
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
	const noWork = "No step has changed work in this project. For other projects, and routine files: safesh list --all\n"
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
	case os.Geteuid() == 0:
		return noWork
	default: // they may be looking for what ran under sudo
		return noWork + "What ran as root is in root's own history.\n"
	}
	titles := []tableRow{{id: "ID", when: "WHEN", size: "SIZE", changed: "CHANGED", command: "COMMAND"}}
	out := layOut(append(titles, l.table()...), l.Width)
	if l.More {
		out += "There are older ones: safesh list --all\n"
	}
	return out + listAdvice(l)
}

const undoneMark = "(undone)"

// A tableRow is a step, or has a heading in place of the last three cells.
type tableRow struct {
	id, when, size, changed, command, heading string
	groups                                    []history.Group
}

// An OutlineRow is a step, a turn or a run in few columns. Words has its paths too.
type OutlineRow struct{ ID, Label, Words string }

// Outline returns the rows of the listing.
func (l Listing) Outline() (rows []OutlineRow) {
	for _, row := range l.table() {
		id := strings.TrimSpace(row.id)
		command := row.command
		changed, isUndone := strings.CutSuffix(row.changed, " "+undoneMark)
		if isUndone { // the end of a label is often cut off
			command = undoneMark + " " + command
		}
		label := strings.TrimSuffix(row.id, id) + strings.TrimSpace(row.when+"  "+row.heading+command)
		label += unlessEmpty("  [", changed, "]")
		words := []string{id, label}
		for _, g := range row.groups {
			words = append(words, shortPath(g.Path, l.Dir), shortPath(g.To, l.Dir))
		}
		rows = append(rows, OutlineRow{id, label, strings.Join(words, "\n")})
	}
	return rows
}

func (l Listing) table() (rows []tableRow) {
	for _, run := range groupBy(l.Rows, func(h *store.Header) string { return h.Run }) {
		rows = append(rows, l.runRows(run)...)
	}
	return rows
}

// groupBy puts each step with the first that has the same key, unless that is "".
func groupBy(rows []history.Found, key func(*store.Header) string) (groups [][]history.Found) {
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
	for _, turn := range groupBy(steps, func(h *store.Header) string { return h.Turn }) {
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
				changed: changed(step, l.Dir), command: commandOf(h), groups: step.Groups,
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
		cells := fmt.Sprintf("%*s  %s  %s", size, row.size, cell(row.changed, changed), text.Fit(row.command, room-changed))
		line := fmt.Sprintf("%-*s  %-*s  %s", id, row.id, when, row.when, cmp.Or(row.heading, cells))
		out.WriteString(strings.TrimRight(text.Fit(line, columns-1), " ") + "\n")
	}
	return out.String()
}

// cell shortens or pads a path to so many columns.
func cell(path string, columns int) string {
	path = text.FitEnds(path, columns)
	return path + strings.Repeat(" ", max(columns-text.Width(path), 0))
}

func keptIn(row history.Found) (disk int64) {
	for _, g := range row.Groups {
		disk += g.Disk
	}
	return disk
}

func listAdvice(l Listing) string {
	advice := ""
	for i, row := range l.Rows {
		kept := slices.DeleteFunc(slices.Clone(row.Groups), func(g history.Group) bool { return g.Missed != "" || !g.Takes() || isBack(g) })
		if len(kept) == 0 || row.Undone || row.Header().IsUndo() {
			continue
		}
		if isCleanSwitch(row, kept[0]) {
			if l.Asked != "" && !fsx.Exists(kept[0].Path) {
				return "It went with a switch of branches, so git has it. To find the commit: git log --all -- " + text.Show(shortPath(kept[0].Path, l.Dir)) + "\n"
			}
			continue
		}
		if l.Asked == "" || len(kept) > 1 {
			break
		}
		path := text.Show(shortPath(kept[0].Path, l.Dir))
		toHaveIt := "To have it back: safesh undo " + row.Header().ID + " " + path + "\n"
		tookOlderVersion := func(older history.Found) bool {
			return slices.ContainsFunc(older.Groups, func(g history.Group) bool { return g.Takes() && g.Path == kept[0].Path })
		}
		if slices.ContainsFunc(l.Rows[i+1:], tookOlderVersion) {
			toHaveIt += "To have it as it was before an older step: safesh undo --since ID " + path + "\n"
		}
		if was := kept[0].Before; was.Size > 0 || !was.Mode.IsFile() {
			return toHaveIt
		}
		advice = cmp.Or(advice, toHaveIt) // an empty file, unless an older version has content
	}
	return cmp.Or(advice, "Next: safesh diff ID, or safesh undo ID\n")
}

// isCleanSwitch reports whether a step has replaced work, and yet lost nothing.
func isCleanSwitch(row history.Found, g history.Group) bool {
	return !g.Flags.Has(store.Routine) && !slices.ContainsFunc(row.Records, func(r *store.Record) bool { return r.Meant })
}

// isBack reports whether a file that a step took is there again, as after an undo of only its path.
func isBack(g history.Group) bool {
	e, err := fsx.EntryAt(g.Path)
	return err == nil && g.Before.Mode.IsFile() && store.VersionOf(e).Same(g.Before)
}

// stepRows is a short list of steps.
func stepRows(rows []history.Found, dir string) string {
	return lines(rows, len(rows), func(row history.Found) string {
		h := row.Header()
		return fmt.Sprintf("  %s  %s  %s  %s\n", h.ID, clock(h.Began), changed(row, dir), text.Fit(commandOf(h), 60))
	})
}

func commandOf(h *store.Header) string { return cmp.Or(text.Escape(string(h.Command)), "(no command)") }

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

// pathAndFiles is pathOf, with the number of files in a folder.
func pathAndFiles(g history.Group, dir string) string {
	if g.IsDir() && g.Files > 0 {
		return pathOf(g, dir) + " (" + count(g.Files, "file") + ")"
	}
	return pathOf(g, dir)
}

// importance says how much a change matters to a reader. Work that is gone comes first.
func importance(g history.Group) (rank int) {
	for _, matters := range []bool{!g.IsMinor(), g.Missed == "", g.Takes(), g.Verb == history.Deleted, g.Verb == history.Moved} {
		rank *= 2
		if matters {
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
	first := slices.MaxFunc(row.Groups, func(a, b history.Group) int { return cmp.Compare(importance(a), importance(b)) })
	alike := row.More
	notKept := false
	for _, g := range row.Groups {
		if g.IsMinor() == first.IsMinor() {
			alike++
			notKept = notKept || g.NotKept
		}
	}
	out := pathAndFiles(first, dir) + more(" and # more", alike-1)
	if _, isInGitFolder := history.GitFolderOf(first.Path); isInGitFolder {
		out = "git's state"
	}
	switch {
	case row.Damage != nil:
		out += " (damaged record)"
	case row.Undone:
		out += " " + undoneMark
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
