package intercept

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Variables are followed for four purposes: to notice an rm or its flags in one, to
// write the literal line for advice, to prove that one holds a scratch path, and to
// trace the paths that a line names. A value never decides what is deleted.

// variables are those of one shell.
type variables struct {
	parent *variables
	values map[string]*variable
	// unknownCode counts the code that ran unseen, and may have set any of them.
	unknownCode int
	// overridden are those that one command is given another value for.
	overridden map[string]bool
	path       pathChange
	// sourced is set once one of the envFiles has been read.
	sourced bool
}

func newVariables(parent *variables) *variables {
	return &variables{parent: parent, values: map[string]*variable{}, overridden: map[string]bool{}}
}

type variable struct {
	fields   []string    // the value, or the elements of an array
	setBy    syntax.Node // nil if it is set in more than one place
	assigned []Value     // all that it has been assigned, for the trace
}

// A binding is an assignment that has run for sure at some point of the line.
type binding struct {
	name             string
	certain, scratch bool
	previous         *binding
	count            int
}

// find looks through the latest bindings only, which keeps long lines linear.
func (b *binding) find(name string) *binding {
	for n := 0; b != nil && n < 256; b, n = b.previous, n+1 {
		if b.name == name {
			return b
		}
	}
	return nil
}

// shared returns the bindings that two ways through the line have in common.
func (b *binding) shared(other *binding) *binding {
	for n := 0; b != other; n++ {
		if b == nil || other == nil || n > 256 {
			return nil
		}
		if b.count < other.count {
			b, other = other, b
		}
		b = b.previous
	}
	return b
}

// set notes that node may assign to a variable. Of two values, one that could
// make a deletion is remembered.
func (v *variables) set(name string, node syntax.Node, fields ...string) {
	if name == "PATH" {
		v.path = max(v.path, pathChangeBy(node))
	}
	old := v.values[name]
	if old == nil {
		v.values[name] = &variable{fields: fields, setBy: node}
		return
	}
	if old.setBy != node {
		old.setBy = nil
	}
	if suspicious(fields) || !suspicious(old.fields) {
		old.fields = fields
	}
}

// setAny notes that any variable may have been assigned to, and returns the flow after that.
func (v *variables) setAny(f flow) flow {
	v.unknownCode++
	f.bound = nil
	return f
}

// noteValues notes words that a variable, which has been set, may hold.
func (v *variables) noteValues(name string, words []arg, f flow) {
	if known := v.values[name]; len(known.assigned) < maxTexts {
		known.assigned = append(known.assigned, f.values(words[:min(len(words), maxTexts)])...)
	}
}

// find returns nil for a variable that the line has not set.
func (v *variables) find(name string) *variable {
	for ; v != nil; v = v.parent {
		if found := v.values[name]; found != nil {
			return found
		}
	}
	return nil
}

// changed reports whether the line may have assigned to any of the names.
func (v *variables) changed(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return v.find(name) != nil })
}

// suspicious reports whether fields mention rm, or start with its flags.
func suspicious(fields []string) bool {
	return slices.ContainsFunc(fields, func(field string) bool {
		field = field[:min(len(field), 4096)]
		return mentionsRm(field) || (strings.HasPrefix(field, "-") && strings.ContainsAny(field, "rRf"))
	})
}

func mentionsRm(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isNameRune(r) }) {
		if isRm(word) {
			return true
		}
	}
	return false
}

// assign follows NAME=value.
func (a *analyzer) assign(assign *syntax.Assign, s scope, f flow) flow {
	name := assign.Name.Value
	bound := &binding{name: name, previous: f.bound}
	if f.bound != nil {
		bound.count = f.bound.count + 1
	}
	fields := []string{""}
	var words []arg
	switch {
	case assign.Array != nil:
		for _, element := range assign.Array.Elems {
			if element.Value != nil {
				words = append(words, a.fields([]*syntax.Word{element.Value}, s, f)...)
			}
		}
		fields = texts(words)
	case assign.Value != nil:
		value := argOf(a.read(assign.Value, s, f)...)
		if rest, ok := strings.CutPrefix(value.text, "~"); ok && value.tilde() {
			value.text = unknown + rest
			if (rest == "" || rest[0] == '/') && !s.vars.changed("HOME") {
				value.text = a.shell.Getenv("HOME") + rest
			}
		}
		fields[0] = value.text
		words = []arg{value}
		if name == "PROMPT_COMMAND" { // which runs like a trap
			a.isolate(func() { a.nested(nesting{}, value.text, s.postponing(name), f.withUnknownDir()) })
		}
		whole := !assign.Append && assign.Index == nil
		bound.certain = whole && value.isCertain()
		bound.scratch = whole && !setByBash(name) && a.isMktemp(assign.Value, s)
	}
	if old := s.vars.values[name]; old != nil && assign.Append && len(old.fields) < 256 {
		if assign.Array != nil {
			fields = slices.Concat(old.fields, fields)
		} else if len(old.fields) == 1 && a.afford(len(old.fields[0])) {
			fields[0] = old.fields[0] + fields[0]
			words = []arg{quotedArg(fields[0])}
		}
	}
	s.vars.set(name, assign, fields...)
	s.vars.noteValues(name, words, f)
	for _, word := range words {
		a.traceAssignment(name, word.pieces, s, f)
	}
	f.bound = bound
	return f
}

// setByBash reports whether bash itself may change a variable.
func setByBash(name string) bool {
	return strings.HasPrefix(name, "BASH") || listed("_ PWD OLDPWD DIRSTACK REPLY MAPFILE OPTARG OPTIND RANDOM SRANDOM SECONDS LINENO "+
		"PIPESTATUS FUNCNAME GROUPS HISTCMD COPROC EPOCHSECONDS EPOCHREALTIME LINES COLUMNS UID EUID PPID SHELLOPTS", name)
}

// onlyPart returns the one part of a word, in double quotes or not.
func onlyPart(word *syntax.Word) (part syntax.WordPart, quoted bool) {
	if len(word.Parts) != 1 {
		return nil, false
	}
	if inner, ok := word.Parts[0].(*syntax.DblQuoted); ok && len(inner.Parts) == 1 {
		return inner.Parts[0], true
	}
	return word.Parts[0], false
}

// onlyCall returns the simple command that is all of a substitution.
func onlyCall(subst *syntax.CmdSubst) *syntax.CallExpr {
	if len(subst.Stmts) == 1 {
		if call, ok := subst.Stmts[0].Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			return call
		}
	}
	return nil
}

// isMktemp reports whether a word is nothing but the name of a new file.
func (a *analyzer) isMktemp(word *syntax.Word, s scope) bool {
	part, _ := onlyPart(word)
	subst, ok := part.(*syntax.CmdSubst)
	if !ok || onlyCall(subst) == nil || a.isFunction("mktemp") {
		return false
	}
	for _, redirect := range subst.Stmts[0].Redirs {
		if s.program.text(redirect) != "2>/dev/null" {
			return false
		}
	}
	for i, word := range onlyCall(subst).Args {
		text, _ := Literal(word)
		if i == 0 && !listed("mktemp /bin/mktemp /usr/bin/mktemp", text) {
			return false
		}
		isShort := strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "--")
		if strings.HasPrefix(text, "--dr") || (isShort && strings.Contains(text, "u")) { // a dry run
			return false
		}
	}
	return true
}

// scratchName returns the variable if a word is $t or ${t:?}, in quotes or not,
// and t was set from mktemp for sure.
func scratchName(word *syntax.Word, f flow) (name string, quoted bool) {
	part, quoted := onlyPart(word)
	param, ok := part.(*syntax.ParamExp)
	if !ok || !givesWholeValue(param) {
		return "", false
	}
	if bound := f.bound.find(param.Param.Value); bound == nil || !bound.scratch {
		return "", false
	}
	return param.Param.Value, quoted
}

// isPlainParam reports whether an expansion is of a variable, with at most a subscript and
// an operator such as :- or %.
func isPlainParam(p *syntax.ParamExp) bool {
	indirect := p.Excl || p.Names != 0
	transformed := p.Length || p.Slice != nil || p.Repl != nil
	return p.Param != nil && !indirect && !transformed
}

// givesWholeValue reports whether an expansion is $name or ${name:?}.
func givesWholeValue(p *syntax.ParamExp) bool {
	return isPlainParam(p) && p.Index == nil && (p.Exp == nil || isRequired(p))
}

// assignsDefault reports whether an expansion is ${name=word} or ${name:=word}.
func assignsDefault(p *syntax.ParamExp) bool {
	return p.Exp != nil && (p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull)
}

func isRequired(p *syntax.ParamExp) bool { return p.Exp != nil && p.Exp.Op == syntax.ErrorUnsetOrNull }

// read returns the pieces of a word, with a guess for each expansion.
func (a *analyzer) read(word *syntax.Word, s scope, f flow) []piece {
	return readParts(nil, word.Parts, false, func(pieces []piece, part syntax.WordPart, quoted bool) []piece {
		model := piece{origin: guessed, quoted: quoted}
		fields := a.guess(part, &model, s, f)
		size := 0
		for _, field := range fields {
			size += len(field) + 1
		}
		if !a.afford(4 * size) {
			fields = nil
		}
		if !quoted && len(fields) == 1 && fields[0] == " " { // rm${IFS}-rf
			return append(pieces, piece{text: " ", origin: guessed, splits: true})
		}
		if !quoted {
			fields = splitFields(strings.Join(fields, " "))
		}
		if len(fields) == 0 || (len(fields) == 1 && fields[0] == "") {
			model.origin = guessed
			fields = []string{unknown}
		}
		for i, field := range fields {
			if i > 0 {
				pieces = append(pieces, piece{text: " ", origin: model.origin, quoted: true, splits: true})
			}
			model.text = field
			pieces = append(pieces, model)
			model.sources = nil // the first field stands for all that it may be
		}
		return pieces
	})
}

// splitFields splits text as bash does an unquoted expansion.
func splitFields(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' })
}

// guess returns what an expansion may well give, or nothing. What else is known of
// it goes into model, of which each field's piece is a copy.
func (a *analyzer) guess(part syntax.WordPart, model *piece, s scope, f flow) []string {
	const deepest = 4 // expansions inside one another
	s.guesses++
	if s.guesses > deepest {
		return nil
	}
	switch part := part.(type) {
	case *syntax.ExtGlob:
		model.origin = written
		model.quoted = true
		return []string{s.program.text(part)}
	case *syntax.CmdSubst:
		return a.guessOutput(part, model, s, f)
	case *syntax.ParamExp:
		return a.guessParam(part, model, s, f)
	}
	return nil
}

func (a *analyzer) guessOutput(subst *syntax.CmdSubst, model *piece, s scope, f flow) []string {
	call := onlyCall(subst)
	if call == nil {
		return nil
	}
	name, _ := Literal(call.Args[0])
	switch base := path.Base(name); {
	case listed("echo printf which command type", base):
		args := texts(a.fields(call.Args[1:], s, f))
		if name != "echo" && len(args) > 0 {
			args = args[len(args)-1:]
		}
		return []string{strings.Join(args, " ")}
	case base == "cat" && !subst.Backquotes:
		text, _ := a.redirected(subst.Stmts[0], s, f)
		return []string{text}
	case base == "pwd" && len(call.Args) == 1:
		return a.lookup("PWD", model, s, f)
	}
	return nil
}

func (a *analyzer) guessParam(param *syntax.ParamExp, model *piece, s scope, f flow) []string {
	if param.Param == nil || param.Length {
		return nil
	}
	fields := a.lookup(param.Param.Value, model, s, f)
	model.required = isRequired(param)
	model.sources = a.sourcesOf(param, fields, s, f)
	if !givesWholeValue(param) {
		model.origin = guessed
		model.unset = ""
	}
	if param.Exp == nil || param.Exp.Word == nil || suspicious(fields) {
		return fields
	}
	switch param.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull,
		syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if other := []string{join(a.read(param.Exp.Word, s, f))}; suspicious(other) || len(fields) == 0 {
			return other
		}
	}
	return fields
}

// lookup returns a variable's likely value, and marks model if it is sure.
func (a *analyzer) lookup(name string, model *piece, s scope, f flow) []string {
	args := s.args
	if v := s.vars.values["@"]; v != nil && !suspicious(args[:min(len(args), 8)]) {
		args = v.fields
	}
	if name == "@" || name == "*" {
		return args
	}
	if n, err := strconv.Atoi(name); err == nil {
		if n < 1 || n > len(args) {
			return nil
		}
		return args[n-1 : n]
	}
	if s.loop != nil && s.loop.name == name && s.loop.item != "" {
		model.origin = certain
		return []string{s.loop.item}
	}
	if v := s.vars.find(name); v != nil {
		setOnce := v.setBy != nil && !s.repeats
		if bound := f.bound.find(name); setOnce && bound != nil && bound.certain {
			model.origin = certain
		}
		return v.fields
	}
	value := a.shell.Getenv(name)
	switch {
	case s.remote && name == "HOME":
		return []string{"~"}
	case s.remote:
		value = ""
	case name == "IFS":
		value = " "
	case name == "PWD":
		value = f.dir
	case name == "OLDPWD":
		value = f.old
	}
	sure := s.vars.parent == nil && s.vars.unknownCode == 0 && !s.repeats
	switch {
	case value != "" && sure:
		model.origin = certain
	case value != "":
	case strings.EqualFold(name, "rm") || strings.HasPrefix(name, "RM_") || strings.HasSuffix(name, "_RM"):
		value = "rm"
	case name == "SHELL" || name == "BASH":
		value = "bash"
	default:
		isBashOwn := strings.HasSuffix(name, "PWD") || name == "RANDOM" || !isNameByte(name[0])
		if sure && !isBashOwn {
			model.unset = name
		}
		return nil
	}
	return []string{value}
}
