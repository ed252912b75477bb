package envelope

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/intercept"
	"safesh/internal/bounded"
	"safesh/internal/env/state"
)

// A shape is one kind of wrapper, whichever agent sends it.
type shape struct {
	// hint looks for the words of the shape, and match for their places.
	hint  func(src string) bool
	match func(file *syntax.File, src string) (Envelope, bool)
	// needsPrefix is set if it counts only when its program is the user's prefix.
	needsPrefix bool
	// takesArgument is set if the command is the shell's first argument.
	takesArgument bool
}

// shapes are tried in order.
var shapes = [...]shape{
	{hint: hintEvaluated, match: matchEvaluated},                    // Claude Code
	{hint: hintForwarded, match: matchForwarded},                    // Codex, and Claude Code's sandbox
	{hint: hintEvaluated, match: matchPrefixed, needsPrefix: true},  // Claude Code with a shell prefix
	{hint: hintArgument, match: matchArgument, takesArgument: true}, // Cursor
	{hint: hintTrapped, match: matchTrapped},                        // Gemini CLI
}

func hintTrapped(src string) bool {
	return strings.HasPrefix(src, "shopt ") && strings.Contains(src, " EXIT")
}

// matchTrapped matches Gemini CLI's shape:
//
//	shopt ...; NAME=FILE; ( trap ... EXIT; COMMAND ); NAME=$?; exit ...
func matchTrapped(file *syntax.File, src string) (Envelope, bool) {
	var body *syntax.Subshell
	for _, stmt := range file.Stmts {
		if sub, ok := stmt.Cmd.(*syntax.Subshell); ok && body == nil && isPlain(stmt) {
			body = sub
		} else if !isTrappedSetup(stmt) {
			return Envelope{}, false
		}
	}
	if body == nil || len(body.Stmts) < 2 {
		return Envelope{}, false
	}
	trap := body.Stmts[0]
	words := callWords(trap)
	trapsExit := len(words) == 3 && words[0] == "trap" && words[2] == "EXIT"
	if !trapsExit || len(trap.Redirs) > 0 {
		return Envelope{}, false
	}
	start, end := endOf(trap), int(body.Rparen.Offset())
	if start > end || end >= len(src) || src[end] != ')' {
		return Envelope{}, false
	}
	command := strings.TrimLeft(src[start:end], " \t\n")
	start = end - len(command)
	command = strings.TrimSuffix(command, "\n")
	return Envelope{Command: intercept.Unmask(command), start: start, end: start + len(command)}, true
}

// isTrappedSetup reports whether a statement is an assignment, shopt or exit.
func isTrappedSetup(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return ok
	}
	return call.Args[0].Lit() == "shopt" || call.Args[0].Lit() == "exit"
}

func hintEvaluated(src string) bool {
	return strings.Contains(src, "pwd -P") && strings.Contains(src, "eval ")
}

// matchEvaluated matches Claude Code's shape:
//
//	SETUP && eval 'COMMAND' && pwd -P >| FILE
func matchEvaluated(file *syntax.File, src string) (Envelope, bool) {
	last := file.Stmts[len(file.Stmts)-1]
	chain, ok := last.Cmd.(*syntax.BinaryCmd)
	isChain := ok && chain.Op == syntax.AndStmt && isPlain(last)
	if !isChain || len(chain.Y.Redirs) != 1 || !slices.Equal(callWords(chain.Y), []string{"pwd", "-P"}) {
		return Envelope{}, false
	}
	eval := chain.X
	if rest, ok := eval.Cmd.(*syntax.BinaryCmd); ok && rest.Op == syntax.AndStmt {
		eval = rest.Y
	}
	words := callWords(eval)
	if len(words) < 2 || words[0] != "eval" || len(eval.Cmd.(*syntax.CallExpr).Assigns) > 0 {
		return Envelope{}, false
	}
	return quotedEnvelope(eval, words[1:])
}

func hintForwarded(src string) bool { return strings.Contains(src, "c '") && mentionsShell(src) }

func mentionsShell(text string) bool {
	return slices.ContainsFunc([]string{"bash", "zsh", "safesh"}, func(name string) bool { return strings.Contains(text, name) })
}

// matchForwarded matches Codex's shape, and the layers of Claude Code's sandbox:
//
//	SETUP; exec SHELL -c 'COMMAND'
//	SETUP; LAUNCHER ... SHELL -c 'COMMAND'
//	SHELL -c 'COMMAND'
func matchForwarded(file *syntax.File, src string) (Envelope, bool) {
	last := file.Stmts[len(file.Stmts)-1]
	words := callWords(last)
	shell := len(words) - 2
	for shell >= 0 && slices.Contains([]string{"-c", "-l", "-lc"}, words[shell]) {
		shell--
	}
	takesLine := func(option string) bool { return option != "-l" }
	if shell < 0 || !slices.ContainsFunc(words[shell+1:len(words)-1], takesLine) {
		return Envelope{}, false
	}
	if !mentionsShell(path.Base(words[shell])) && !state.IsSafesh(words[shell]) { // python3 takes -c too
		return Envelope{}, false
	}
	execs := shell == 1 && words[0] == "exec"
	isAlone := shell == 0 && len(file.Stmts) == 1
	isLaunched := shell > 0 && isLauncher(words[:shell])
	if !execs && !isAlone && !isLaunched {
		return Envelope{}, false
	}
	e, ok := quotedEnvelope(last, words[len(words)-1:])
	e.Shell = words[shell]
	e.launched = !execs || len(file.Stmts) == 1
	return e, ok && e.Shell != ""
}

// isLauncher reports whether words start a sandbox on this machine and keep the
// directory and the environment.
func isLauncher(words []string) bool {
	leadsIn := func(word string) bool { return word == "exec" || word == "env" || strings.Contains(word, "=") }
	for len(words) > 1 && leadsIn(words[0]) {
		words = words[1:]
	}
	name := words[0]
	isSeccompHelper := path.Dir(name) == "/proc/self/fd" || path.Base(name) == "apply-seccomp"
	return path.Base(name) == "sandbox-exec" || (isSeccompHelper && len(words) == 1)
}

// matchPrefixed matches a program that is given a whole envelope to run. Whether
// it does run it, and here, is for the caller to know:
//
//	SETUP; PROGRAM ... 'SETUP && eval ... && pwd -P >| FILE'
func matchPrefixed(file *syntax.File, _ string) (Envelope, bool) {
	last := file.Stmts[len(file.Stmts)-1]
	words := callWords(last)
	if len(words) < 2 {
		return Envelope{}, false
	}
	e, ok := quotedEnvelope(last, words[len(words)-1:])
	e.Shell = words[0]
	e.launched = true
	if !ok || e.Shell == "" {
		return Envelope{}, false
	}
	inner, err := bounded.Parse(intercept.Mask(e.Command))
	if err != nil || len(inner.Stmts) == 0 {
		return Envelope{}, false
	}
	_, ok = matchEvaluated(inner, "")
	return e, ok
}

const (
	firstArgument = `"$1"`
	evalArgument  = "eval " + firstArgument
)

func hintArgument(src string) bool { return strings.Count(src, evalArgument) == 1 }

// matchArgument matches Cursor's shape:
//
//	SETUP && { SETUP; builtin eval "$1"; }; ...
//
// The eval must run at most once, in this very shell.
func matchArgument(file *syntax.File, src string) (Envelope, bool) {
	pending := slices.Clone(file.Stmts)
	for i := 0; i < len(pending); i++ {
		stmt := pending[i]
		if !isPlain(stmt) {
			continue
		}
		switch cmd := stmt.Cmd.(type) {
		case *syntax.Block:
			pending = append(pending, cmd.Stmts...)
		case *syntax.BinaryCmd:
			if cmd.Op == syntax.AndStmt {
				pending = append(pending, cmd.X, cmd.Y)
			}
		case *syntax.CallExpr:
			call := strings.TrimPrefix(callText(cmd, src), `\`)
			if strings.TrimPrefix(call, "builtin ") == evalArgument {
				return quotedEnvelope(stmt, []string{firstArgument})
			}
		}
	}
	return Envelope{}, false
}

// quotedEnvelope is the envelope whose command is the last words of a call, joined as eval joins them.
func quotedEnvelope(stmt *syntax.Stmt, last []string) (Envelope, bool) {
	args := stmt.Cmd.(*syntax.CallExpr).Args
	start, end := startOf(args[len(args)-len(last)]), endOf(args[len(args)-1])
	if slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool { return r.Hdoc != nil || startOf(r) < end }) {
		return Envelope{}, false
	}
	return Envelope{Command: strings.Join(last, " "), start: start, end: end, quoted: true, statement: startOf(stmt)}, true
}
