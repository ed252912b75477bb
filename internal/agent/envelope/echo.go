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

// GrantFlag is in each call that the gate has rewritten.
const GrantFlag = "--safesh-grant="

// Echo prepares rewritten, the gate's rewrite of src, for a hook to hand back.
//
// Agents match their users' permission rules against the hook's text, not the
// model's, so a rewrite alone would slip past a rule that forbids `rm -rf`.
// Each command that the rewrite changed is therefore repeated in front, on a
// line where it cannot run.
func Echo(src, rewritten string) (string, bool) {
	src = intercept.Mask(src)
	rewritten = intercept.Mask(rewritten)
	before, wasValid := outermostCalls(src)
	after, isValid := outermostCalls(rewritten)
	if !wasValid || !isValid {
		return "", false
	}
	unchanged := map[string]bool{}
	var body strings.Builder
	done := 0
	for _, call := range after {
		unchanged[callText(call, rewritten)] = true
		// Codex matches no rule against a line in which a command's name is quoted.
		start := startOf(call.Args[0])
		name, _ := intercept.Literal(call.Args[0])
		if start >= done && path.IsAbs(name) && rewritten[start] == '\'' {
			if text.Show(name) != name || strings.Contains(name, "=") {
				name = "command " + text.Quote(name)
			}
			body.WriteString(rewritten[done:start] + name)
			done = endOf(call.Args[0])
		}
	}
	var echoes strings.Builder
	for _, call := range before {
		if shown := callText(call, src); !unchanged[shown] {
			if echoed, _ := cutEcho(echoPrefix + shown + "\n"); echoed != shown {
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
	_, rest := cutEchoes(intercept.Mask(src))
	return intercept.Unmask(rest)
}

// isRewritten reports whether a call may be what the gate has made of another. One that cannot go
// through the guard, as under sudo, has no grant: it stays the same up to rm's arguments.
func isRewritten(call, written string) bool {
	lead, _, hasRm := strings.Cut(written, "rm ")
	startsAlike := hasRm && strings.HasPrefix(call, lead+"rm ")
	return strings.Contains(call, GrantFlag) || (startsAlike && strings.Contains(call, " --"))
}

// asWritten takes back a hook's rewrite, by putting each echoed call in its place again.
// If they do not pair up, it only takes off the echoes.
func asWritten(src string) string {
	echoed, rewritten := cutEchoes(intercept.Mask(src))
	if len(echoed) == 0 {
		return src
	}
	calls, _ := outermostCalls(rewritten)
	var written strings.Builder
	done, granted := 0, 0
	for _, call := range calls {
		start, end := startOf(call), endOf(call)
		inOrder := done <= start && start < end && end <= len(rewritten)
		if !inOrder || !isRewritten(rewritten[start:end], echoed[min(granted, len(echoed)-1)]) {
			continue
		}
		if granted < len(echoed) {
			written.WriteString(rewritten[done:start] + echoed[granted])
		}
		done = end
		granted++
	}
	if granted != len(echoed) {
		return intercept.Unmask(rewritten)
	}
	return intercept.Unmask(written.String() + rewritten[done:])
}

// cutEchoes returns the calls that the first lines of masked text echo, and what follows them.
func cutEchoes(src string) (calls []string, rest string) {
	call, rest := cutEcho(src)
	for ; call != ""; call, rest = cutEcho(rest) {
		calls = append(calls, call)
	}
	return calls, rest
}

// cutEcho is cutEchoes for a first line that is an echo and nothing more. Quotes may
// carry it over a few newlines.
func cutEcho(src string) (echoed, rest string) {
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
			if call, right := or.Y.Cmd.(*syntax.CallExpr); left && right && endOf(call) == end-1 {
				return src[len(echoPrefix) : end-1], src[end:]
			}
		}
		break
	}
	return "", src
}

// callText returns a command's assignments and words, without its redirections.
func callText(call *syntax.CallExpr, src string) string {
	var words []string
	for _, assign := range call.Assigns {
		words = append(words, src[startOf(assign):endOf(assign)])
	}
	for _, arg := range call.Args {
		words = append(words, src[startOf(arg):endOf(arg)])
	}
	return strings.Join(words, " ")
}

// GrantedRequest returns the ID of the request for which a hook has rewritten a text, or "".
// A grant's file is named after it.
func GrantedRequest(text string) string {
	_, ref, _ := strings.Cut(text, GrantFlag)
	ref, _, isGranted := strings.Cut(ref, ".grant")
	if !isGranted {
		return ""
	}
	id, _, _ := strings.Cut(path.Base(ref), "-")
	return id
}
