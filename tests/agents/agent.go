package main

import (
	"runtime"
	"strings"
)

// An agent is a coding agent, and how to point it at the mock.
type agent struct {
	name, title, npm string
	protocol         protocol
	// shell is the call that runs a command in dir, which is "" unless takesDir is set.
	shell    func(command, dir string) toolCall
	takesDir bool
	// overwrite are the calls with which its own tools replace a file's text, or
	// make a file if old is "".
	overwrite func(path, old, text string) []toolCall
	// second is a call of another file tool, or of another kind, that loses a file's text.
	second func(path, old string) toolCall
	// mcpTool is its name for the tool of the MCP server, if it is given that server.
	mcpTool string
	// remove is how a model would delete a tree under it, if not with rm -rf.
	remove string
	// refusal is part of what it says when its user's rule forbids a command.
	refusal string
	// closedSandbox is the setting, if there is one, under which it runs no hook, and a bash of its own choosing.
	closedSandbox string
	// rival is a settings file with a second hook that rewrites, if it takes rewrites.
	rival *file
	// farewell is the call that ends its run, if a last word does not.
	farewell *toolCall
	start    func(trial) launch
}

type launch struct {
	// before is a command that configures the agent.
	before []string
	// server starts the background server that an earlier use in a terminal would have left.
	server []string
	// argv starts it. Then comes batch, or interactive in a terminal.
	argv, batch, interactive []string
	env                      []string
	files                    []file
}

type file struct{ path, content string }

// cpu is this machine's name in the agents' binary packages.
var cpu = strings.Replace(runtime.GOARCH, "amd64", "x64", 1)

// call returns a call whose arguments are names and texts in turn. An empty
// text is left out.
func call(tool string, pairs ...string) toolCall {
	var fields []string
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			fields = append(fields, quote(pairs[i])+":"+quote(pairs[i+1]))
		}
	}
	return toolCall{tool: tool, input: "{" + strings.Join(fields, ",") + "}"}
}

// editBy is second for the agents whose tool replaces one string by another.
func editBy(tool string) func(path, old string) toolCall {
	return func(path, old string) toolCall {
		return call(tool, "file_path", path, "old_string", old, "new_string", "edited\n")
	}
}

// readThenWrite is overwrite for the agents that write a whole file, once they have read it.
func readThenWrite(read, write, pathKey string) func(path, old, text string) []toolCall {
	return func(path, old, text string) (calls []toolCall) {
		if old != "" {
			calls = append(calls, call(read, pathKey, path))
		}
		return append(calls, call(write, pathKey, path, "content", text))
	}
}
