package intercept

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/steering"
)

// builtinNamed returns how to follow a builtin that changes the shell or runs text.
func builtinNamed(name string) func(*analyzer, command, scope, flow) outcome {
	switch name {
	case "cd", "pushd":
		return (*analyzer).chdir
	case "popd":
		return (*analyzer).popd
	case "dirs":
		return func(_ *analyzer, _ command, _ scope, f flow) outcome { f.stack = nil; return either(f) }
	case "exit", "logout":
		return func(_ *analyzer, _ command, _ scope, f flow) outcome { return either(f.unreached()) }
	case "set", "shopt":
		return (*analyzer).setOptions
	case "eval":
		return (*analyzer).eval
	case "trap":
		return (*analyzer).trap
	case "source", ".":
		return (*analyzer).source
	case "hash":
		return (*analyzer).hash
	case "alias":
		return (*analyzer).alias
	case "read", "mapfile", "readarray", "getopts", "unset", "printf", "wait", "let",
		"declare", "typeset", "export", "local", "readonly":
		return (*analyzer).setVariables
	}
	return nil
}

// chdir follows cd and pushd. A folder that can be entered now is taken to be
// there when the line runs; anything else may be made by the line, or not.
func (a *analyzer) chdir(c command, s scope, f flow) outcome {
	if s.remote {
		return remoteChdir(c.args, f)
	}
	a.sawChdir = true
	a.effects.moves = true
	a.effects.place = a.traceChdir(c, s, f)
	move := Move{From: cmp.Or(f.dir, f.likely), Options: f.options, CDPath: a.shell.Getenv("CDPATH")}
	unclear := outcome{f.withUnknownDir(), f}
	unclear.ok.place = a.effects.place
	args := c.args
	for len(args) > 0 && isShellOption(args[0].text) {
		option := args[0].text
		args = args[1:]
		if option == "--" {
			break
		}
		if c.name == "pushd" || (option != "-P" && option != "-L") {
			return unclear
		}
		move.Options &^= physical
		if option == "-P" {
			move.Options |= physical
		}
	}
	target := argOf(piece{text: "~"})
	switch {
	case a.shell.Chdir == nil, f.options&unsure != 0:
		return unclear
	case len(args) > 1, len(args) == 0 && c.name == "pushd": // an error, or a swap on the stack
		return unclear
	case s.exported.has(steering.Variables(steering.Tilde | steering.Chdir)...):
		return unclear
	case s.vars.changed(steering.Variables(steering.Chdir)...), s.vars.changed("PWD"):
		return unclear
	case len(args) == 1 && args[0].text == "-":
		target = quotedArg(f.old)
	case len(args) == 1:
		target = args[0]
	}
	move.Target = a.operand(target, s, f)
	oneKnownWord := target.isCertain() && !target.braced && !target.extglob
	if !oneKnownWord || move.Target.Text == "" || move.Target.Obstacle.Cause == ShellState {
		return unclear
	}
	dir, ok := a.shell.Chdir(move)
	if !ok {
		return unclear
	}
	moved := f.movedTo(dir)
	if c.name == "pushd" {
		moved.ok.stack = &pushed{f.dir, f.stack}
	}
	if target.dynamic() || (f.dir == "" && !isAbsolute(target)) {
		moved.ok.dir = ""
		moved.ok.likely = dir
	}
	return moved
}

func (e *export) has(names ...string) bool {
	return e != nil && (slices.Contains(names, e.name) || e.previous.has(names...))
}

func (a *analyzer) popd(c command, _ scope, f flow) outcome {
	a.effects.moves = true
	f.place = f.place.or(lineStart)
	if f.stack == nil || len(c.args) > 0 {
		return either(f.withUnknownDir())
	}
	moved := f.movedTo(f.stack.dir)
	moved.ok.stack = f.stack.below
	return moved
}

// setOptions follows set and shopt.
func (a *analyzer) setOptions(c command, s scope, f flow) outcome {
	before := f.options
	if c.name == "set" {
		var rest []arg
		f.options, _, rest = shellOptions(c.args, f.options, false)
		if len(rest) > 0 {
			s.vars.set("@", c.node, texts(rest)...)
		}
	} else {
		mode := ""
		for _, arg := range c.args {
			if strings.HasPrefix(arg.text, "-") {
				mode += arg.text
			} else if strings.ContainsAny(mode, "su") {
				f.options = f.options.turn(arg, strings.Contains(mode, "s"))
			}
		}
	}
	a.effects.switches = a.effects.switches || f.options != before
	return either(f)
}

func (o Options) turn(name arg, on bool) Options {
	switch {
	case name.dynamic():
		return o | unsure
	case on:
		return o | optionsOf(name.text)
	}
	return o &^ optionsOf(name.text)
}

func (a *analyzer) eval(c command, s scope, f flow) outcome {
	if len(c.args) > 0 && c.args[0].text == "--" {
		c.args = c.args[1:]
	}
	at := s.site
	s = s.withObstacle(Deferred, "eval").simplifiedBy(func() []edit { return at.withoutEval(c) })
	result := a.joinedProgram(c.args, s, f)
	if slices.ContainsFunc(c.args, func(g arg) bool { return !g.isCertain() }) {
		return either(a.afterUnknownCode(s, result.merged()))
	}
	return result
}

// joinedProgram follows arguments that are joined and read as shell text.
func (a *analyzer) joinedProgram(args []arg, s scope, f flow) outcome {
	if len(args) == 0 {
		return either(f)
	}
	words := texts(args)
	for i, arg := range args {
		if strings.Contains(arg.text, unknown) {
			for _, subst := range outermost[*syntax.CmdSubst](arg.word) { // eval "$(sed 's/^/rm -rf /' list)"
				a.scanOutput(s.program.text(subst), s)
			}
		}
		if s.remote {
			words[i] = arg.forRemote()
		}
	}
	at := span{s.program.spanOf(args[0].word).start, s.program.spanOf(args[len(args)-1].word).end}
	return a.nested(nesting{parent: s.program, at: at}, strings.Join(words, " "), s, f)
}

// scanOutput scans commands whose output is run as shell text.
func (a *analyzer) scanOutput(source string, s scope) {
	if !s.remote {
		a.scan(source, cmp.Or(s.obstacle, Obstacle{Embedded, "a shell's input"}))
	}
}

func (a *analyzer) trap(c command, s scope, f flow) outcome {
	if len(c.args) > 0 && c.args[0].text == "--" {
		c.args = c.args[1:]
	}
	if len(c.args) < 2 {
		return either(f)
	}
	s = s.postponing("a trap")
	had := a.isolate(func() {
		handler, p := c.args[0], s.program
		if handler.plain() {
			a.nested(p.inWord(handler.word, p.posix), handler.text, s, f.withUnknownDir())
			return
		}
		a.joinedProgram(c.args[:1], s.simplifiedBy(func() []edit { return p.lateScratch(handler.word, f) }), f.withUnknownDir())
	})
	if slices.ContainsFunc(c.args[1:], func(g arg) bool { return listed("DEBUG ERR RETURN", g.text) }) {
		f = a.applyEffects(had, f)
	}
	return either(f)
}

// envFiles are files that are sourced to set variables, and do not cd.
const envFiles = "activate .env nvm.sh"

func (a *analyzer) source(c command, s scope, f flow) outcome {
	if len(c.args) == 0 {
		return either(f)
	}
	a.script(c.args[0], s, f)
	if listed(envFiles, path.Base(c.args[0].text)) {
		s.vars.sourced = true
		return either(f)
	}
	return either(a.afterUnknownCode(s, f))
}

func (a *analyzer) alias(c command, _ scope, f flow) outcome {
	for _, arg := range c.args {
		if name, value, ok := strings.Cut(arg.text, "="); ok {
			a.aliases[name] = value
		}
	}
	return either(f)
}

// setVariables follows a builtin that assigns to the variables that it names.
func (a *analyzer) setVariables(c command, s scope, f flow) outcome {
	args := c.args
	switch c.name {
	case "printf", "wait":
		if len(args) == 0 || !strings.HasPrefix(args[0].text, "-") {
			return either(f)
		}
		args = args[:min(len(args), 2)]
	case "read":
		s.vars.set("REPLY", c.node)
	}
	for i, arg := range args {
		name, value, _ := strings.Cut(arg.text, "=")
		name, _, _ = strings.Cut(strings.TrimSuffix(name, "+"), "[")
		isOption := strings.HasPrefix(name, "-")
		isPrompt := c.name == "read" && i > 0 && isPromptOption(args[i-1].text)
		makesReference := isOption && strings.Contains(name, "n") && listed("declare typeset local", c.name)
		switch {
		case isPrompt:
		case strings.Contains(name, unknown), makesReference:
			f = s.vars.setAny(f)
		case isOption:
			if at := strings.IndexAny(name, "avp"); at >= 0 {
				s.vars.set(name[at+1:], c.node) // printf -vNAME, read -raNAME
			}
		default:
			s.vars.set(name, c.node, value)
		}
	}
	return either(f)
}

// isPromptOption reports whether an argument of read is -p, or a cluster that ends in it.
func isPromptOption(text string) bool {
	return strings.HasPrefix(text, "-") && strings.HasSuffix(text, "p")
}

// declare follows declare, export, local and their kin.
func (a *analyzer) declare(cmd *syntax.DeclClause, s scope, f flow) flow {
	// An attribute such as -l or -n alters the value; local outside a function fails.
	altered := cmd.Variant.Value == "local" && !s.inFunction
	alters := func(g arg) bool { return g.isOption() && strings.Trim(g.text, "-xrg") != "" }
	keepsValue := cmd.Variant.Value == "export" || cmd.Variant.Value == "readonly"
	for _, assign := range cmd.Args {
		switch {
		case assign.Name == nil:
			args := a.fields([]*syntax.Word{assign.Value}, s, f)
			altered = altered || slices.ContainsFunc(args, alters)
			f = a.setVariables(command{node: &syntax.CallExpr{}, name: cmd.Variant.Value, args: args}, s, f).ok
		case !assign.Naked:
			if bound := a.assign(assign, s, f); !altered {
				f = bound
			}
		case altered || (!keepsValue && s.vars.changed(assign.Name.Value)):
			s.vars.set(assign.Name.Value, assign)
		}
	}
	return f
}
