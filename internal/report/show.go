package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/keep"
	"safesh/internal/text"
)

const (
	// routineShown is how many routine files are listed, unless a path asks for them.
	routineShown = 10
	// maxDiffed is the size of the largest file that is compared.
	maxDiffed = 4 << 20
)

// A Shown is what `safesh show` says of a line, which may come in pieces.
type Shown struct {
	Lines []*keep.Line
	// Changes are all of the line's, or those at a path.
	Changes []*keep.Change
	AtPath  bool
	Dir     string
}

// Show lists a line's operations, work first, and what could not be kept.
func Show(s Shown) string {
	var out strings.Builder
	first := s.Lines[len(s.Lines)-1]
	head := s.head()
	fmt.Fprintf(&out, "%s  %s", head.ID, first.Time.Format(time.DateTime))
	if first.Dir != "" { // or its record is damaged
		fmt.Fprintf(&out, "  in %s\n  %s", name(first.Dir), text.Escape(commandOf(first)))
	}
	out.WriteByte('\n')
	var routine, missed []*keep.Change
	for _, c := range s.Changes {
		switch {
		case c.Missed != "":
			missed = append(missed, c)
		case c.Routine:
			routine = append(routine, c)
		default:
			out.WriteString(operation(c, s.Dir))
		}
	}
	for i, c := range routine {
		if i == 0 {
			out.WriteString("Routine:\n")
		}
		if i == routineShown && !s.AtPath {
			fmt.Fprintf(&out, "  and %s more: safesh show %s PATH\n", number(int64(len(routine)-i)), head.ID)
			break
		}
		out.WriteString(operation(c, s.Dir))
	}
	for i, c := range missed {
		if i == 0 {
			out.WriteString("Not kept:\n")
		}
		out.WriteString("  " + miss(keep.Miss{Path: shortPath(c.Path, s.Dir), Reason: c.Missed}) + "\n")
	}
	for _, line := range s.Lines {
		for _, o := range line.Damage {
			out.WriteString(undoObstacle(o))
		}
	}
	if head.Files > 0 || head.Bytes > 0 {
		fmt.Fprintf(&out, "Kept: %s, %s on disk. To put back: safesh undo %s [PATH]\n",
			count(head.Files, "file", "files"), size(head.Bytes), head.ID)
	}
	return out.String()
}

func operation(c *keep.Change, dir string) string {
	out := fmt.Sprintf("  %-8s  %s", c.Verb, pathOf(c, dir))
	switch {
	case c.Verb == keep.Moved:
		out += " -> " + name(shortPath(c.To, dir))
	case c.Kept() && c.IsDir:
		out += "  (" + count(c.Files, "file", "files") + ", " + size(c.Disk) + " on disk)"
	case c.Kept():
		out += "  (" + size(c.Size) + ")"
	}
	if c.Later {
		out += "  (a later version)"
	}
	return out + "\n"
}

func (s Shown) head() lineJSON {
	head := toJSON(s.Lines[len(s.Lines)-1])
	for _, line := range s.Lines[:len(s.Lines)-1] {
		piece := toJSON(line)
		head.Files, head.Bytes, head.Loss = head.Files+piece.Files, head.Bytes+piece.Bytes, head.Loss || piece.Loss
	}
	return head
}

type shownJSON struct {
	lineJSON
	Operations []operationJSON `json:"operations"`
	Missed     []missedJSON    `json:"missed"`
}

type operationJSON struct {
	Op      keep.Verb `json:"op"`
	Path    text.Raw  `json:"path"`
	To      text.Raw  `json:"to"`
	Bytes   int64     `json:"bytes"`
	Size    int64     `json:"size"`
	Routine bool      `json:"routine"`
}

type missedJSON struct {
	Path   text.Raw `json:"path"`
	Reason string   `json:"reason"`
}

// ShowJSON is Show as one object.
func ShowJSON(s Shown) string {
	shown := shownJSON{s.head(), []operationJSON{}, []missedJSON{}}
	for _, c := range s.Changes {
		op := operationJSON{Op: c.Verb, Path: text.Raw(c.Path), To: text.Raw(c.To), Routine: c.Routine}
		if c.Kept() {
			op.Bytes, op.Size = c.Disk, c.Size
		}
		if c.Missed != "" {
			shown.Missed = append(shown.Missed, missedJSON{op.Path, c.Missed})
		} else if c.Verb != keep.Restored {
			shown.Operations = append(shown.Operations, op)
		}
	}
	for _, line := range s.Lines {
		for _, o := range line.Damage {
			shown.Missed = append(shown.Missed, missedJSON{text.Raw(o.KeptAt), o.Cause.Error()})
		}
	}
	return jsonLine(shown)
}

// Diff compares a kept file with what is at its path now.
func Diff(c *keep.Change, dir string) string {
	kept, err := c.Open()
	if err != nil || !kept.Stat.Mode.IsFile() {
		return ""
	}
	label := text.Escape(shortPath(c.Path, dir))
	old, err := readText(kept)
	var now []byte
	if there, statErr := fsx.EntryAt(c.Path); statErr == nil && err == nil && there.Stat.Mode.IsFile() {
		now, err = readText(there)
	}
	if err != nil {
		return label + ": not compared: " + text.Escape(err.Error()) + "\n"
	}
	var out strings.Builder
	lines := slices.Collect(bytes.Lines(diff.Diff(label+" (kept)", old, label+" (now)", now)))
	for _, line := range lines[min(len(lines), 1):] {
		for i, cell := range strings.Split(strings.TrimSuffix(string(line), "\n"), "\t") {
			if i > 0 {
				out.WriteByte('\t')
			}
			out.WriteString(text.Escape(cell))
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func readText(e fsx.Entry) ([]byte, error) {
	if e.Stat.Size > maxDiffed {
		return nil, fmt.Errorf("it is larger than %s", size(maxDiffed))
	}
	file, err := fsx.OpenFile(e.Dir, e.Name, unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxDiffed))
	if bytes.IndexByte(content, 0) >= 0 || !utf8.Valid(content) && bytes.IndexByte(content, '\n') < 0 {
		return nil, errors.New("it is not text")
	}
	return content, err
}
