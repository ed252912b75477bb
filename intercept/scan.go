package intercept

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// scan is the rule for text that the parser cannot account for: it passes,
// unless its tokens show rm with its flags, or a rule's command, in one segment.
func (a *analyzer) scan(text string, obstacle Obstacle) {
	a.Trace.Partial = a.Trace.Partial || obstacle.Cause == Unparsed
	if !a.spend(len(text)) {
		return
	}
	text = Unmask(text)
	readings := []string{text}
	if strings.Contains(text, `\`) {
		joined := strings.ReplaceAll(text, "\\\n", "")
		readings = append(readings, joined, decodeEscapes(joined, false))
	}
	if strings.ContainsAny(text, `'"`) {
		readings = append(readings, blankQuotedSeparators(text))
	}
	unquote := strings.NewReplacer("$'", "", `$"`, "", "'", "", `"`, "", `\`, "", unknown, "", ">&", ">", "<&", "<", "&>", ">", ">|", ">")
	named := mentionsRm(text)
	for _, reading := range readings {
		found := false
		for segment := range strings.FieldsFuncSeq(unquote.Replace(reading), func(r rune) bool { return strings.ContainsRune(";&|\n", r) }) {
			if rest, ok := strings.CutPrefix(strings.TrimSpace(segment), "$"); ok && named {
				segment = "rm $" + rest // R=rm; $R -rf
			}
			found = a.scanSegment(segment, obstacle) || found
		}
		if found {
			return
		}
	}
}

// blankQuotedSeparators keeps a name such as "a;b" from ending a segment.
func blankQuotedSeparators(text string) string {
	out := []byte(text)
	var quote byte
	apostrophe := false // the quote opened inside a word, so it may be none
	for i := 0; i < len(out); i++ {
		switch c := out[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(out):
			i++
			if strings.IndexByte(";&|", out[i]) >= 0 {
				out[i] = '_'
			}
		case c == quote, c == '\n' && apostrophe:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
			apostrophe = i > 0 && isNameByte(out[i-1])
		case quote != 0 && strings.IndexByte(";&|\n", c) >= 0:
			out[i] = '_'
		}
	}
	return string(out)
}

// scanSegment reports whether it found a recursive, forced rm.
func (a *analyzer) scanSegment(segment string, obstacle Obstacle) (found bool) {
	tokens := strings.FieldsFunc(segment, func(r rune) bool { return strings.ContainsRune(" \t(){},`<>", r) })
	var tried []string
	for i, token := range tokens {
		name := path.Base(token[strings.LastIndexByte(token, '=')+1:])
		if (!isRm(name) && !a.hasRule(name)) || slices.Contains(tried, name) {
			continue
		}
		tried = append(tried, name)
		args := make([]arg, len(tokens)-i-1)
		var rm Rm
		for j, text := range tokens[i+1:] {
			args[j] = argOf(piece{text: text})
			if isRm(name) && couldBeRmFlag(text) {
				flag := ParseRm([]string{text}, false)
				rm.Recursive = rm.Recursive || flag.Recursive
				rm.Force = rm.Force || flag.Force
			}
		}
		a.matchRules(name, args, strings.TrimSpace(segment))
		if rm.Recursive {
			found = found || rm.Force
			a.Calls = append(a.Calls, Call{Text: strings.TrimSpace(segment), Rm: rm, HiddenOperands: true, Obstacle: obstacle})
		}
	}
	return found
}

// couldBeRmFlag tells -rf and -rfg from another program's word, such as -fprint.
func couldBeRmFlag(token string) bool {
	foreign := 0
	for _, letter := range token[1:] {
		if !strings.ContainsRune("rRfiIdv", letter) {
			foreign++
		}
	}
	return strings.HasPrefix(token, "--") || (token[0] == '-' && foreign <= 1)
}

// scanFrom scans a program from offset to its end, because from there on bash
// reads it in another way than the parser did.
func (a *analyzer) scanFrom(p *program, offset int) {
	if from, done := a.scannedFrom[p]; !done || offset < from {
		a.scannedFrom[p] = offset
		a.scan(p.src[offset:], Obstacle{Cause: Unparsed})
	}
}

// hidesCommand reports whether text that the parser took for plain has a
// substitution in it.
func hidesCommand(text string) bool {
	openers := []string{"$(", "<(", ">(", "`"}
	return slices.ContainsFunc(openers, func(opener string) bool { return strings.Contains(text, opener) })
}

// hereDocument returns the body of a here-document as bash delimits it, and
// whether the parser ended it on the same line.
func (p *program) hereDocument(redirect *syntax.Redirect) (body span, agreed bool) {
	delimiter, plain := Literal(redirect.Word)
	word := p.spanOf(redirect.Word)
	if !plain {
		delimiter = p.src[word.start:word.end]
	}
	quoted := strings.ContainsAny(strings.ReplaceAll(p.src[word.start:word.end], "\\\n", ""), `'"\`)
	parsed := p.spanOf(redirect.Hdoc)
	start := strings.LastIndexByte(p.src[:parsed.start], '\n') + 1
	offset, lineStart := start, start
	var joined strings.Builder
	for line := range strings.Lines(p.src[start:]) {
		offset += len(line)
		line = strings.TrimSuffix(line, "\n")
		if !quoted && continues(line) {
			joined.WriteString(line[:len(line)-1])
			continue
		}
		if joined.Len() > 0 {
			line = joined.String() + line
			joined.Reset()
		}
		if redirect.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		if Unmask(line) == delimiter {
			return span{start, lineStart}, parsed.end >= lineStart && parsed.end <= offset
		}
		lineStart = offset
	}
	return span{start, len(p.src)}, false
}

// backquoted returns the program between backquotes as bash reads it: up to the
// first backquote that is not escaped, with one layer of escapes taken off.
func (p *program) backquoted(subst *syntax.CmdSubst, inQuotes bool) (text string, agreed bool) {
	var out []byte
	whole := p.spanOf(subst)
	for i := whole.start + 1; i < len(p.src); i++ {
		switch c := p.src[i]; {
		case c == '`':
			return Unmask(string(out)), i+1 == whole.end && p.src[whole.start] == '`'
		case c == '\\' && i+1 < len(p.src):
			i++
			escaped := strings.IndexByte("`\\$", p.src[i]) >= 0 || (inQuotes && p.src[i] == '"')
			if !escaped {
				out = append(out, c)
			}
		}
		out = append(out, p.src[i])
	}
	return Unmask(string(out)), false
}
