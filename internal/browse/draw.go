package browse

import (
	"strings"

	"safesh/internal/text"
)

const (
	rowKeys  = "enter take back  s all since  f pick files  / search  space,b scroll  q quit"
	fileKeys = "space pick  enter take back  esc back  PgUp PgDn scroll  q quit"
	// besideFrom is the width from which the diff is beside the history, rather than below it.
	besideFrom = 100
)

// draw returns the lines of the screen. paint colours the lines of a diff.
func (b *browser) draw(width, height int, paint func(lines []string) []string) (screen []string) {
	height = max(height-1, 2) // the last line is the footer's
	listWidth, listHeight := width, height/3+1
	diffWidth, diffHeight := width, height-listHeight-1
	if width >= besideFrom {
		listWidth = width * 2 / 5
		listHeight = height
		diffWidth = width - listWidth - len(" | ")
		diffHeight = height
	}
	b.page = max(diffHeight, 1)
	list, diff := b.drawList(listWidth, listHeight), b.drawDiff(diffWidth, diffHeight, paint)
	if width >= besideFrom {
		for i := range list {
			screen = append(screen, list[i]+" │ "+diff[i])
		}
	} else {
		screen = append(append(list, strings.Repeat("─", width)), diff...)
	}
	return append(screen, text.Fit(b.footer(), width-1))
}

func (b *browser) footer() string {
	switch {
	case b.isTyping:
		return "/" + b.query
	case b.message != "":
		return b.message
	case b.files != nil:
		return fileKeys
	}
	return rowKeys
}

// drawList shows the page that has the selected row.
func (b *browser) drawList(width, height int) (lines []string) {
	selected, count := b.row, len(b.Rows)
	if b.files != nil {
		selected = b.file
		count = len(b.files)
	}
	first := selected - selected%height
	for i := first; i < first+height; i++ {
		label := ""
		switch {
		case i >= count:
		case b.files == nil:
			label = b.Rows[i].Label
		case b.picked[i]:
			label = "[x] " + b.files[i].Label
		default:
			label = "[ ] " + b.files[i].Label
		}
		label = text.Fit(label, width-len("> "))
		label += strings.Repeat(" ", max(width-len("> ")-text.Width(label), 0))
		if i == selected {
			lines = append(lines, "\x1b[7m> "+label+"\x1b[0m")
		} else {
			lines = append(lines, "  "+label)
		}
	}
	return lines
}

func (b *browser) drawDiff(width, height int, paint func([]string) []string) []string {
	all := b.diffLines()
	var fitted []string
	for _, line := range all[:min(b.top+max(height, 0), len(all))] { // the colour of a line depends on those above it
		fitted = append(fitted, text.Fit(line, width-1))
	}
	lines := make([]string, max(height, 0))
	copy(lines, paint(fitted)[min(b.top, len(fitted)):])
	return lines
}
