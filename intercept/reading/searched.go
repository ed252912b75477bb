package reading

import (
	"path/filepath"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/internal/fsx"
)

// Searched returns the paths in which the line may write without saying where: those in which it
// looks for files to pass on, those to which it copies by a wildcard or among other work, and those
// in the code that it gives to an interpreter.
func (e *Effects) Searched() []string {
	list := e.newList()
	for _, c := range e.listersOfNames() {
		e.addOperands(list, c)
	}
	writers := len(e.Trace.Redirections) + len(slices.DeleteFunc(slices.Clone(e.Trace.Commands), takesNoPaths))
	for _, c := range e.Trace.Commands {
		if _, isPlain := list.arrivals(c); isPlain && (!c.Known || writers > 1) {
			list.add(list.pathsOf(c.Operands[len(c.Operands)-1])...)
		}
	}
	for _, code := range e.inlineCode() {
		for _, word := range strings.FieldsFunc(code.Text(), endsPathInCode) {
			if leadsOut(e.withHome(word)) {
				e.addPathInCode(list, word, code)
			}
		}
		for _, literal := range stringLiterals(code.Text()) {
			e.addPathInCode(list, literal, code)
		}
	}
	return list.paths
}

// interpreters are named without a version.
var interpreters = [...]string{"python", "node", "deno", "bun", "perl", "ruby", "php", "lua", "Rscript", "awk", "gawk", "sqlite"}

// inlineCode returns the arguments and here-documents of the line's interpreters, and what is piped to them.
func (e *Effects) inlineCode() (code []intercept.Value) {
	var piped []intercept.Value
	for _, c := range e.Trace.Commands {
		if slices.Contains(interpreters[:], strings.TrimRight(filepath.Base(c.Name()), "0123456789.")) {
			code = append(append(code, c.Operands...), c.Documents...)
			if hasProgram := slices.ContainsFunc(c.Args(), func(arg string) bool { return !strings.HasPrefix(arg, "-") }); !hasProgram {
				code = append(code, piped...)
			}
		}
		switch {
		case !c.Piped:
			piped = nil
		case c.Name() == "echo", c.Name() == "printf":
			piped = c.Operands
		default:
			piped = c.Documents
		}
	}
	return code
}

func endsPathInCode(r rune) bool { return r <= ' ' || strings.ContainsRune("'\"`(),;<>=", r) }

// stringLiterals returns what stands between two quotes of one kind, on one line.
func stringLiterals(code string) (literals []string) {
	for line := range strings.Lines(code) {
		for len(literals) < maxPaths {
			start := strings.IndexAny(line, `'"`)
			if start < 0 {
				break
			}
			var literal string
			literal, line, _ = strings.Cut(line[start+1:], line[start:start+1])
			literals = append(literals, literal)
		}
	}
	return literals
}

// addPathInCode takes a word for a path if that exists, or leads out of the directory to a folder
// in which it could be made. One such as ../ is more likely a part of another.
func (e *Effects) addPathInCode(list *pathList, word string, code intercept.Value) {
	word = e.withHome(word)
	if word == "" || len(list.paths) == maxPaths {
		return
	}
	for _, path := range list.Paths(word, code) {
		isAbove := fsx.Within(e.Trace.Dir, path) || fsx.Within(e.getenv("HOME"), path)
		if list.seen[path] || isAbove {
			continue
		}
		if parent := fsx.Parent(path); fsx.Exists(path) || (leadsOut(word) && parent != "/" && fsx.Exists(parent)) {
			list.add(path)
		}
	}
}

// listingCommands print the names of what they are given, or of what is in it.
var listingCommands = [...]string{"find", "ls", "grep", "egrep", "fgrep", "rg", "echo", "printf", "realpath", "readlink", "dirname"}

// nameReaders take the names that come on their input.
var nameReaders = [...]string{"read", "mapfile", "readarray", "xargs", "parallel"}

// listersOfNames returns those whose output the line may read, before it writes to a path that it has computed.
func (e *Effects) listersOfNames() (listers []intercept.Command) {
	commands := e.Trace.Commands
	lastWriter, lastReader := 0, 0
	for i, c := range commands {
		if !takesNoPaths(c) && (c.Fed || slices.ContainsFunc(c.Operands, intercept.Value.IsComputed)) {
			lastWriter = i
		}
		if c.Fed || slices.Contains(nameReaders[:], filepath.Base(c.Name())) {
			lastReader = i
		}
	}
	for _, r := range e.Trace.Redirections {
		if r.Target.IsComputed() {
			lastWriter = max(lastWriter, r.After)
		}
	}
	for i, c := range commands[:lastWriter] {
		isCounted := c.Piped && i+1 < len(commands) && commands[i+1].Name() == "wc"
		isRead := (c.Substituted || i < lastReader) && !isCounted
		if isRead && slices.Contains(listingCommands[:], filepath.Base(c.Name())) {
			listers = append(listers, c)
		}
	}
	return listers
}
