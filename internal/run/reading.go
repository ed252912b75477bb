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
	// shell is the live one that is to run it, which can be asked about its functions, or 0.
	shell    int
	isScript bool
	// leads is the answer of LeadsGroup, once known.
	leads *bool
}

// Read reads a line that is to run in dir. trace is the gate's, or nil. The line is
// parsed here only if the gate has not read the very command that is in it.
func Read(text, dir string, args []string, getenv func(string) string, trace *intercept.Trace) *Reading {
	command := envelope.Command(text, args, getenv)
	if trace == nil || trace.Text != command {
		trace = intercept.TraceOf(command, intercept.Shell{Dir: dir, Getenv: getenv, Args: args})
	}
	return &Reading{Effects: reading.New(trace, getenv), Command: command, Enveloped: command != text, getenv: getenv}
}

// ReadScript reads a script file, which command runs. None of its tools is watched by
// itself, as the script may ask for their paths.
func ReadScript(code, command, dir string, args []string) *Reading {
	trace := intercept.TraceOf(code, intercept.Shell{Dir: dir, Getenv: os.Getenv, Args: args})
	trace.Partial = true // code is "" for a file that could not be read ahead
	return &Reading{Effects: reading.New(trace, os.Getenv), Command: command, getenv: os.Getenv, isScript: true}
}

// RunsIn tells the reading which live shell is to run the line.
func (r *Reading) RunsIn(pid int) { r.shell = pid }

// WritesNothing is as for reading.Effects, but an agent's wrapper may write too.
func (r *Reading) WritesNothing() bool { return !r.Enveloped && r.Effects.WritesNothing() }

// Targets is as for reading.Effects. A script has none, since it may never come to most
// of its redirections.
func (r *Reading) Targets() []string {
	if r.isScript {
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

// optsOut reports whether the line turns the watch off for itself.
func (r *Reading) optsOut() bool { return slices.Contains(r.Assigned(Var), "off") }

func (r *Reading) signalsAtOnce() bool {
	return r.isScript || strings.Contains(r.Command, "kill") || strings.Contains(r.Command, "trap")
}

// ownCommands returns the names of those commands of the line's own shell that pass a test.
func (r *Reading) ownCommands(test func(intercept.Command) bool) (names []string) {
	for _, c := range r.Trace.Commands {
		if c.Own && !slices.Contains(names, c.Name()) && test(c) {
			names = append(names, c.Name())
		}
	}
	return names
}

// tools returns the commands that may be file tools at work.
func (r *Reading) tools() []string {
	return r.ownCommands(func(c intercept.Command) bool {
		atWork := testFor(c.Name())
		return !r.isScript && atWork != nil && (!c.Literal || atWork(c.Args()))
	})
}

// resetsHashTable reports whether the line may make bash forget where its commands are.
func (r *Reading) resetsHashTable() bool {
	resets := r.ownCommands(func(c intercept.Command) bool {
		switch c.Name() {
		case "hash":
			return len(c.Args()) > 0
		case "eval":
			return !c.Literal
		case "set":
			return slices.Contains(c.Args(), "+h") || slices.Contains(c.Args(), "hashall")
		}
		return c.Name() == "." || c.Name() == "source"
	})
	return len(resets) > 0 || len(r.Assigned("PATH")) > 0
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

// sudoLike are the programs that run a command as another user.
var sudoLike = []string{"sudo", "doas", "su", "pkexec", "sudoedit"}

func (r *Reading) hasSudo() bool {
	return slices.ContainsFunc(r.Programs(), func(name string) bool { return slices.Contains(sudoLike, filepath.Base(name)) })
}

func isSnap(path string) bool {
	target, _ := filepath.EvalSymlinks(path)
	return filepath.Base(target) == "snap" || strings.HasPrefix(path, "/snap/")
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
