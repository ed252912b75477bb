package intercept

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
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
	name := path.Clean(c.head.knownText())
	_, aliased := a.aliases["rm"]
	shadowed := aliased || a.isFunction("rm")
	switch {
	case call.Bypass != "":
	case c.head.text == "rm" && shadowed && c.head.word == c.node.Args[0]:
		call.Bypass = "a function named rm"
	case c.head.text == "rm":
		call.OnPath = !s.offPath && !s.afterStartup
		call.Reroutable = !s.offPath
		s.vars.confirmRoute(call)
	case name != "/bin/rm" && name != "/usr/bin/rm":
		call.Bypass = c.head.knownText()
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
	for ; v != nil; v = v.parent {
		call.OnPath = call.OnPath && v.unknownCode == 0 && v.pathChanges == v.pathAppends
		call.Sourced = call.Sourced || v.sourced
		call.Reroutable = call.Reroutable && v.pathChanges == v.pathExtensions
	}
}

// extendsPath reports whether an assignment to PATH builds on the old value.
func extendsPath(assign *syntax.Assign) bool {
	extends := assign.Append
	if assign.Value != nil {
		syntax.Walk(assign.Value, func(node syntax.Node) bool {
			extends = extends || expandsPath(node)
			return !extends
		})
	}
	return extends
}

// appendsToPath reports whether such an assignment starts with the old value.
func appendsToPath(assign *syntax.Assign) bool {
	if assign.Append || assign.Value == nil || len(assign.Value.Parts) == 0 {
		return assign.Append
	}
	first := assign.Value.Parts[0]
	if quoted, ok := first.(*syntax.DblQuoted); ok && len(quoted.Parts) > 0 {
		first = quoted.Parts[0]
	}
	return expandsPath(first)
}

// expandsPath reports whether a node is $PATH.
func expandsPath(node syntax.Node) bool {
	param, ok := node.(*syntax.ParamExp)
	return ok && isPlainParam(param) && param.Param.Value == "PATH"
}

// isDirect reports whether the line's own shell looks a command up, on the PATH that
// it began with, and whether that command is all that runs: git -c can name a program.
func (a *analyzer) isDirect(c command, s scope) bool {
	switch v := s.vars; {
	case c.head.word != c.node.Args[0], len(c.node.Assigns) > 0: // behind a wrapper or an assignment
		return false
	case !c.head.plain(), c.head.text != c.name, a.isFunction(c.name): // not looked up by its name
		return false
	case v.parent != nil, s.repeats: // in another shell, or at another time
		return false
	case v.pathChanges > 0, v.unknownCode > 0, v.sourced: // PATH may have changed
		return false
	}
	return !slices.ContainsFunc(c.args, func(g arg) bool { return g.text == "-c" })
}

// hash follows hash -p, after which PATH no longer says what a name runs.
func (a *analyzer) hash(c command, s scope, f flow) outcome {
	if len(c.args) > 0 && strings.HasPrefix(c.args[0].text, "-") && strings.Contains(c.args[0].text, "p") {
		s.vars.pathChanges++
	}
	return either(f)
}
