package text

import (
	"unicode"

	"golang.org/x/text/width"
)

const ellipsis = "..."

// RuneWidth returns how many columns a printable character takes on a terminal.
func RuneWidth(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Cc):
		return 0
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// Width is RuneWidth for a text.
func Width(s string) (columns int) {
	for _, r := range s {
		columns += RuneWidth(r)
	}
	return columns
}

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
	for room := columns - Width(head); RuneWidth(runes[tail-1]) <= room; tail-- {
		room -= RuneWidth(runes[tail-1])
	}
	return head + string(runes[tail:])
}

func start(runes []rune, columns int) string {
	for i, r := range runes {
		columns -= RuneWidth(r)
		if columns < 0 {
			return string(runes[:i])
		}
	}
	return string(runes)
}
