package envelope

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/intercept"
	"safesh/internal/bounded"
	"safesh/internal/text"
)

// echoPrefix starts a line that shows a call without running it. The argument
// of true only tells the line from any that a model might write.
const echoPrefix = "true safesh || "

// Echo prepares rewritten, the gate's rewrite of src, for a hook to hand back.
//
// Agents match their users' permission rules against the hook's text, not the
// model's, so a rewrite alone would slip past a rule that forbids `rm -rf`.
// Each command that the rewrite changed is therefore repeated in front, on a
// line where it cannot run.
func Echo(src, rewritten string) (string, bool) {
	src = intercept.Mask(src)
	rewritten = intercept.Mask(rewritten)
	before, err := bounded.Parse(src)
	if err != nil {
		return "", false
	}
	after, err := bounded.Parse(rewritten)
	if err != nil {
		return "", false
	}
	unchanged := map[string]bool{}
	var body strings.Builder
	done := 0
	for _, call := range outermostCalls(after) {
		unchanged[callText(call, rewritten)] = true
		// Codex matches no rule against a line in which a command's name is quoted.
		start := int(call.Args[0].Pos().Offset())
		if name, _ := intercept.Literal(call.Args[0]); start >= done && path.IsAbs(name) && rewritten[start] == '\'' {
			if text.Show(name) != name || strings.Contains(name, "=") {
				name = "command " + text.Quote(name)
			}
			body.WriteString(rewritten[done:start] + name)
			done = int(call.Args[0].End().Offset())
		}
	}
	var echoes strings.Builder
	for _, call := range outermostCalls(before) {
		if shown := callText(call, src); !unchanged[shown] {
			if echo, rest := cutEcho(echoPrefix + shown + "\n"); echo == "" || rest != "" {
				return "", false
			}
			echoes.WriteString(echoPrefix + shown + "\n")
		}
	}
	return intercept.Unmask(echoes.String() + body.String() + rewritten[done:]), true
}

// StripEchoes takes off the lines that Echo put in front of src.
func StripEchoes(src string) string {
	if !strings.HasPrefix(src, echoPrefix) {
		return src
	}
	echo, rest := cutEcho(intercept.Mask(src))
	for echo != "" {
		echo, rest = cutEcho(rest)
	}
	return intercept.Unmask(rest)
}

// cutEcho splits off a first line that is an echo and nothing more. Quotes may
// carry it over a few newlines.
func cutEcho(src string) (echo, rest string) {
	const mostLines = 20 // each costs a parse
	for end, lines := 0, 0; strings.HasPrefix(src, echoPrefix) && lines < mostLines; lines++ {
		next := strings.IndexByte(src[end:], '\n')
		if next < 0 {
			break
		}
		end += next + 1
		file, err := bounded.Parse(src[:end])
		if err != nil || strings.HasSuffix(src[:end], "\\\n") {
			continue
		}
		if or, ok := file.Stmts[0].Cmd.(*syntax.BinaryCmd); ok && len(file.Stmts) == 1 && or.Op == syntax.OrStmt {
			_, left := or.X.Cmd.(*syntax.CallExpr)
			if call, right := or.Y.Cmd.(*syntax.CallExpr); left && right && int(call.End().Offset()) == end-1 {
				return src[:end], src[end:]
			}
		}
		break
	}
	return "", src
}

// outermostCalls lists the simple commands that are not inside another's words.
func outermostCalls(file *syntax.File) (calls []*syntax.CallExpr) {
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if ok && len(call.Args) > 0 {
			calls = append(calls, call)
			return false
		}
		return true
	})
	return calls
}

// callText returns a command's assignments and words, without its redirections.
func callText(call *syntax.CallExpr, src string) string {
	var words []string
	for _, assign := range call.Assigns {
		words = append(words, src[assign.Pos().Offset():assign.End().Offset()])
	}
	for _, arg := range call.Args {
		words = append(words, src[arg.Pos().Offset():arg.End().Offset()])
	}
	return strings.Join(words, " ")
}
