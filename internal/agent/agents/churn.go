package agents

import (
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/fsx"
)

var (
	// authored are the folders at the top of an agent's own that hold what its
	// user wrote, as do the Markdown files and scripts there.
	authored = [...]string{
		"agent", "agents", "command", "commands", "extensions", "hooks", "instructions", "output-styles", "plans",
		"plugin", "policies", "prompts", "rules", "scripts", "skill", "skills", "themes", "tool", "tools", "workflows",
	}
	// precious folders hold work at whatever depth they lie.
	precious = [...]string{"memories", "memory", "worktree", "worktrees"}
)

// Churn tells the agents' own caches, logs and settings from other files.
type Churn struct{ places []string }

// FindChurn locates every agent's folders, for a user with that home and
// environment. It resolves links, at about a hundred system calls.
func FindChurn(home string, getenv func(string) string) Churn {
	var c Churn
	for _, a := range table {
		for _, folder := range append([]Folder{a.Home}, a.Own...) {
			path := folder.Path(home, getenv)
			// A variable that names home itself must not make all of it routine.
			if path == "" || path == "/" || fsx.Within(home, path) {
				continue
			}
			c.places = append(c.places, path)
			if real := fsx.Physical(path); real != path && real != "/" && !fsx.Within(fsx.Physical(home), real) {
				c.places = append(c.places, real)
			}
		}
	}
	return c
}

// Holds reports whether an absolute, clean path is an agent's own churn. An
// agent's folder as a whole is not, since it holds what its user wrote too.
// It makes no system call.
func (c Churn) Holds(path string) bool {
	for _, place := range c.places {
		rest, found := strings.CutPrefix(path, place)
		switch {
		case !found:
		case filepath.Ext(place) == ".json" && (rest == "" || rest[0] == '.'):
			return true // a file, with its backups, locks and temporary copies
		case strings.HasPrefix(rest, "/"):
			return !isAuthored(strings.Split(rest[1:], "/"))
		}
	}
	return false
}

func isAuthored(names []string) bool {
	// Deeper down, plugins has what the agent has downloaded.
	isAtTop := len(names) == 1 || (len(names) == 2 && names[0] == "plugins")
	extension := strings.ToLower(filepath.Ext(names[len(names)-1]))
	switch {
	case isAtTop && slices.Contains([]string{".md", ".sh", ".py", ".js", ".mjs", ".ts"}, extension):
		return true
	case slices.Contains(authored[:], names[0]):
		return len(names) == 1 || names[1] != ".system" // which the agent unpacks there
	}
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(precious[:], name) })
}
