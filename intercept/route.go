package intercept

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/aside"
)

// A repeatedCall is one in a loop, function or trap, with the variables of its shell.
type repeatedCall struct {
	call int
	vars *variables
	// postponed is as in scope.
	postponed bool
}

// route works out whether the rm guard can stand in for a call.
func (a *analyzer) route(call *Call, c command, s scope) {
	name := path.Clean(c.head.bare())
	_, aliased := a.aliases["rm"]
	shadowed := aliased || a.isFunction("rm")
	switch {
	case call.Bypass != "":
	case c.head.text == "rm" && shadowed && c.head.word == c.node.Args[0]:
		call.Bypass = "a function named rm"
	case c.head.text == "rm":
		call.OnPath, aside.Of(call).GuardListed = !s.offPath, !s.offPath
		s.vars.confirmRoute(call)
	case name != "/bin/rm" && name != "/usr/bin/rm":
		call.Bypass = c.head.bare()
	}
}

// confirmRoutes takes into account what has been done to PATH since some calls were
// read, because they may yet run.
func (a *analyzer) confirmRoutes(calls []repeatedCall) {
	for _, r := range calls {
		r.vars.confirmRoute(&a.calls[r.call])
	}
}

// confirmRoute takes back what a call claims of PATH, unless it still holds.
func (v *variables) confirmRoute(call *Call) {
	notes := aside.Of(call)
	for ; v != nil; v = v.parent {
		call.OnPath = call.OnPath && v.unseen == 0 && v.pathChanges == 0
		notes.GuardListed = notes.GuardListed && v.unseen == 0 && v.pathChanges == v.pathExtensions
	}
}

// extension returns the folders that an assignment to PATH puts before the old ones.
// ok is false unless it keeps all of those, and the folders are certain.
func (a *analyzer) extension(assign *syntax.Assign, s scope, f flow) (ahead []string, ok bool) {
	if assign.Value == nil || assign.Index != nil {
		return nil, false
	}
	before, after, found := aroundPath(assign.Value.Parts)
	if assign.Append {
		before, after, found = nil, assign.Value.Parts, true
	}
	head := arg{pieces: a.read(&syntax.Word{Parts: before}, s, f)}
	head.text = join(head.pieces)
	tail := join(a.read(&syntax.Word{Parts: after}, s, f))
	apart := (head.text == "" || strings.HasSuffix(head.text, ":")) && (tail == "" || tail[0] == ':')
	if !found || !apart || !head.knowable() {
		return nil, false
	}
	ahead = strings.Split(head.text, ":")
	for i, dir := range ahead {
		if strings.HasPrefix(dir, "~/") && !s.vars.changed("HOME") {
			ahead[i] = a.shell.Getenv("HOME") + dir[1:]
		} else if strings.HasPrefix(dir, "~") {
			return nil, false
		}
	}
	return ahead[:len(ahead)-1], true
}

// aroundPath splits the parts of a word at its first $PATH.
func aroundPath(parts []syntax.WordPart) (before, after []syntax.WordPart, found bool) {
	var flat []syntax.WordPart
	for _, part := range parts {
		if quoted, ok := part.(*syntax.DblQuoted); ok {
			for _, inner := range quoted.Parts {
				flat = append(flat, &syntax.DblQuoted{Parts: []syntax.WordPart{inner}})
			}
		} else {
			flat = append(flat, part)
		}
	}
	at := slices.IndexFunc(flat, func(part syntax.WordPart) bool {
		inner, _ := onlyPart(&syntax.Word{Parts: []syntax.WordPart{part}})
		param, ok := inner.(*syntax.ParamExp)
		return ok && isPlainParam(param) && param.Param.Value == "PATH" && param.Index == nil && param.Exp == nil
	})
	if at < 0 {
		return nil, nil, false
	}
	return flat[:at], flat[at+1:], true
}

// hash follows hash -p, after which PATH no longer says what a name runs.
func (a *analyzer) hash(c command, s scope, f flow) outcome {
	if len(c.args) > 0 && strings.HasPrefix(c.args[0].text, "-") && strings.Contains(c.args[0].text, "p") {
		s.vars.pathChanges++
	}
	return either(f)
}
