// Package browse is the full-screen history of `safesh undo -i`. It only lets a person
// choose, and changes nothing.
//
// It draws with plain escape sequences: a terminal library would be initialised for every
// line that safesh runs.
package browse

import (
	"slices"
	"strings"
	"unicode"
)

// A Row is a step, a turn or a run.
type Row struct {
	ID, Label string
	// Words is what a search looks in.
	Words string
}

// A File is a path that a row has changed.
type File struct{ Path, Label string }

// A Source reads the history. Diff is for one path if that is given, and returns text that is safe to show.
type Source struct {
	Rows  []Row
	Diff  func(id, path string) string
	Files func(id string) []File
}

// A Choice is what is to be taken back. Its ID is "" if nothing is.
type Choice struct {
	ID string
	// Since is set for everything from there on.
	Since bool
	Paths []string
}

// A browser is the state of the screen.
type browser struct {
	Source
	row int
	// files are those of the row while they are picked from, and nil otherwise.
	files  []File
	file   int
	picked []bool
	// query is the latest search, and isTyping is set while it is entered.
	query    string
	isTyping bool
	message  string
	// diff has the lines of what is selected, of which top is the first on the screen.
	diff      []string
	top, page int

	choice Choice
	isDone bool
}

func (b *browser) press(k key) {
	b.message = ""
	switch {
	case k == keyInterrupt:
		b.isDone = true
	case b.isTyping:
		b.typeQuery(k)
	case k == keyUp, k == "k":
		b.moveBy(-1)
	case k == keyDown, k == "j":
		b.moveBy(1)
	case k == keyHome, k == "g":
		b.moveBy(-len(b.Rows) - len(b.files))
	case k == keyEnd, k == "G":
		b.moveBy(len(b.Rows) + len(b.files))
	case k == keyPageUp, k == "b":
		b.top = max(b.top-b.page, 0)
	case k == keyPageDown, k == " " && b.files == nil:
		b.top = max(min(b.top+b.page, len(b.diffLines())-b.page), 0)
	case k == "q":
		b.isDone = true
	case b.files != nil:
		b.pressInFiles(k)
	default:
		b.pressInRows(k)
	}
}

func (b *browser) pressInRows(k key) {
	switch k {
	case keyEscape:
		b.isDone = true
	case keyEnter, "s":
		b.choice = Choice{ID: b.Rows[b.row].ID, Since: k == "s"}
		b.isDone = true
	case keyRight, "f":
		b.files = b.Files(b.Rows[b.row].ID)
		if len(b.files) == 0 {
			b.files = nil
			b.message = "It has changed no file."
		}
		b.picked = make([]bool, len(b.files))
		b.file = 0
		b.load()
	case "/":
		b.query = ""
		b.isTyping = true
	case "n":
		b.search(b.row + 1)
	}
}

func (b *browser) pressInFiles(k key) {
	switch k {
	case keyEscape, keyLeft:
		b.files = nil
		b.load()
	case " ":
		b.picked[b.file] = !b.picked[b.file]
	case keyEnter:
		if !slices.Contains(b.picked, true) {
			b.picked[b.file] = true
		}
		b.choice.ID = b.Rows[b.row].ID
		for i, file := range b.files {
			if b.picked[i] {
				b.choice.Paths = append(b.choice.Paths, file.Path)
			}
		}
		b.isDone = true
	}
}

func (b *browser) typeQuery(k key) {
	letters := []rune(string(k))
	switch {
	case k == keyEnter:
		b.isTyping = false
		b.search(b.row)
	case k == keyEscape:
		b.isTyping = false
	case k == keyBackspace:
		query := []rune(b.query)
		b.query = string(query[:max(len(query)-1, 0)])
	case len(letters) == 1 && unicode.IsPrint(letters[0]):
		b.query += string(k)
	}
}

// search goes on from the top when it comes to the end.
func (b *browser) search(from int) {
	for n := range b.Rows {
		if i := (from + n) % len(b.Rows); strings.Contains(strings.ToLower(b.Rows[i].Words), strings.ToLower(b.query)) {
			b.moveBy(i - b.row)
			return
		}
	}
	b.message = "Not found: " + b.query
}

func (b *browser) moveBy(rows int) {
	if b.files != nil {
		b.file = min(max(b.file+rows, 0), len(b.files)-1)
	} else {
		b.row = min(max(b.row+rows, 0), len(b.Rows)-1)
	}
	b.load()
}

// load has the diff read again when it is next drawn, so that keys which wait are not held up.
func (b *browser) load() {
	b.diff = nil
	b.top = 0
}

func (b *browser) diffLines() []string {
	if b.diff == nil {
		path := ""
		if b.files != nil {
			path = b.files[b.file].Path
		}
		diff := strings.TrimSuffix(b.Diff(b.Rows[b.row].ID, path), "\n")
		b.diff = strings.Split(strings.ReplaceAll(diff, "\t", "    "), "\n")
	}
	return b.diff
}
