package intercept

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/text"
)

// An Envelope is the text that a coding agent puts around the model's command.
// It often differs from call to call, so it is told by its structure alone.
type Envelope struct {
	// Command is what the model wrote.
	Command string
	// Shell is the program that gets Command with -c, as it is written. It is ""
	// if Command runs in the shell that reads the envelope.
	Shell string
	// Launched is set if more than an exec stands between the set-up and Shell.
	Launched bool
	// Setup lists, in order, what may change the meaning of a wildcard.
	Setup []SetupStep

	src        string // masked
	start, end int    // of Command, with its quotes
	quoted     bool
	statement  int // where the statement that runs a quoted Command starts
}

// A SetupStep reads the file Source, or else turns Option on or off.
type SetupStep struct {
	Source string
	Option string
	On     bool
}

// envelopeShapes are tried in order. A text without a shape's hint is not parsed.
var envelopeShapes = [...]struct {
	hint  func(src string) bool
	match func(file *syntax.File, src string) (Envelope, bool)
}{
	{hintTrapped, matchTrapped},
	{hintEvaluated, matchEvaluated},
	{hintForwarded, matchForwarded},
}

// Peel finds the envelope that src is. It finds none if the set-up visibly
// changes what an operand would name, as cd does. What the envelope's own text
// deletes is for the caller to check, in Wrap("", ":").
func Peel(src string) (Envelope, bool) {
	var file *syntax.File
	for _, shape := range envelopeShapes {
		if !shape.hint(src) {
			continue
		}
		if file == nil {
			var err error
			src = mask(src)
			if file, err = parse(src); err != nil || len(file.Stmts) == 0 {
				break
			}
		}
		if e, ok := shape.match(file, src); ok {
			e.src = src
			return e, e.readSetup(file)
		}
	}
	return Envelope{}, false
}

// Wrap returns the envelope with command in place of the model's. If prelude is
// not empty, and the envelope has set-up that could call for one, it runs after
// that set-up, and command runs only if it succeeds.
func (e Envelope) Wrap(prelude, command string) string {
	if !e.quoted {
		return unmask(e.src[:e.start]) + command + unmask(e.src[e.end:])
	}
	word := unmask(e.src[e.start:e.end])
	if command != e.Command {
		word = text.Quote(command)
	}
	if prelude != "" {
		prelude += " && "
	}
	return unmask(e.src[:e.statement]) + prelude + unmask(e.src[e.statement:e.start]) + word + unmask(e.src[e.end:])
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
		} else if call, ok := stmt.Cmd.(*syntax.CallExpr); !ok ||
			len(call.Args) > 0 && call.Args[0].Lit() != "shopt" && call.Args[0].Lit() != "exit" {
			return Envelope{}, false
		}
	}
	if body == nil || len(body.Stmts) < 2 {
		return Envelope{}, false
	}
	trap := body.Stmts[0]
	if words := callWords(trap); len(words) != 3 || words[0].value != "trap" || words[2].value != "EXIT" || len(trap.Redirs) > 0 {
		return Envelope{}, false
	}
	start, end := int(trap.End().Offset()), int(body.Rparen.Offset())
	if start > end || end >= len(src) || src[end] != ')' {
		return Envelope{}, false
	}
	command := strings.TrimLeft(src[start:end], " \t\n")
	start = end - len(command)
	command = strings.TrimSuffix(command, "\n")
	return Envelope{Command: unmask(command), start: start, end: start + len(command)}, true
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
	if !ok || chain.Op != syntax.AndStmt || !isPlain(last) || len(chain.Y.Redirs) != 1 {
		return Envelope{}, false
	}
	if words := callWords(chain.Y); len(words) != 2 || words[0].value != "pwd" || words[1].value != "-P" {
		return Envelope{}, false
	}
	eval := chain.X
	if rest, ok := eval.Cmd.(*syntax.BinaryCmd); ok && rest.Op == syntax.AndStmt {
		eval = rest.Y
	}
	words := callWords(eval)
	if len(words) < 2 || words[0].value != "eval" || len(eval.Cmd.(*syntax.CallExpr).Assigns) > 0 {
		return Envelope{}, false
	}
	return quotedEnvelope(eval, words[1:])
}

func hintForwarded(src string) bool {
	return strings.Contains(src, "c '") && (strings.Contains(src, "bash") || strings.Contains(src, "safesh"))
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
	for shell >= 0 && slices.Contains([]string{"-c", "-l", "-lc"}, words[shell].value) {
		shell--
	}
	if shell < 0 || !slices.ContainsFunc(words[shell+1:len(words)-1], func(w envelopeWord) bool { return w.value != "-l" }) {
		return Envelope{}, false
	}
	execs := shell == 1 && words[0].value == "exec"
	if !execs && (shell == 0 && len(file.Stmts) > 1 || shell > 0 && !isLauncher(words[:shell])) {
		return Envelope{}, false
	}
	e, ok := quotedEnvelope(last, words[len(words)-1:])
	e.Shell, e.Launched = words[shell].value, !execs || len(file.Stmts) == 1
	return e, ok && e.Shell != ""
}

// isLauncher reports whether words start a sandbox on this machine and keep the
// directory and the environment.
func isLauncher(words []envelopeWord) bool {
	for len(words) > 1 && (words[0].value == "exec" || words[0].value == "env" || strings.Contains(words[0].value, "=")) {
		words = words[1:]
	}
	name := words[0].value
	return path.Base(name) == "sandbox-exec" ||
		len(words) == 1 && (path.Dir(name) == "/proc/self/fd" || path.Base(name) == "apply-seccomp")
}

// quotedEnvelope is the envelope whose command is words, joined as eval joins them.
func quotedEnvelope(stmt *syntax.Stmt, words []envelopeWord) (Envelope, bool) {
	e := Envelope{start: words[0].start, end: words[len(words)-1].end, quoted: true, statement: int(stmt.Pos().Offset())}
	for _, redirect := range stmt.Redirs {
		if redirect.Hdoc != nil || int(redirect.Pos().Offset()) < e.end {
			return Envelope{}, false
		}
	}
	values := make([]string, len(words))
	for i, word := range words {
		values[i] = word.value
	}
	e.Command = strings.Join(values, " ")
	return e, true
}

type envelopeWord struct {
	value      string
	start, end int
}

// callWords returns the words of a simple command, if all of them are literal.
func callWords(stmt *syntax.Stmt) []envelopeWord {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || !isPlain(stmt) {
		return nil
	}
	words := make([]envelopeWord, len(call.Args))
	for i, arg := range call.Args {
		value, ok := literal(arg)
		if !ok || slices.ContainsFunc(arg.Parts, mayExpand) {
			return nil
		}
		words[i] = envelopeWord{value, int(arg.Pos().Offset()), int(arg.End().Offset())}
	}
	return words
}

func mayExpand(part syntax.WordPart) bool {
	bare, ok := part.(*syntax.Lit)
	return ok && strings.ContainsAny(bare.Value, "*?[{~")
}

func isPlain(stmt *syntax.Stmt) bool {
	return !stmt.Negated && !stmt.Background && !stmt.Coprocess
}

// readSetup fills in e.Setup, and reports whether the set-up leaves the meaning
// of operands and safesh's own settings alone.
func (e *Envelope) readSetup(file *syntax.File) bool {
	steady := true
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil || !steady || int(node.Pos().Offset()) >= e.start {
			return false
		}
		switch node := node.(type) {
		case *syntax.Assign:
			steady = node.Name == nil || !steersOperands(node.Name.Value)
		case *syntax.CallExpr:
			steady = e.readSetupCall(node)
		}
		return true
	})
	return steady
}

func (e *Envelope) readSetupCall(call *syntax.CallExpr) (steady bool) {
	var words []string
	for _, arg := range call.Args {
		if int(arg.Pos().Offset()) >= e.start {
			break
		}
		word, ok := literal(arg)
		if lit, isLit := arg.Parts[0].(*syntax.Lit); !ok && isLit {
			word = lit.Value // enough to see NAME= in NAME=$value
		}
		if len(words) > 0 || word != "builtin" && word != "command" {
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		return true
	}
	switch name, args := words[0], words[1:]; name {
	case "cd", "pushd", "popd":
		return false
	case "set":
		return !slices.ContainsFunc(args, func(arg string) bool {
			return arg == "noglob" || arg == "physical" || arg == "posix" ||
				strings.IndexAny(arg, "-+") == 0 && strings.ContainsAny(arg, "fP")
		})
	case "export", "declare", "typeset", "unset", "env", "exec":
		return !slices.ContainsFunc(args, func(arg string) bool {
			name, _, _ := strings.Cut(arg, "=")
			return steersOperands(name)
		})
	case "source", ".":
		if len(args) > 0 && args[0] != "" {
			e.Setup = append(e.Setup, SetupStep{Source: args[0]})
		}
	case "shopt":
		for i := 1; i < len(args) && (args[0] == "-s" || args[0] == "-u"); i++ {
			e.Setup = append(e.Setup, SetupStep{Option: args[i], On: args[0] == "-s"})
		}
	}
	return true
}

// steersOperands reports whether a variable bears on what is deleted, or on the
// settings that an inner safesh would judge it by.
func steersOperands(name string) bool {
	switch name {
	case "HOME", "PWD", "OLDPWD", "CDPATH", "GLOBIGNORE", "POSIXLY_CORRECT", "XDG_CONFIG_HOME":
		return true
	}
	return strings.HasPrefix(name, "SAFESH_")
}
