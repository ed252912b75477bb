package intercept

import (
	"slices"
	"strings"

	"safesh/internal/text"
)

// rerouted returns the edit that makes a call name a path in place of rm, and the
// program in which to make it.
//
// Text that is put together cannot be quoted anew. But if it has the word rm as often
// as its source, each stands for its like there, and a path that needs no quotes passes
// through any number of them. Rewrite reads the result to be sure.
func (c Call) rerouted(path string) (*program, edit, bool) {
	p, at := c.program, c.name
	if p == nil || strings.Trim(p.src[at.start:at.end], `\'"`) != "rm" { // it is not named in place
		return nil, edit{}, false
	}
	if !p.isPutTogether() {
		return p, c.rename([]string{path}), true
	}
	for level := 0; p.isPutTogether(); level++ {
		inner := rmWords(p.src, span{0, len(p.src)})
		outer := rmWords(p.parent.src, p.at)
		i := slices.IndexFunc(inner, func(word span) bool { return word.start >= at.start })
		if i < 0 || len(inner) != len(outer) || level == deepestSource {
			return nil, edit{}, false
		}
		p = p.parent
		at = outer[i]
	}
	return p, edit{at, path}, text.Show(path) == path
}

// isPutTogether reports whether p, or the program that has it in plain words, is put
// together from a known source.
func (p *program) isPutTogether() bool {
	for p.wordDepth > 0 {
		p = p.parent
	}
	return p.parent != nil
}

// These bound the text that is searched once for each of its calls.
const longestSource, deepestSource = 16 << 10, 8

// rmWords finds each word rm in a part of src.
func rmWords(src string, part span) (words []span) {
	if part.end-part.start > longestSource {
		return nil
	}
	for at := part.start; at < part.end; at++ {
		end := at + len("rm")
		if !strings.HasPrefix(src[at:], "rm") {
			continue
		}
		startsWord := at == 0 || !isNameByte(src[at-1])
		endsWord := end == len(src) || !isNameByte(src[end])
		if startsWord && endsWord {
			words = append(words, span{at, end})
		}
	}
	return words
}
