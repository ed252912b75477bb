package approval

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/internal/fsx"
	"safesh/internal/text"
)

const (
	// adviceRounds allows for a variable in a loop in a script on a shell's input.
	adviceRounds = 4
	// maxAdvisedBytes bounds the lines that are corrected, since each round is a whole analysis.
	maxAdvisedBytes = 8 << 10
)

// A correction is how the denied calls of a line should be written.
type correction struct {
	operands map[int][]string
	// guessed is set if that is what the line probably means, not what it says.
	guessed bool
}

// correctedPlan returns the plan of a line to run in place of a denied one, or nil.
// Advice that would be denied in its turn is worse than none.
func (g *Gate) correctedPlan(p *plan) (corrected *plan, guessed bool) {
	line := p.line
	for range adviceRounds {
		if len(p.correction.operands) == 0 || len(line.Text) > maxAdvisedBytes {
			break
		}
		guessed = guessed || p.correction.guessed
		line.Text = p.analysis.Respell(p.correction.operands)
		if line.Text == "" || line.Text == p.line.Text {
			break
		}
		p = g.newPlan(line)
		p.judge(g.mode())
		if p.Verdict != Deny {
			return p, guessed
		}
	}
	return nil, false
}

// correctOperand works out how operand i should be written, as far as its text shows.
func (e *examination) correctOperand(i int) {
	word := e.call.Operands[i]
	file := e.verbatimFile(word)
	e.corrected[i] = word.Spelled
	switch {
	case word.Scratch:
		e.corrected[i] = word.Source
	case word.Unquoted && !e.settings.Strict:
		e.corrected[i] = `"` + word.Source + `"`
	case file != "":
		e.guessed = true
		e.correctable = e.correctable && word.Quoted != ""
		e.corrected[i] = strings.Replace(word.Quoted, word.Verbatim, file, 1)
		if i > 0 && e.call.Operands[i-1].Source == word.Source {
			e.corrected[i] = "" // braces give one word many times
		}
	case word.Spelled == "":
		e.correctable = false
	case word.Obstacle.Cause == intercept.Directory && e.call.LikelyDir != "":
		e.corrected[i] = text.Show(e.call.LikelyDir+"/") + word.Spelled
	case word.Obstacle.Cause == intercept.Directory:
		e.correctable = false
	}
}

// verbatimFile returns the file, if there is one, whose name is an operand's own
// text. A quoting mistake leaves folders named $OUT or {a,b}, and the attempt
// to remove one must not be corrected into removing what the text stands for.
func (e *examination) verbatimFile(word intercept.Word) string {
	written := word.Verbatim
	if written == "" {
		return ""
	}
	dir := ""
	if !filepath.IsAbs(written) {
		dir = cmp.Or(e.call.Dir, e.call.LikelyDir, e.line.Dir) + "/"
	}
	names := []string{written}
	if strings.Contains(written, "${") {
		names = append(names, strings.NewReplacer("${", "$", "}", "").Replace(written))
	}
	for _, name := range names {
		if fsx.Exists(dir + name) {
			return name
		}
	}
	return ""
}

// recordCorrection records how a refused call should be written.
func (e *examination) recordCorrection() {
	hasAdvice := e.call.Simplifiable || (e.correctable && !e.call.HiddenOperands)
	if !e.refused || !hasAdvice {
		return
	}
	if e.correction.operands == nil {
		e.correction.operands = map[int][]string{}
	}
	e.correction.operands[e.index] = slices.DeleteFunc(e.corrected, func(word string) bool { return word == "" })
	e.correction.guessed = e.correction.guessed || e.guessed || e.call.Prose
}

// addHints gives a denial what it can say besides its cause.
func (e *examination) addHints(d *Denial) {
	d.Prose = e.call.Prose
	d.Literal = !e.call.HiddenOperands
	for _, word := range e.call.Operands {
		d.Unquoted = d.Unquoted || (word.Unquoted && !e.settings.Strict)
		d.Verbatim = cmp.Or(d.Verbatim, e.verbatimFile(word))
		written := word.Obstacle.Cause == 0 || word.Obstacle.Cause == intercept.Directory || e.isScratch(word)
		d.Literal = d.Literal && written && !strings.Contains(word.Text, "{}")
	}
}
