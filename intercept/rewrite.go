package intercept

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"safesh/internal/bounded"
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
	// NameOnly leaves all the arguments as they are, whatever hides their values.
	NameOnly bool
	// Written are the operands that stay as they are, in front of the roots.
	Written []int
	// Check is a command that must succeed for the call to run, or else the call
	// fails with status 77. It is also given the Checked operands, as bash
	// expands them by then.
	Check   []string
	Checked []int
	// Recheck is like Check, but runs after a call that has succeeded.
	Recheck []string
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
	again := analyze(newProgram(line), an.shell, nil, nil)
	if !ok || again.Exceeded != 0 || len(again.Calls) != len(an.Calls) {
		return "", errRewrite
	}
	for _, r := range trial {
		if !r.wasMade(an.Calls[r.Call], again.Calls[r.Call]) {
			return "", errRewrite
		}
	}
	if line, ok = an.replace(replacements); !ok {
		return "", errRewrite
	}
	return line, nil
}

// wasMade reports whether a call was rewritten as intended.
func (r Replacement) wasMade(before, after Call) bool {
	if before.Mounted {
		return before.Text == after.Text
	}
	if r.NameOnly {
		same := func(a, b Word) bool { return a.Source == b.Source }
		return after.Bypass == r.Name[0] && slices.Equal(before.Rm.Flags, after.Rm.Flags) &&
			slices.EqualFunc(before.Operands, after.Operands, same)
	}
	flags := slices.Concat(r.Name[min(len(r.Name), 1):], before.Rm.Flags)
	if !slices.Equal(after.Rm.Flags, flags) || len(after.Operands) < len(r.Written) {
		return false
	}
	written, roots := after.Operands[:len(r.Written)], after.Operands[len(r.Written):]
	isWritten := func(w Word, i int) bool { return w.Source == before.Operands[i].Source }
	isRoot := func(w Word, root string) bool { return w.Text == root && w.Pattern == "" && w.Obstacle.Cause == 0 }
	return slices.EqualFunc(written, r.Written, isWritten) && slices.EqualFunc(roots, r.Roots, isRoot)
}

func (an Analysis) replace(replacements []Replacement) (string, bool) {
	edits := map[*program][]edit{}
	checks := map[site][]string{}
	rechecks := map[site][]string{}
	usesLastWord := mentionsLastWord(an.top.src)
	for _, r := range replacements {
		call := an.Calls[r.Call]
		if r.NameOnly {
			p, renamed, ok := call.rerouted(r.Name[0])
			if !ok {
				return "", false
			}
			edits[p] = append(edits[p], renamed)
			continue
		}
		if call.Obstacle.Cause != 0 || (len(call.args) == 0 && !call.Mounted) {
			return "", false
		}
		if r.Check != nil {
			checks[call.site] = append(checks[call.site], call.check(r.Check, r.Checked))
		}
		if r.Recheck != nil {
			rechecks[call.site] = append(rechecks[call.site], call.check(r.Recheck, r.Checked))
		}
		if call.Mounted {
			continue
		}
		args := slices.Concat(call.flags(), []string{"--"}, call.written(r.Written), call.quoted(r.Roots))
		edits[call.program] = append(edits[call.program], call.replaceArgs(args)...)
		if r.Name != nil {
			edits[call.program] = append(edits[call.program], call.rename(r.Name))
		}
		if usesLastWord && r.Check == nil && r.Recheck == nil {
			edits[call.program] = append(edits[call.program], call.keepLastWord()...)
		}
	}
	// With && in place of the if, set -e would go on after a failed check.
	for at, commands := range checks {
		before := "if " + strings.Join(commands, " && ") + "; then "
		after := "; else (exit 77); fi"
		if again := rechecks[at]; again != nil {
			before += "if "
			after = "; then " + strings.Join(again, " && ") + " || (exit 77); else (exit $?); fi" + after
		}
		edits[at.program] = append(edits[at.program], at.surround(before, after)...)
	}
	return an.apply(edits)
}

// surround puts text on both sides of a statement.
func (s site) surround(before, after string) []edit {
	whole := s.program.extent(s.stmt)
	return []edit{{span{whole.start, whole.start}, before}, {span{whole.end, whole.end}, after}}
}

// check returns shell text for a command that is given some of the call's operands.
func (c Call) check(command []string, operands []int) string {
	return strings.Join(slices.Concat(c.quoted(command), c.written(operands)), " ")
}

// keepLastWord is for a line that uses $_, which is to be the call's last operand as it was written.
func (c Call) keepLastWord() []edit {
	if len(c.Operands) == 0 {
		return nil
	}
	last := c.Operands[len(c.Operands)-1]
	if strings.ContainsAny(last.Pattern, "*?[") { // by then it would match nothing
		return nil
	}
	return c.surround("if ", "; then : "+last.Source+"; else (exit $?); fi")
}

func mentionsLastWord(code string) bool {
	return slices.ContainsFunc(strings.Split(code, "$")[1:], func(rest string) bool {
		rest, isUnderscore := strings.CutPrefix(strings.TrimPrefix(rest, "{"), "_")
		return isUnderscore && (rest == "" || !isNameByte(rest[0]))
	})
}

func (c Call) rename(name []string) edit {
	return edit{c.name, strings.Join(c.quoted(name), " ")}
}

// quoted returns shell text for each word.
func (c Call) quoted(words []string) []string {
	return mapped(words, func(word string) string { return quote(word, c.program.posix) })
}

// flags returns shell text for the call's flags. Only an unknown one can need quotes.
func (c Call) flags() []string {
	return mapped(c.Rm.Flags, func(flag string) string {
		if text.Show(flag) == flag {
			return flag
		}
		return quote(flag, c.program.posix)
	})
}

// written returns shell text for some of the call's operands.
func (c Call) written(operands []int) []string {
	return mapped(operands, func(i int) string {
		if c.Mounted {
			return c.Operands[i].Spelled
		}
		return c.Operands[i].Source
	})
}

// Respell returns the line with other operands, given as shell text, for some
// calls. It is for advice, and keeps the rest of the line. Where it is the
// construct around a call that hides it, that is written out instead, and the
// result may need another round. It is "" if there is no exact way.
func (an Analysis) Respell(operands map[int][]string) string {
	edits := map[*program][]edit{}
	for i, call := range an.Calls {
		words, ok := operands[i]
		if !ok {
			continue
		}
		p := call.program
		respelled := call.respell(words)
		if call.simplify != nil {
			p = call.simplify.program
			respelled = call.simplify.edits()
		}
		if respelled == nil {
			return ""
		}
		edits[p] = append(edits[p], respelled...)
	}
	line, _ := an.apply(edits)
	return line
}

func (c Call) respell(operands []string) []edit {
	if len(c.args) == 0 {
		return nil
	}
	args := c.flags()
	isDashed := func(word string) bool { return strings.HasPrefix(strings.TrimLeft(word, "$'"), "-") }
	if slices.ContainsFunc(operands, isDashed) {
		args = append(args, "--")
	}
	args = append(args, operands...)
	if c.loop != nil {
		return []edit{{c.program.spanOf(c.loop), c.prefix + " " + strings.Join(args, " ")}}
	}
	return c.replaceArgs(args)
}

// replaceArgs puts args where the first argument was and removes the others,
// word by word, because redirections can stand between them.
func (c Call) replaceArgs(args []string) []edit {
	edits := []edit{{c.args[0], strings.Join(args, " ")}}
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
	for depth := bounded.MaxDepth; depth > 0; depth-- {
		for p := range edits {
			if p.wordDepth != depth {
				continue
			}
			src, ok := splice(p.src, edits[p])
			if !ok || len(src) > maxRewrite/4 {
				return "", false
			}
			delete(edits, p)
			edits[p.parent] = append(edits[p.parent], edit{p.at, quote(src, p.parent.posix)})
		}
	}
	src, ok := splice(an.top.src, edits[an.top])
	delete(edits, an.top)
	if len(edits) > 0 { // text such as eval's has no place in the line to be put back in
		return "", false
	}
	return src, ok
}

// An edit puts text, which is not masked, in place of a span.
type edit struct {
	span
	text string
}

// splice makes edits in src, and unmasks the rest. It fails if two of them overlap.
func splice(src string, edits []edit) (string, bool) {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	done := 0
	for _, e := range slices.Compact(edits) {
		if e.start < done {
			return "", false
		}
		out.WriteString(Unmask(src[done:e.start]))
		out.WriteString(e.text)
		done = e.end
	}
	out.WriteString(Unmask(src[done:]))
	return out.String(), true
}
