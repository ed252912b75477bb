package intercept

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"safesh/internal/text"
)

// A Replacement gives one call new arguments.
type Replacement struct {
	// Call is an index into Analysis.Calls.
	Call int
	// Name, if it is set, stands in for the word that names rm.
	Name []string
	// The call becomes its own flags, --, and Roots.
	Roots []string
}

// ErrRewrite is returned when a rewritten line does not read back as intended.
var ErrRewrite = errors.New("the line could not be rewritten exactly")

// Rewrite returns the line with the replacements made and no other byte
// changed. Each call must be free of obstacles. The result is analysed again,
// and must hold exactly the intended calls.
func (an Analysis) Rewrite(replacements []Replacement) (string, error) {
	edits := map[*program][]edit{}
	intended := make([][]string, len(an.Calls))
	for i, call := range an.Calls {
		intended[i] = call.summary()
	}
	for _, r := range replacements {
		call := an.Calls[r.Call]
		if call.Obstacle.Cause != 0 || len(call.args) == 0 {
			return "", ErrRewrite
		}
		flags := call.Rm.Flags
		args := append(slices.Clone(flags), "--")
		for _, root := range r.Roots {
			args = append(args, quote(root, call.program.posix))
		}
		edits[call.program] = append(edits[call.program], call.replaceArgs(args)...)
		if r.Name != nil {
			name := make([]string, len(r.Name))
			for i, word := range r.Name {
				name[i] = quote(word, call.program.posix)
			}
			edits[call.program] = append(edits[call.program], edit{call.name, mask(strings.Join(name, " "))})
			flags = slices.Concat(r.Name[1:], flags)
		}
		intended[r.Call] = slices.Concat(flags, r.Roots)
	}
	line, ok := an.apply(edits)
	if !ok {
		return "", ErrRewrite
	}
	// The limit on a line's size does not hold for what its wildcards match.
	again := analyze(newProgram(line), Shell{Dir: an.shell.Dir, Getenv: an.shell.Getenv, Args: an.shell.Args}, nil)
	if again.exceeded != 0 || len(again.calls) != len(intended) {
		return "", ErrRewrite
	}
	for i, call := range again.calls {
		if an.Calls[i].Obstacle.Cause == 0 && !slices.Equal(call.summary(), intended[i]) {
			return "", ErrRewrite
		}
	}
	return line, nil
}

// summary lists a call's flags and operands, for comparison.
func (c Call) summary() []string {
	words := slices.Clone(c.Rm.Flags)
	for _, operand := range c.Operands {
		if operand.Obstacle.Cause == Expansion || operand.Obstacle.Cause == Unset {
			operand.Text = unknown
		}
		words = append(words, operand.Text)
	}
	return words
}

// Respell returns the line with other operands, given as shell text, for some
// calls. It is for advice. If a call cannot be mended where it stands, the
// result is that call alone; if that would not do either, it is "".
func (an Analysis) Respell(operands map[int][]string) string {
	edits := map[*program][]edit{}
	for i, call := range an.Calls {
		words, ok := operands[i]
		if !ok {
			continue
		}
		args := strings.Fields(text.ShowAll(call.Rm.Flags))
		if slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(strings.TrimLeft(word, "$'"), "-") }) {
			args = append(args, "--")
		}
		args = append(args, words...)
		if call.Obstacle.Cause != 0 {
			if call.Prefix == "" || len(operands) > 1 {
				return ""
			}
			return call.Prefix + " " + strings.Join(args, " ")
		}
		edits[call.program] = append(edits[call.program], call.replaceArgs(args)...)
	}
	line, _ := an.apply(edits)
	return line
}

// replaceArgs puts args where the first argument was and removes the others,
// word by word, because redirections can stand between them.
func (c Call) replaceArgs(args []string) []edit {
	edits := []edit{{c.args[0], mask(strings.Join(args, " "))}}
	for i, at := range c.args[1:] {
		if gap := c.program.src[c.args[i].end:max(at.start, c.args[i].end)]; strings.Trim(gap, " \t") == "" {
			at.start -= len(gap)
		}
		edits = append(edits, edit{span: at})
	}
	return edits
}

// apply makes the edits in each program, the innermost first.
func (an Analysis) apply(edits map[*program][]edit) (string, bool) {
	for {
		var deepest *program
		for p := range edits {
			if deepest == nil || p.depth() > deepest.depth() {
				deepest = p
			}
		}
		if deepest == nil {
			return unmask(an.top.src), true
		}
		src, ok := splice(deepest.src, edits[deepest])
		if !ok || deepest.parent == nil {
			return unmask(src), ok && deepest == an.top
		}
		delete(edits, deepest)
		parent := deepest.parent
		edits[parent] = append(edits[parent], edit{deepest.word, mask(quote(unmask(src), parent.posix))})
		if len(src) > 4*maxLine {
			return "", false
		}
	}
}

func (p *program) depth() (n int) {
	for ; p.parent != nil; p = p.parent {
		n++
	}
	return n
}

type edit struct {
	span
	text string
}

// splice makes edits in src. It fails if two of them overlap.
func splice(src string, edits []edit) (string, bool) {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, e := range slices.Compact(edits) {
		if e.start < done {
			return "", false
		}
		out.WriteString(src[done:e.start])
		out.WriteString(e.text)
		done = e.end
	}
	out.WriteString(src[done:])
	return out.String(), true
}
