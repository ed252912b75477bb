package envelope

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/bounded"
)

// grantFlag is in each call that the gate has rewritten.
const grantFlag = "--safesh-grant="

// asWritten takes back a hook's rewrite, by putting each echoed call in its place again.
// If they do not pair up, it only takes off the echoes.
func asWritten(text string) string {
	rewritten := StripEchoes(text)
	if len(rewritten) >= len(text) {
		return text
	}
	head := "\n" + strings.TrimSuffix(text[:len(text)-len(rewritten)], "\n")
	echoes := strings.Split(head, "\n"+echoPrefix)[1:]
	calls := grantedCalls(rewritten)
	if len(calls) != len(echoes) {
		return rewritten
	}
	var written strings.Builder
	done := 0
	for i, call := range calls {
		written.WriteString(rewritten[done:call.start] + echoes[i])
		done = call.end
	}
	return written.String() + rewritten[done:]
}

type span struct{ start, end int }

// grantedCalls finds the outermost calls that hold a grant, in the order of the text.
func grantedCalls(text string) (calls []span) {
	file, err := bounded.Parse(text)
	if err != nil {
		return nil
	}
	done := 0
	syntax.Walk(file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			return true
		}
		s := span{int(call.Pos().Offset()), int(call.End().Offset())}
		inOrder := done <= s.start && s.start < s.end && s.end <= len(text)
		if inOrder && strings.Contains(text[s.start:s.end], grantFlag) {
			calls = append(calls, s)
			done = s.end
		}
		return false
	})
	return calls
}

// GrantedRequest returns the ID of the request for which a hook has rewritten a text, or "".
// A grant's file is named after it.
func GrantedRequest(text string) string {
	_, ref, _ := strings.Cut(text, grantFlag)
	ref, _, isGranted := strings.Cut(ref, ".grant")
	if !isGranted {
		return ""
	}
	id, _, _ := strings.Cut(path.Base(ref), "-")
	return id
}
