package intercept

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxBraceWords bounds the words that the braces of one word give.
const maxBraceWords = 1024

// An opaquePart takes a piece through syntax.SplitBraces, which looks only into literals.
type opaquePart struct {
	syntax.WordPart
	piece piece
}

func (p piece) isSyntax() bool { return !p.quoted && p.origin == written }

// expandBraces returns the words that a word's braces stand for. If there are
// too many, the last of them is unknown.
func (a *analyzer) expandBraces(word []piece) (words [][]piece, braced bool) {
	if !slices.ContainsFunc(word, func(p piece) bool { return p.isSyntax() && strings.Contains(p.text, "{") }) {
		return [][]piece{word}, false
	}
	tooMany := []piece{{text: unknown, origin: guessed}}
	var split syntax.Word
	marks := 0
	for _, p := range word {
		if p.isSyntax() {
			split.Parts = append(split.Parts, &syntax.Lit{Value: p.text})
			marks += strings.Count(p.text, "{") + strings.Count(p.text, ",") + strings.Count(p.text, "..")
		} else {
			split.Parts = append(split.Parts, opaquePart{piece: p})
		}
	}
	// SplitBraces may copy all the parts once for each mark.
	if !a.afford(marks * (marks + len(word))) {
		return [][]piece{tooMany}, true
	}
	syntax.SplitBraces(&split)
	pending := [][]syntax.WordPart{split.Parts}
	for len(pending) > 0 {
		parts := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		at := slices.IndexFunc(parts, is[*syntax.BraceExp])
		if at < 0 {
			pieces := piecesOf(parts)
			if len(words) == maxBraceWords || !a.afford(8*len(pieces)+len(join(pieces))) {
				return append(words, tooMany), true
			}
			words = append(words, pieces)
			continue
		}
		braced = true
		for _, choice := range slices.Backward(choicesOf(parts[at].(*syntax.BraceExp))) {
			if !a.afford(8 * (len(parts) + len(choice.Parts))) {
				return append(words, tooMany), true
			}
			pending = append(pending, slices.Concat(parts[:at], choice.Parts, parts[at+1:]))
		}
	}
	return words, braced
}

// is reports whether a part of a word has the type T.
func is[T syntax.WordPart](part syntax.WordPart) bool {
	_, ok := part.(T)
	return ok
}

func piecesOf(parts []syntax.WordPart) (pieces []piece) {
	for _, part := range parts {
		if opaque, ok := part.(opaquePart); ok {
			pieces = append(pieces, opaque.piece)
		} else if text := part.(*syntax.Lit).Value; text != "" {
			pieces = append(pieces, piece{text: text})
		}
	}
	return pieces
}

// choicesOf returns the elements of a list, or counts out {1..3}, {a..e} or {01..10..2}.
// Package expand could do that, but it compiles regexps at every start.
func choicesOf(braces *syntax.BraceExp) (choices []*syntax.Word) {
	if !braces.Sequence {
		return braces.Elems
	}
	from, to := braces.Elems[0].Lit(), braces.Elems[1].Lit()
	first, err := strconv.Atoi(from)
	last, _ := strconv.Atoi(to)
	format := "%d"
	padded := func(end string) bool { end = strings.TrimPrefix(end, "-"); return len(end) > 1 && end[0] == '0' }
	if err != nil { // then both are letters
		format = "%c"
		first = int(from[0])
		last = int(to[0])
	} else if padded(from) || padded(to) {
		format = "%0" + strconv.Itoa(min(max(len(from), len(to)), 32)) + "d"
	}
	step := 1
	if len(braces.Elems) == 3 {
		step, _ = strconv.Atoi(braces.Elems[2].Lit())
		step = max(step, -step, 1)
	}
	if first > last {
		step = -step
	}
	for n := first; n >= min(first, last) && n <= max(first, last) && len(choices) <= maxBraceWords; n += step {
		choices = append(choices, &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: fmt.Sprintf(format, n)}}})
	}
	return choices
}
