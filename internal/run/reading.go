package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/agent/envelope"
	"safesh/internal/bounded"
	"safesh/internal/env/state"
	"safesh/internal/watch"
)

// A Reading is what the text of a line says about its need for the watch. Where it
// is wrong, a line is watched more or less, and still does what it says.
type Reading struct {
	// Command is the line without an agent's wrapper.
	Command string
	getenv  func(string) string
	// inert is set if the line was shown to write nothing, provided that its readers
	// are the system's own.
	inert   bool
	readers []string
	// others are the commands that are not known to only read, and followed the live
	// shell's functions whose text has been read.
	others, followed []string
	following        bool
	// names are the paths that it names, and entered the directories that it leads to.
	names   []redirection
	entered []string
	// programs are all that it names as one, and tools those of them that may be file
	// tools at work. inJobs are those that it starts with &.
	programs, tools, inJobs []string
	// sole is the program of a line that is one simple command.
	sole string
	// functions are those that it defines, or is known to call.
	functions []string
	lookUps   []lookUp
	targets   []redirection
	// assigned has the values that it gives to each variable, and arguments those
	// that it gives to each command.
	assigned  map[string][]string
	arguments map[string][][]*syntax.Word
	// forgets is set if it may make bash forget where its commands are.
	forgets bool
	// unfit is set if a stand-in might not work as its tool does, and loops if it has a loop.
	unfit, loops bool
	// live is set if it runs in a shell that can be asked about its functions.
	live bool
	// dirs has each directory that it may be in, as far as it has been read.
	dirs                            []string
	removes, optsOut, signalsAtOnce bool
	// last has the words of its last command. leads is the answer of LeadsGroup, once known.
	last       []string
	namesGroup bool
	leads      *bool
	// Enveloped is set if an agent's wrapper runs first.
	Enveloped bool
	depth     int
	// late is set while a job is being read.
	late bool
}

// A lookUp is a builtin that prints where some commands are, or all of them.
type lookUp struct {
	builtin string
	names   []string
}

// A redirection is a file that a > names.
type redirection struct {
	path string
	// name is how the line names it, which is the end of path. It may be a loop's pattern.
	name string
	// late is set if it is opened by a job, which the line does not wait for.
	late bool
}

// Read reads a line that is to run in dir.
func Read(text, dir string, args []string, getenv func(string) string) *Reading {
	command := envelope.Command(text, args, getenv)
	r := &Reading{Command: command, getenv: getenv, dirs: []string{dir}, Enveloped: command != text}
	r.inert = !r.Enveloped
	r.signalsAtOnce = strings.Contains(command, "kill") || strings.Contains(command, "trap")
	r.namesGroup = namesOwnGroup(command)
	r.read(command)
	return r
}

// ReadScript reads a script file, which command runs. None of its tools is watched by
// itself, as the script may ask for their paths, and where it writes is not clear from
// its text alone.
func ReadScript(code, command, dir string) *Reading {
	r := &Reading{Command: command, getenv: os.Getenv, dirs: []string{dir}, signalsAtOnce: true, namesGroup: namesOwnGroup(code)}
	r.removes = strings.Contains(code, "rm ")
	r.read(code)
	r.tools, r.targets = nil, nil
	return r
}

func (r *Reading) read(text string) {
	const longest, deepest = 256 << 10, 4
	if r.depth == deepest || len(text) > longest {
		r.inert = false
		return
	}
	// Bash runs what comes before a syntax error, too.
	file, err := bounded.Parse(text)
	r.inert = r.inert && err == nil
	r.depth++
	for _, stmt := range file.Stmts {
		r.walk(stmt)
	}
	r.depth--
	if err == nil && text == r.Command {
		r.sole = r.soleCommand(file)
	}
}

// IsJob reports whether a line only starts jobs.
func IsJob(text string) bool {
	file, err := bounded.Parse(text)
	return err == nil && !slices.ContainsFunc(file.Stmts, func(stmt *syntax.Stmt) bool { return !stmt.Background })
}

// soleCommand returns what a file runs, if it is one simple command.
func (r *Reading) soleCommand(file *syntax.File) (name string) {
	if len(file.Stmts) != 1 || file.Stmts[0].Negated || file.Stmts[0].Background {
		return ""
	}
	if call, isSimple := file.Stmts[0].Cmd.(*syntax.CallExpr); isSimple && len(call.Args) > 0 {
		name, _ = r.value(call.Args[0])
	}
	return name
}

// isOnly reports whether the line is one simple command that runs a tool, and no more.
func (r *Reading) isOnly(tool string) bool {
	return r.sole == tool && !r.Enveloped && len(r.arguments[tool]) == 1 && len(r.functions) == 0
}

// Follow reads the shell's functions that the line calls, and those that they call.
// define returns the text of those among some names that are functions.
func (r *Reading) Follow(define func(names []string) string) {
	const deepest = 8
	r.live, r.following = true, true
	done := 0
	for depth := 0; depth < deepest && done < len(r.programs); depth++ {
		names := r.programs[done:]
		done = len(r.programs)
		r.late = len(r.inJobs) > 0
		r.read(define(names))
	}
	r.inert = r.inert && done == len(r.programs) && done < mostListed
}

func (r *Reading) walk(top syntax.Node) {
	syntax.Walk(top, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			if (node.Background || node.Coprocess) && !r.late {
				r.late = true
				r.walk(node)
				r.late = false
				return false
			}
			if call, ok := node.Cmd.(*syntax.CallExpr); ok {
				r.call(call, slices.ContainsFunc(node.Redirs, discardsOutput))
			}
		case *syntax.Redirect:
			r.redirect(node)
		case *syntax.ParamExp:
			// A subscript or an operator can run what a variable holds.
			r.inert = r.inert && isPlain(node)
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.DeclClause,
			*syntax.TestClause:
			r.inert = false
		case *syntax.ForClause, *syntax.WhileClause:
			r.loops = true
		case *syntax.FuncDecl:
			defined := r.following && r.depth == 1 && top.(*syntax.Stmt).Cmd == node
			r.inert = r.inert && defined
			if node.Name != nil {
				if defined {
					r.followed = append(r.followed, node.Name.Value)
				}
				r.functions = appendNew(r.functions, node.Name.Value)
				r.passArguments(node.Name.Value)
			}
		case *syntax.Assign:
			r.inert = r.inert && node.Name != nil && node.Index == nil && node.Array == nil && onlyFormats(node.Name.Value)
			r.assignment(node)
			r.nameAssigned(node)
		case *syntax.WordIter:
			r.inert = r.inert && node.Name.Value != "PATH"
			r.loop(node)
		}
		return true
	})
}

func discardsOutput(redirect *syntax.Redirect) bool {
	ofOutput := redirect.Op == syntax.RdrAll || redirect.Op == syntax.RdrOut && (redirect.N == nil || redirect.N.Value == "1")
	return ofOutput && redirect.Word.Lit() == "/dev/null"
}

func isPlain(p *syntax.ParamExp) bool {
	return p.Param != nil && p.Index == nil && p.Slice == nil && p.Repl == nil && p.Exp == nil && !p.Excl && !p.Length
}

var (
	// runners take a command among their arguments.
	runners = [...]string{
		"exec", "env", "time", "timeout", "nice", "ionice", "nohup", "setsid", "stdbuf",
		"xargs", "find", "flock", "watch", "parallel", "strace", "script", "sh", "bash", "dash", "zsh", "chrt", "taskset",
	}
	// servers start what outlives the line, and is later asked to run anything. The
	// container tools start setuid helpers.
	servers = [...]string{
		"tmux", "screen", "zellij", "byobu", "tmate", "dtach", "abduco", "sshd", "code-server", "emacsclient",
		"podman", "buildah", "distrobox", "toolbox", "flatpak", "sshfs",
	}
)

func (r *Reading) call(call *syntax.CallExpr, quiet bool) {
	if len(call.Args) == 0 {
		return
	}
	words, known, literal := make([]string, len(call.Args)), true, true
	for i, arg := range call.Args {
		var ok bool
		words[i], ok = r.value(arg)
		known, literal = known && ok, literal && isLiteral(arg)
	}
	name := words[0]
	r.inert = r.inert && isLiteral(call.Args[0])
	direct := true
	if (name == "command" || name == "builtin") && len(words) > 1 && !strings.HasPrefix(words[1], "-") {
		r.inert = r.inert && isLiteral(call.Args[1])
		name, direct = words[1], false
	}
	args := words[1:]
	if !direct {
		args = words[2:]
	}
	switch {
	case alwaysReads(name), (literal || known && isBuiltin(name)) && !mayExpand(call) && readsWith(name, args):
		if !isBuiltin(name) {
			r.readers = append(r.readers, name)
		}
	case direct:
		r.others = append(r.others, name)
	default:
		r.inert = false
	}
	r.nameArguments(call.Args)
	r.inert = r.inert && r.getenv("BASH_FUNC_"+name+"%%") == ""
	r.last = words
	r.noteArguments(name, call.Args[1:])
	r.command(words, literal, quiet)
}

// command notes what a command runs. literal is false if some of its words are a guess,
// and quiet is set if its output is thrown away.
func (r *Reading) command(words []string, literal, quiet bool) {
	name, args := words[0], words[1:]
	r.programs = appendNew(r.programs, name)
	if r.late {
		r.inJobs = appendNew(r.inJobs, name)
	}
	r.removes = r.removes || name == "rm"
	if atWork := testFor(name); atWork != nil && (!literal || atWork(args)) {
		r.tools = appendNew(r.tools, name)
	}
	switch {
	case name == "type", name == "hash", name == "command" && len(args) > 0 && strings.EqualFold(args[0], "-v"):
		r.forgets = r.forgets || name == "hash" && len(args) > 0
		if !quiet {
			r.lookUps = append(r.lookUps, lookUp{name, args})
		}
	case (name == "command" || name == "builtin") && len(args) > 0:
		r.command(args, literal, quiet)
	case name == "eval":
		r.forgets = r.forgets || !literal
		r.read(strings.Join(args, " "))
	case name == ".", name == "source", name == "set" && (slices.Contains(args, "+h") || slices.Contains(args, "hashall")):
		r.forgets = true
	case name == "ulimit":
		r.unfit = r.unfit || limitsTooFar(args)
	case name == "trap":
		r.unfit = r.unfit || ignoresSignals(args, literal)
	case name == "cd", name == "pushd":
		r.changeDir(args)
	case slices.Contains(runners[:], filepath.Base(name)):
		for _, arg := range args {
			if strings.ContainsAny(arg, " \t\n;") {
				r.readNested(arg)
			} else {
				r.programs, r.removes = appendNew(r.programs, arg), r.removes || arg == "rm"
			}
		}
	}
}

// readNested reads what may be a command for another shell, which has no stand-ins.
func (r *Reading) readNested(text string) {
	tools, forgets := r.tools, r.forgets
	r.read(text)
	r.tools, r.forgets = tools, forgets
}

const mostListed = 200

func appendNew(list []string, word string) []string {
	if word == "" || len(list) >= mostListed || slices.Contains(list, word) {
		return list
	}
	return append(list, word)
}

func (r *Reading) changeDir(args []string) {
	const most = 16
	to := r.getenv("HOME")
	if len(args) > 0 {
		to = args[len(args)-1]
	}
	if to == "" || to == "-" {
		return
	}
	for _, dir := range r.places(to) {
		if len(r.dirs) < most {
			r.entered = appendNew(r.entered, filepath.Clean(dir))
			r.dirs = appendNew(r.dirs, filepath.Clean(dir))
		}
	}
}

// places returns all that a path may mean by now.
func (r *Reading) places(path string) (places []string) {
	if filepath.IsAbs(path) {
		return []string{path}
	}
	for _, dir := range r.dirs {
		places = append(places, dir+"/"+path)
	}
	return places
}

func (r *Reading) redirect(redirect *syntax.Redirect) {
	const most = 1000
	path, known := r.value(redirect.Word)
	switch redirect.Op {
	case syntax.DplOut:
		if known && strings.Trim(path, "0123456789-") == "" {
			return
		}
	case syntax.RdrOut, syntax.RdrClob, syntax.RdrAll, syntax.RdrInOut:
	case syntax.AppOut, syntax.AppAll:
		r.inert = r.inert && redirect.Word.Lit() == "/dev/null"
		r.name(r.values(withBraces(redirect.Word))...)
		return
	default:
		return
	}
	if redirect.Word.Lit() == "/dev/null" {
		return
	}
	r.inert = false
	if len(r.targets) >= most {
		return
	}
	paths := r.values(redirect.Word)
	if known {
		paths = append(paths, r.formerNames(path)...)
	}
	for _, path := range paths {
		for _, place := range r.places(path) {
			if len(r.targets) < most {
				r.targets = append(r.targets, redirection{place, path, r.late})
			}
		}
	}
}

// WritesNothing reports whether the line is sure to create, change and remove no file,
// other than by those commands of safesh that take their own checkpoints. For a live
// shell it holds only after Follow.
func (r *Reading) WritesNothing() bool {
	mayWrite := func(name string) bool { return !slices.Contains(r.followed, name) }
	return r.inert && !slices.ContainsFunc(r.others, mayWrite) && !slices.ContainsFunc(r.readers, func(name string) bool {
		if name == "safesh" {
			return !state.IsSafesh(r.find(name))
		}
		dir := filepath.Dir(r.find(name))
		return dir != "/usr/bin" && dir != "/bin"
	})
}

// find returns the file that bash would run for a name, or "".
func (r *Reading) find(name string) string {
	if strings.Contains(name, "/") {
		return r.places(name)[0]
	}
	for dir := range strings.SplitSeq(r.getenv("PATH"), ":") {
		if path := r.places(filepath.Join(dir, name))[0]; isExecutable(path) {
			return path
		}
	}
	return ""
}

// needsPrivileges reports whether the line names what the watch would break.
func (r *Reading) needsPrivileges() bool {
	return slices.ContainsFunc(r.programs, func(name string) bool {
		path := r.find(name)
		return slices.Contains(servers[:], filepath.Base(name)) || path != "" && (isSnap(path) || watch.IsPrivileged(path))
	})
}

func isSnap(path string) bool {
	target, _ := filepath.EvalSymlinks(path)
	return filepath.Base(target) == "snap" || strings.HasPrefix(path, "/snap/")
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
