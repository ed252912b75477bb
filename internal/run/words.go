package run

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// mostValues bounds what one word or variable is taken to stand for.
const mostValues = 1000

// mostCalls bounds the uses of one command that are remembered.
const mostCalls = 20

// values returns all that a word may be, if it takes no more than quotes, a tilde and
// variables: those that are set already, and those that the line sets in plain sight.
// A pattern is left as it is, to be matched if a > comes to need it.
func (r *Reading) values(word *syntax.Word) []string { return r.join(word.Parts, false, true) }

// value returns the last of them, unless it takes a pattern or an operator.
func (r *Reading) value(word *syntax.Word) (value string, known bool) {
	values := r.join(word.Parts, false, false)
	if len(values) == 0 {
		return "", false
	}
	return values[len(values)-1], true
}

// literal returns the value of a word that is the same whatever the variables hold.
func literal(word *syntax.Word) (value string, ok bool) {
	return (&Reading{getenv: func(string) string { return "" }}).value(word)
}

func isLiteral(word *syntax.Word) bool {
	_, ok := literal(word)
	return ok
}

// join takes wildcards for letters if the word is quoted, or is meant as a pattern.
func (r *Reading) join(parts []syntax.WordPart, quoted, pattern bool) []string {
	values := []string{""}
	for i, part := range parts {
		var pieces []string
		switch part := part.(type) {
		case *syntax.Lit:
			piece := unescape(part.Value, quoted)
			if i == 0 && !quoted && (part.Value == "~" || strings.HasPrefix(part.Value, "~/")) {
				piece = r.getenv("HOME") + piece[1:]
			}
			if quoted || pattern || !strings.ContainsAny(part.Value, "*?") {
				pieces = []string{piece}
			}
		case *syntax.SglQuoted:
			if !part.Dollar || !strings.Contains(part.Value, `\`) {
				pieces = []string{part.Value}
			}
		case *syntax.DblQuoted:
			pieces = r.join(part.Parts, true, pattern)
		case *syntax.ParamExp:
			if isPlain(part) {
				pieces = r.variable(part.Param.Value)
			} else if pattern {
				pieces = r.operate(part)
			}
		case *syntax.BraceExp:
			pieces = r.choices(part)
		}
		values = combine(values, pieces)
	}
	return values
}

func combine(starts, ends []string) (all []string) {
	for _, start := range starts {
		for _, end := range ends {
			if len(all) == mostValues {
				return all
			}
			all = append(all, start+end)
		}
	}
	return all
}

func unescape(text string, quoted bool) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

func (r *Reading) variable(name string) []string {
	if value := r.getenv(name); value != "" {
		return append([]string{value}, r.assigned[name]...)
	}
	return r.assigned[name]
}

func (r *Reading) assign(name string, values ...string) {
	const longest = 4096 // of a path
	r.forgets = r.forgets || name == "PATH"
	if r.assigned == nil {
		r.assigned = map[string][]string{}
	}
	for _, value := range values {
		if len(r.assigned[name]) < mostValues && len(value) < longest {
			r.assigned[name] = append(r.assigned[name], value)
		}
	}
}

func (r *Reading) assignment(a *syntax.Assign) {
	switch {
	case a.Name == nil:
	case a.Value == nil || a.Append:
		r.assign(a.Name.Value)
	default:
		r.assign(a.Name.Value, r.values(a.Value)...)
	}
}

// loop notes the words of a for.
func (r *Reading) loop(iter *syntax.WordIter) {
	r.assign(iter.Name.Value)
	for _, item := range iter.Items {
		r.assign(iter.Name.Value, r.values(withBraces(item))...)
	}
}

// noteArguments remembers a command's words, in case it turns out to be a function.
func (r *Reading) noteArguments(name string, args []*syntax.Word) {
	if r.arguments == nil {
		r.arguments = map[string][][]*syntax.Word{}
	}
	if len(r.arguments[name]) < mostCalls {
		r.arguments[name] = append(r.arguments[name], args)
	}
}

// formerNames returns the names that a file may have had before the line's mv commands
// so far. It is under those that the text which a > will find there can be kept.
func (r *Reading) formerNames(path string) []string {
	names := []string{filepath.Clean(path)}
	for _, args := range slices.Backward(r.arguments["mv"]) {
		if len(args) < 2 {
			continue
		}
		to, _ := r.value(args[len(args)-1])
		for _, arg := range args[:len(args)-1] {
			from, _ := r.value(arg)
			for _, name := range names[:min(len(names), mostCalls)] {
				// What is moved takes the new name, or goes into a folder of that name.
				for _, place := range [...]string{filepath.Clean(to), filepath.Join(to, filepath.Base(from))} {
					if rest, ok := strings.CutPrefix(name+"/", place+"/"); ok && from != "" && to != "" {
						names = appendNew(names, filepath.Join(from, rest))
					}
				}
			}
		}
	}
	return names[1:]
}

// passArguments sets $1 and the rest for a function that is about to be read.
func (r *Reading) passArguments(function string) {
	for _, args := range r.arguments[function] {
		for i, arg := range args[:min(len(args), 9)] {
			r.assign(strconv.Itoa(i+1), r.values(arg)...)
		}
	}
}
