package text

import "github.com/chzyer/readline"

const ellipsis = "..."

// Width returns how many columns printable text takes on a terminal.
func Width(s string) int { return readline.Runes{}.WidthAll([]rune(s)) }

// Fit shortens printable text to so many columns by leaving out its end.
func Fit(s string, columns int) string {
	if Width(s) <= columns {
		return s
	}
	if columns <= len(ellipsis) {
		return ellipsis[:max(columns, 0)]
	}
	return start([]rune(s), columns-len(ellipsis)) + ellipsis
}

// FitEnds is Fit for a path, whose end says more than its middle.
func FitEnds(s string, columns int) string {
	if Width(s) <= columns || columns < 4*len(ellipsis) {
		return Fit(s, columns)
	}
	runes := []rune(s)
	head := start(runes, columns/4) + ellipsis
	tail := len(runes)
	for room := columns - Width(head); (readline.Runes{}).Width(runes[tail-1]) <= room; tail-- {
		room -= readline.Runes{}.Width(runes[tail-1])
	}
	return head + string(runes[tail:])
}

func start(runes []rune, columns int) string {
	for i, r := range runes {
		if columns -= (readline.Runes{}).Width(r); columns < 0 {
			return string(runes[:i])
		}
	}
	return string(runes)
}
