package run

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/text"
	"safesh/internal/watch"
)

// toolsName is the folder of the stand-ins, inside the guard's. It is on no PATH.
const toolsName = "tools"

// ByPathName is the name under which safesh stands in for a tool that a line names by
// its path. That path is its first argument.
const ByPathName = "safesh-tool"

// A StandIn is a link to safesh that runs in place of a file tool.
type StandIn struct {
	// Tool is the command as the line has it: a name, or a path.
	Tool, Link string
}

// ByPath reports whether only a function can put the stand-in in place: bash's table
// of commands is for names. A function shows in loops, traps and jobs, so such a stand-in
// is only for a tool that is the whole line.
func (s StandIn) ByPath() bool { return strings.Contains(s.Tool, "/") }

// Command returns the shell words that run the stand-in.
func (s StandIn) Command() string {
	if s.ByPath() {
		return text.Quote(s.Link) + " " + s.Tool
	}
	return text.Quote(s.Link)
}

// standIns returns one for each tool that the line runs and that is installed. One that
// the line also looks up is left alone, so that it finds the real one, except in a live
// shell, which sees to that.
func (r *Reading) standIns() (all []StandIn) {
	tools := r.tools()
	if len(tools) == 0 || !r.isFitForStandIns() {
		return nil
	}
	guardDir, _ := state.GuardDir()
	for _, tool := range tools {
		path := r.Find(tool)
		isLookedUp := r.shell == 0 && r.LookUpsOf(tool) != nil
		isFunction := r.getenv("BASH_FUNC_"+tool+"%%") != ""
		if !isExecutable(path) || isLookedUp || isFunction {
			continue
		}
		s, name := StandIn{Tool: tool}, tool
		if s.ByPath() {
			if !r.isOnly(tool) || state.IsSafesh(path) {
				continue
			}
			name = ByPathName
		}
		var err error
		if s.Link, err = LinkIn(guardDir, toolsName, name); err == nil {
			all = append(all, s)
		}
	}
	return all
}

// WouldWatchTool reports whether a tool is sure to run under a watch of its own,
// wherever the line names it as a command.
func WouldWatchTool(line *Reading, dir, tool string) bool {
	switch {
	case line.optsOut(), config.Watch(line.getenv(Var)) == config.WatchOff:
		return false
	case line.resetsHashTable(), slices.Contains(line.Trace.Functions, tool):
		return false
	case tool == "git" && mayNameProgram(strings.Fields(line.Command)):
		return false
	case extentFor(places.Own().Settings(dir), line) != Tools:
		return false
	}
	isTool := func(s StandIn) bool { return s.Tool == tool }
	return slices.ContainsFunc(line.standIns(), isTool) && watch.Try() == nil
}

// LookUpsOf returns the builtins with which the line prints where a tool is.
func (r *Reading) LookUpsOf(tool string) (builtins []string) {
	return r.ownCommands(func(c intercept.Command) bool {
		name, args := c.Name(), c.Args()
		// An empty name is one that is not known, and hash alone lists them all.
		namesTool := slices.Contains(args, tool) || slices.Contains(args, "")
		if name == "command" {
			return !c.Quiet && namesTool && strings.EqualFold(args[0], "-v")
		}
		isLookUp := name == "hash" || (name == "type" && namesTool)
		return isLookUp && !c.Quiet
	})
}

// NeedsFunction reports whether a tool's stand-in has to be a function, because bash's
// table of commands is not in use or may be emptied. A job never gets one: its $! would
// be a subshell's. Nor does a line with a loop at a prompt: Ctrl-C and Ctrl-Z end a loop
// only if they meet a command of the loop's own.
func (r *Reading) NeedsFunction(tool string, hashing, atPrompt bool) bool {
	lacksTable := r.resetsHashTable() || !hashing
	isLoopAtPrompt := atPrompt && r.Trace.Loops
	return lacksTable && !r.InJob(tool) && !isLoopAtPrompt
}

// LinkIn returns a link to safesh under some name, in a folder inside the guard's.
func LinkIn(guardDir, folder, name string) (link string, err error) {
	if guardDir == "" {
		return "", errors.New("there is no folder for safesh's links")
	}
	link = filepath.Join(guardDir, folder, name)
	if isExecutable(link) {
		return link, nil
	}
	if err = state.MakePrivate(filepath.Dir(link)); err == nil {
		err = os.Symlink("../safesh", link)
	}
	if errors.Is(err, fs.ErrExist) && isExecutable(link) { // another line was quicker
		err = nil
	}
	return link, err
}
