package intercept

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A pathChange is the worst that a shell may have done to its PATH.
type pathChange uint8

const (
	pathKept     pathChange = iota
	pathAppended            // the guard is still in front
	pathExtended            // it builds on the old value
	pathReplaced
)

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
		call.confirmRoute()
	case name != "/bin/rm" && name != "/usr/bin/rm":
		call.Bypass = c.head.knownText()
	}
}

// confirmRoute takes back what a call claims of PATH, unless it still holds. That is
// asked again of a call that may run after what follows it.
func (c *Call) confirmRoute() {
	for v := c.vars; v != nil; v = v.parent {
		c.OnPath = c.OnPath && v.unknownCode == 0 && v.path <= pathAppended
		c.Sourced = c.Sourced || v.sourced
		c.Reroutable = c.Reroutable && v.path <= pathExtended
	}
}

// pathChangeBy returns what a node that sets PATH does to it.
func pathChangeBy(node syntax.Node) pathChange {
	assign, ok := node.(*syntax.Assign)
	switch {
	case ok && assign.Append:
		return pathAppended
	case !ok || assign.Value == nil || len(assign.Value.Parts) == 0:
		return pathReplaced
	}
	first := assign.Value.Parts[0]
	if quoted, ok := first.(*syntax.DblQuoted); ok && len(quoted.Parts) > 0 {
		first = quoted.Parts[0]
	}
	switch {
	case expandsPath(first):
		return pathAppended
	case slices.ContainsFunc(slices.Collect(syntax.Preorder(assign.Value)), expandsPath):
		return pathExtended
	}
	return pathReplaced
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
	case v.path != pathKept, v.unknownCode > 0, v.sourced: // PATH may have changed
		return false
	}
	return !slices.ContainsFunc(c.args, func(g arg) bool { return g.text == "-c" })
}

// hash follows hash -p, after which PATH no longer says what a name runs.
func (a *analyzer) hash(c command, s scope, f flow) outcome {
	if len(c.args) > 0 && strings.HasPrefix(c.args[0].text, "-") && strings.Contains(c.args[0].text, "p") {
		s.vars.path = pathReplaced
	}
	return either(f)
}
