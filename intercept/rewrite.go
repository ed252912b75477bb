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

// errRewrite is returned when a rewritten line does not read back as intended.
var errRewrite = errors.New("the line could not be rewritten exactly")

// Rewrite returns the line with the replacements made and no other byte
// changed. Each call must be free of obstacles. The result is analysed again,
// and must hold exactly the intended calls.
func (an Analysis) Rewrite(replacements []Replacement) (string, error) {
	// A few roots prove the splice, and keep the second reading within the limits.
	trial := slices.Clone(replacements)
	for i, r := range trial {
		trial[i].Roots = r.Roots[:min(len(r.Roots), 16)]
	}
	line, ok := an.replace(trial)
	again := analyze(newProgram(line), an.shell, nil)
	if !ok || again.exceeded != 0 || len(again.calls) != len(an.Calls) {
		return "", errRewrite
	}
	for _, r := range trial {
		call := again.calls[r.Call]
		flags := slices.Concat(r.Name[min(len(r.Name), 1):], an.Calls[r.Call].Rm.Flags)
		if !slices.Equal(call.Rm.Flags, flags) || !slices.EqualFunc(call.Operands, r.Roots, func(w Word, root string) bool {
			return w.Text == root && w.Pattern == "" && w.Obstacle.Cause == 0
		}) {
			return "", errRewrite
		}
	}
	if line, ok = an.replace(replacements); !ok {
		return "", errRewrite
	}
	return line, nil
}

func (an Analysis) replace(replacements []Replacement) (string, bool) {
	edits := map[*program][]edit{}
	for _, r := range replacements {
		call := an.Calls[r.Call]
		if call.Obstacle.Cause != 0 || len(call.args) == 0 {
			return "", false
		}
		quoted := func(words []string) (list []string) {
			for _, word := range words {
				list = append(list, quote(word, call.program.posix))
			}
			return list
		}
		// Flags that rm accepts need no quotes.
		edits[call.program] = append(edits[call.program], call.replaceArgs(slices.Concat(call.Rm.Flags, []string{"--"}, quoted(r.Roots)))...)
		if r.Name != nil {
			edits[call.program] = append(edits[call.program], edit{call.name, mask(strings.Join(quoted(r.Name), " "))})
		}
	}
	return an.apply(edits)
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

// maxRewrite bounds the growth of quotes, which multiply with each nested shell.
const maxRewrite = 256 << 20

// apply makes the edits in each program, the innermost first.
func (an Analysis) apply(edits map[*program][]edit) (string, bool) {
	var levels [maxDepth + 1][]*program
	for p := range edits {
		levels[p.depth()] = append(levels[p.depth()], p)
	}
	for depth := maxDepth; depth > 0; depth-- {
		for _, p := range levels[depth] {
			src, ok := splice(p.src, edits[p])
			if !ok || len(src) > maxRewrite/4 {
				return "", false
			}
			if edits[p.parent] == nil {
				levels[depth-1] = append(levels[depth-1], p.parent)
			}
			edits[p.parent] = append(edits[p.parent], edit{p.word, mask(quote(unmask(src), p.parent.posix))})
		}
	}
	// Text such as eval's has no place in the line to be put back in.
	if slices.ContainsFunc(levels[0], func(p *program) bool { return p != an.top }) {
		return "", false
	}
	src, ok := splice(an.top.src, edits[an.top])
	return unmask(src), ok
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
