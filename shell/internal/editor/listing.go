package editor

import (
	"fmt"
	"io/fs"
	"strings"
)

// list prints the matches in columns below the line, and then the prompt again.
func (e *Editor) list(c completion) {
	e.screen.close(e.screen.shown, "\n")
	defer e.screen.open("")
	if limit := e.bindings.number("completion-query-items", 100); limit > 0 && len(c.Words) >= limit {
		e.terminal.Write(fmt.Sprintf("Display all %d possibilities? (y or n)", len(c.Words)))
		agreed := e.readChoice("yY ", "nN\x7f\a") != 0
		e.terminal.Write("\n")
		if !agreed {
			return
		}
	}
	room := e.terminal.Height() - 1
	for _, row := range e.arrange(e.cells(c)) {
		if room == 0 && e.bindings.on("page-completions") {
			if room = e.askForMore(); room == 0 {
				return
			}
		}
		e.terminal.Write(row + "\n")
		room--
	}
}

// askForMore returns how many more rows to show.
func (e *Editor) askForMore() int {
	e.terminal.Write("--More--")
	defer e.terminal.Write("\r\x1b[K")
	switch e.readChoice("yY \r\n", "nNqQ\x7f\a") {
	case 0:
		return 0
	case '\r', '\n':
		return 1
	}
	return e.terminal.Height() - 1
}

// readChoice waits for a key that agrees, which it returns, or for one that declines.
func (e *Editor) readChoice(yes, no string) byte {
	for e.awaitKeys(1, -1) {
		key := e.keys.pending()[0]
		e.keys.take(1)
		switch {
		case key == ctrlC:
			e.err = ErrInterrupted
		case strings.IndexByte(yes, key) >= 0:
			return key
		case strings.IndexByte(no, key) >= 0:
			return 0
		}
	}
	return 0
}

// A cell is one match as it is listed. Its width leaves out the sign of its type.
type cell struct {
	text  string
	width int
}

func (e *Editor) cells(c completion) []cell {
	names := make([]string, len(c.Words))
	for i, match := range c.Words {
		switch {
		case c.Files:
			match = match[strings.LastIndexByte(strings.TrimSuffix(match, "/"), '/')+1:]
		case c.sign != "":
			match = c.sign + match
		}
		names[i] = match
	}
	common := commonPrefix(names, e.bindings.on("completion-ignore-case"))
	longest := e.bindings.number("completion-prefix-display-length", 0)
	shortened := len(names) > 1 && longest > 0 && len(common) > max(longest, len("..."))

	cells := make([]cell, len(names))
	for i, name := range names {
		runes, shared := decode(name), len(decode(common))
		start, rest := visible(runes[:shared]), visible(runes[shared:])
		switch {
		case shortened && strings.HasPrefix(rest, "."):
			start = "___"
		case shortened:
			start = "..."
		}
		cells[i].width = promptEnd(start+rest, endless)
		colour, sign := "", ""
		if c.Files {
			colour, sign = e.decorate(c.Words[i])
		}
		if e.bindings.on("colored-completion-prefix") && len(names) > 1 {
			cells[i].text = paint(start, e.bindings.colour("so")) + paint(rest, colour) + sign
		} else {
			cells[i].text = paint(start+rest, colour) + sign
		}
	}
	return cells
}

// arrange returns the rows of the listing.
func (e *Editor) arrange(cells []cell) []string {
	const gap = 2
	step, width := 0, e.terminal.Width()
	for _, c := range cells {
		step = max(step, c.width+gap)
	}
	if wanted := e.bindings.number("completion-display-width", -1); wanted >= 0 {
		width = min(width, wanted)
	}
	across := max((width-1)/step, 1)
	rows := make([]string, (len(cells)+across-1)/across)
	for i, c := range cells {
		row, column := i%len(rows), i/len(rows)
		if e.bindings.on("print-completions-horizontally") {
			row = i / across
			column = i % across
		}
		rows[row] += strings.Repeat(" ", max(column*step-promptEnd(rows[row], endless), 0)) + c.text
	}
	return rows
}

// A fileType has a sign for visible-stats, and a key in LS_COLORS with its default.
type fileType struct {
	mode              fs.FileMode
	sign, key, colour string
}

var fileTypes = [...]fileType{
	{fs.ModeDir, "/", "di", "01;34"},
	{fs.ModeSymlink, "@", "ln", "01;36"},
	{fs.ModeNamedPipe, "|", "pi", "33"},
	{fs.ModeSocket, "=", "so", "01;35"},
	{fs.ModeCharDevice, "%", "cd", "01;33"},
	{fs.ModeDevice, "#", "bd", "01;33"},
	{0o111, "*", "ex", "01;32"},
}

func exists(mode fs.FileMode) bool { return mode&fs.ModeIrregular == 0 }

// decorate returns a file's colour, and the sign that follows its name.
func (e *Editor) decorate(name string) (colour, sign string) {
	own, target := e.host.Stat(name)
	kind := fileType{key: "*" + name[max(strings.LastIndexByte(name, '.'), 0):]}
	for _, t := range fileTypes {
		if own&t.mode != 0 {
			kind = t
			break
		}
	}
	if e.bindings.on("colored-stats") {
		colour = e.bindings.colour(kind.key)
	}
	switch {
	case strings.HasSuffix(name, "/"):
	case e.bindings.on("visible-stats"):
		sign = kind.sign
	case target.IsDir() && e.bindings.on("mark-directories"):
		sign = "/"
	}
	return colour, sign
}

// colour looks a key up in LS_COLORS.
func (b *bindings) colour(key string) string {
	for entry := range strings.SplitSeq(b.colours, ":") {
		if code, ok := strings.CutPrefix(entry, key+"="); ok && strings.Trim(code, "0123456789;") == "" {
			return code
		}
	}
	for _, t := range fileTypes {
		if t.key == key {
			return t.colour
		}
	}
	return ""
}

func paint(text, colour string) string {
	if colour == "" || text == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}
