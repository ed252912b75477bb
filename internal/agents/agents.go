// Package agents is what safesh knows about coding agents, as plain data: the
// signs that show one, the wrapper that it puts around a command, its settings
// and hooks, and the folders that it keeps for itself. It imports nothing of
// safesh's, and costs nothing at start-up.
//
// To add an agent, describe it in a file of its own and list it in the table.
package agents

var table = [...]*Profile{&claude, &cline, &codex, &copilot, &cursor, &gemini, &opencode, &pi, &qwen}

// A Profile describes one agent.
type Profile struct {
	// Name is the agent on safesh's command line, and in a session.
	Name  string
	Title string
	Signs Signs
	// Home holds its settings, and Own are the other places that it writes for itself.
	Home Folder
	Own  []Folder
}

// Signs are the variables that an agent puts in the environment of its commands.
// Either may be "".
type Signs struct {
	// Conversation holds an id, and Mark only says that the agent is there.
	Conversation, Mark string
}

// All returns every agent. The order is part of a session's name.
func All() []*Profile { return table[:] }

// Named returns the agent with that name, or nil.
func Named(name string) *Profile {
	for _, a := range table {
		if a.Name == name {
			return a
		}
	}
	return nil
}
