package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/intercept/reading"
	"safesh/internal/agent/envelope"
	"safesh/internal/parent"
	"safesh/internal/watch"
)

// A Reading is a line as the gate has read it, and what that means for the watch and
// for stand-ins.
type Reading struct {
	*reading.Effects
	// Command is the line without an agent's wrapper.
	Command string
	// Enveloped is set if an agent's wrapper runs first.
	Enveloped bool
	getenv    func(string) string
	// tools are the commands that may be file tools at work.
	tools   []string
	lookUps []lookUp
	// resetsHashTable is set if it may make bash forget where its commands are.
	resetsHashTable bool
	// standInsUnsafe is set if a stand-in might not work as its tool does.
	standInsUnsafe bool
	// live is set if it runs in a shell that can be asked about its functions.
	live                   bool
	script                 bool
	optsOut, signalsAtOnce bool
	// leads is the answer of LeadsGroup, once known.
	leads *bool
}

// A lookUp is a builtin that prints where some commands are, or all of them.
type lookUp struct {
	builtin string
	names   []string
}

// Read reads a line that is to run in dir. trace is the gate's, or nil. The line is
// parsed here only if the gate has not read the very command that is in it.
func Read(text, dir string, args []string, getenv func(string) string, trace *intercept.Trace) *Reading {
	command := envelope.Command(text, args, getenv)
	if trace == nil || trace.Text != command {
		trace = intercept.TraceOf(command, intercept.Shell{Dir: dir, Getenv: getenv, Args: args})
	}
	r := &Reading{Effects: reading.New(trace, getenv), Command: command, Enveloped: command != text, getenv: getenv}
	r.signalsAtOnce = strings.Contains(command, "kill") || strings.Contains(command, "trap")
	r.noteCommands()
	return r
}

// ReadScript reads a script file, which command runs. None of its tools is watched by
// itself, as the script may ask for their paths.
func ReadScript(code, command, dir string, args []string) *Reading {
	trace := intercept.TraceOf(code, intercept.Shell{Dir: dir, Getenv: os.Getenv, Args: args})
	trace.Partial = true // code is "" for a file that could not be read ahead
	r := &Reading{Effects: reading.New(trace, os.Getenv), Command: command, getenv: os.Getenv, signalsAtOnce: true, script: true}
	r.noteCommands()
	r.tools = nil
	return r
}

// Follow reads the shell's functions that the line calls, as reading.Effects does.
func (r *Reading) Follow(define func(names []string) string) {
	r.live = true
	r.Effects.Follow(define)
	r.noteCommands()
}

// WritesNothing is as for reading.Effects, but an agent's wrapper may write too.
func (r *Reading) WritesNothing() bool { return !r.Enveloped && r.Effects.WritesNothing() }

// Targets is as for reading.Effects. A script has none, since it may never come to most
// of its redirections.
func (r *Reading) Targets() []string {
	if r.script {
		return nil
	}
	return r.Effects.Targets()
}

// LeadsGroup reports whether the line's bash has to lead a process group, as safesh does.
func (r *Reading) LeadsGroup() bool {
	if r.leads == nil {
		r.leads = new(parent.MayHandOverGroup() && r.NamesOwnGroup())
	}
	return *r.leads
}

func (r *Reading) noteCommands() {
	r.optsOut = slices.Contains(r.Assigned(Var), "off")
	r.resetsHashTable = len(r.Assigned("PATH")) > 0
	r.lookUps = nil
	for _, c := range r.Trace.Commands {
		if c.Own {
			r.noteOwn(c)
		}
	}
}

// noteOwn notes what a command of the line's own shell means for stand-ins.
func (r *Reading) noteOwn(c intercept.Command) {
	name, args := c.Name(), c.Args()
	if atWork := testFor(name); atWork != nil && (!c.Literal || atWork(args)) {
		r.tools = appendNew(r.tools, name)
	}
	looksUp := false
	switch name {
	case "type":
		looksUp = true
	case "command":
		looksUp = len(args) > 0 && strings.EqualFold(args[0], "-v")
	case "hash":
		looksUp = true
		r.resetsHashTable = r.resetsHashTable || len(args) > 0
	case "eval":
		r.resetsHashTable = r.resetsHashTable || !c.Literal
	case ".", "source":
		r.resetsHashTable = true
	case "set":
		r.resetsHashTable = r.resetsHashTable || slices.Contains(args, "+h") || slices.Contains(args, "hashall")
	case "ulimit":
		r.standInsUnsafe = r.standInsUnsafe || limitsTooFar(args)
	case "trap":
		r.standInsUnsafe = r.standInsUnsafe || ignoresSignals(args, c.Literal)
	}
	if looksUp && !c.Quiet {
		r.lookUps = append(r.lookUps, lookUp{name, args})
	}
}

func appendNew(list []string, word string) []string {
	if slices.Contains(list, word) {
		return list
	}
	return append(list, word)
}

// isOnly reports whether the line is one simple command that runs a tool, and no more.
func (r *Reading) isOnly(tool string) bool {
	if r.Trace.Shape != intercept.Simple || r.Enveloped || len(r.Trace.Functions) > 0 {
		return false
	}
	// The commands in its substitutions come before it.
	direct := slices.DeleteFunc(slices.Clone(r.Trace.Commands), func(c intercept.Command) bool { return !c.Direct })
	first := slices.IndexFunc(direct, func(c intercept.Command) bool { return c.Name() == tool })
	return first >= 0 && first == len(direct)-1
}

// servers start what outlives the line, and is later asked to run anything. The
// container tools start setuid helpers.
var servers = [...]string{
	"tmux", "screen", "zellij", "byobu", "tmate", "dtach", "abduco", "sshd", "code-server", "emacsclient",
	"podman", "buildah", "distrobox", "toolbox", "flatpak", "sshfs",
}

// needsPrivileges reports whether the line names what the watch would break.
func (r *Reading) needsPrivileges() bool {
	return slices.ContainsFunc(r.Programs(), func(name string) bool {
		if slices.Contains(servers[:], filepath.Base(name)) {
			return true
		}
		path := r.Find(name)
		return path != "" && (isSnap(path) || watch.IsPrivileged(path))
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
