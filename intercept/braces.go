package intercept

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// These bound the expansion of one word: the words that it gives, and the braces and commas in it.
const (
	maxBraceWords = 1024
	maxBraceMarks = 16 * maxBraceWords
)

// expandBraces returns the words that a word's braces stand for. If there are
// too many, the last of them is unknown.
func (a *analyzer) expandBraces(word []piece) (words [][]piece, braced bool) {
	if !slices.ContainsFunc(word, func(p piece) bool { return p.isSyntax() && strings.Contains(p.text, "{") }) {
		return [][]piece{word}, false
	}
	tooMany := []piece{{text: unknown, origin: guessed}}
	if braceMarks(word) > maxBraceMarks {
		return [][]piece{tooMany}, true
	}
	pending := [][]piece{cutAtBraces(word)}
	for len(pending) > 0 {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if len(words) >= maxBraceWords || !a.afford(sizeOf(next)) {
			return append(words, tooMany), true
		}
		open, end, choices := firstBraces(next)
		if choices == nil {
			words = append(words, next)
			continue
		}
		braced = true
		for _, choice := range slices.Backward(choices) {
			if !a.afford(8 * len(next)) {
				return append(words, tooMany), true
			}
			pending = append(pending, slices.Concat(next[:open], choice, next[end+1:]))
		}
	}
	return words, braced
}

// sizeOf is about what a word takes in memory, once its pieces are joined.
func sizeOf(word []piece) (bytes int) {
	for _, p := range word {
		bytes += 8 + len(p.text)
	}
	return bytes
}

func (p piece) isSyntax() bool { return !p.quoted && p.origin == written }

func braceMarks(word []piece) (n int) {
	for _, p := range word {
		if p.isSyntax() {
			n += strings.Count(p.text, "{") + strings.Count(p.text, ",") + strings.Count(p.text, "}")
		}
	}
	return n
}

// cutAtBraces makes each brace and comma a piece of its own.
func cutAtBraces(word []piece) (cut []piece) {
	for _, p := range word {
		for p.isSyntax() && len(p.text) > 1 {
			n := strings.IndexAny(p.text, "{,}")
			if n < 0 {
				break
			}
			n = max(n, 1)
			cut = append(cut, piece{text: p.text[:n]})
			p.text = p.text[n:]
		}
		cut = append(cut, p)
	}
	return cut
}

// firstBraces finds the leftmost pair of braces that expands.
func firstBraces(word []piece) (open, end int, choices [][]piece) {
	type group struct {
		open   int
		commas []int
	}
	var stack []group
	for i, p := range word {
		switch {
		case !p.isSyntax():
		case p.text == "{":
			stack = append(stack, group{open: i})
		case len(stack) == 0:
		case p.text == ",":
			stack[len(stack)-1].commas = append(stack[len(stack)-1].commas, i)
		case p.text == "}":
			g := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if choices != nil && g.open > open {
				continue
			}
			var found [][]piece
			if len(g.commas) > 0 {
				from := g.open
				for _, to := range append(g.commas, i) {
					found = append(found, word[from+1:to])
					from = to
				}
			} else if i == g.open+2 && word[i-1].isSyntax() {
				found = sequence(word[i-1].text)
			}
			if found != nil {
				open = g.open
				end = i
				choices = found
			}
		}
	}
	return open, end, choices
}

// sequence expands the inside of {1..3}, {a..e} or {01..10..2}.
func sequence(inside string) (choices [][]piece) {
	ends := strings.Split(inside, "..")
	if len(ends) == 2 {
		ends = append(ends, "1")
	}
	if len(ends) != 3 {
		return nil
	}
	step, err := strconv.Atoi(ends[2])
	if err != nil {
		return nil
	}
	format := "%d"
	first, err := strconv.Atoi(ends[0])
	last, err2 := strconv.Atoi(ends[1])
	padded := func(end string) bool { end = strings.TrimPrefix(end, "-"); return len(end) > 1 && end[0] == '0' }
	isLetter := func(end string) bool { return len(end) == 1 && isNameStart(end[0]) }
	switch {
	case isLetter(ends[0]) && isLetter(ends[1]):
		format = "%c"
		first = int(ends[0][0])
		last = int(ends[1][0])
	case err != nil || err2 != nil:
		return nil
	case padded(ends[0]) || padded(ends[1]):
		format = "%0" + strconv.Itoa(min(max(len(ends[0]), len(ends[1])), 32)) + "d"
	}
	step = max(step, -step, 1)
	if first > last {
		step = -step
	}
	for n := first; n >= min(first, last) && n <= max(first, last) && len(choices) <= maxBraceWords; n += step {
		choices = append(choices, []piece{{text: fmt.Sprintf(format, n)}})
	}
	return choices
}
