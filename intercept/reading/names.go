package reading

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"safesh/intercept"
	"safesh/internal/fsx"
)

// maxPaths bounds each list of paths.
const maxPaths = 2000

// A pathList collects paths in order, each once.
type pathList struct {
	*intercept.Expander
	paths []string
	seen  map[string]bool
}

func (e *Effects) newList() *pathList {
	return &pathList{Expander: e.expander(), seen: map[string]bool{}}
}

func (list *pathList) add(paths ...string) {
	for _, path := range paths {
		if len(list.paths) < maxPaths && !list.seen[path] && !isPseudoFile(path) {
			list.seen[path] = true
			list.paths = append(list.paths, path)
		}
	}
}

// isPseudoFile reports whether a path stands for a device or a process, and not for a file.
func isPseudoFile(path string) bool {
	if fsx.Within(path, "/dev") {
		return !fsx.Within(path, "/dev/shm")
	}
	return fsx.Within(path, "/proc") || fsx.Within(path, "/sys")
}

// pathsOf returns all that a word may name.
func (list *pathList) pathsOf(word intercept.Value) (paths []string) {
	for _, text := range list.Texts(word) {
		paths = append(paths, list.Paths(text, word)...)
	}
	return paths
}

// Names returns the absolute, clean paths that the line names and may write to, whether
// or not they exist. Wildcards are matched now, and no link is followed.
func (e *Effects) Names() []string {
	list := e.newList()
	for _, redirection := range e.Trace.Redirections {
		e.addTarget(list, redirection)
	}
	for _, c := range e.Trace.Commands {
		if takesNoPaths(c) {
			continue
		}
		arrivals, isPlain := list.arrivals(c)
		if isPlain { // what else changes in their folder is not its doing
			c.Operands = c.Operands[:len(c.Operands)-1]
		}
		e.addOperands(list, c)
		list.add(arrivals...)
		list.add(list.siblings(c)...)
	}
	for _, assignment := range e.Trace.Assignments {
		if assignment.Name != "PATH" && !onlyFormats(assignment.Name) {
			list.add(list.pathsOf(assignment.Value)...)
		}
	}
	return list.paths
}

// Shredded returns those of Names that the line gives to shred, perhaps after it has moved them.
func (e *Effects) Shredded() []string {
	list := e.newList()
	for i, c := range e.Trace.Commands {
		if filepath.Base(c.Name()) == "shred" {
			operands := e.newList()
			e.addOperands(operands, c)
			e.addWithFormerNames(list, operands.paths, i)
		}
	}
	return list.paths
}

// takesNoPaths reports whether a command writes to none of its arguments.
func takesNoPaths(c intercept.Command) bool {
	switch name := SystemName(c.Name()); name {
	case "eval", "trap", "set", "shopt", "unset", "read", "kill", "wait", "command", "builtin":
		return true
	default:
		return OnlyReads(name) || (c.Known && readsWith(name, c.Args()))
	}
}

func (e *Effects) addOperands(list *pathList, c intercept.Command) {
	for _, word := range c.Operands {
		for _, text := range list.Texts(word) {
			if len(list.paths) == maxPaths {
				return
			}
			_, value, assigns := strings.Cut(text, "=")
			// What looks like an option or a setting is a name only if there is such a file.
			for _, path := range list.Paths(text, word) {
				if (!assigns && text[0] != '-') || fsx.Exists(path) {
					list.add(path)
				}
			}
			list.add(list.Paths(cmp.Or(e.withHome(value), joinedPath(text)), word)...)
		}
	}
}

// withHome expands a tilde that bash leaves to the program.
func (e *Effects) withHome(path string) string {
	if strings.HasPrefix(path, "~/") {
		return e.getenv("HOME") + path[1:]
	}
	return path
}

// joinedPath returns the value of a short option such as -o../out, if that leads out of the directory.
func joinedPath(word string) string {
	options, isOption := strings.CutPrefix(word, "-")
	value := strings.TrimLeftFunc(options, unicode.IsLetter)
	if isOption && leadsOut(value) {
		return value
	}
	return ""
}

func leadsOut(path string) bool {
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, "../")
}

// Dirs returns the directories that cd, pushd, git -C or make -C may lead to, and the worktrees that git is to remove.
func (e *Effects) Dirs() []string {
	list := e.newList()
	for _, move := range e.Trace.Moves {
		list.add(list.pathsOf(move)...)
	}
	for _, c := range e.Trace.Commands {
		list.add(ownDirs(list, c)...)
		list.add(removedWorktrees(list, c)...)
	}
	return list.paths
}

// ownDirs returns where the -C of git or make leads.
func ownDirs(list *pathList, c intercept.Command) []string {
	name := filepath.Base(c.Name())
	for i := 1; i < len(c.Operands) && (name == "git" || name == "make"); i++ {
		option := c.Operands[i-1].Text()
		if option == "-C" {
			return list.pathsOf(c.Operands[i])
		}
		if name == "git" && isOperand(option) && !strings.Contains(option, "=") {
			break // git commit -C names a commit
		}
	}
	return nil
}

func removedWorktrees(list *pathList, c intercept.Command) (paths []string) {
	at := slices.IndexFunc(c.Operands, func(word intercept.Value) bool { return word.Text() == "worktree" })
	if filepath.Base(c.Name()) != "git" || at < 0 || at+1 == len(c.Operands) || c.Operands[at+1].Text() != "remove" {
		return nil
	}
	for _, word := range c.Operands[at+2:] {
		if isOperand(word.Text()) {
			paths = append(paths, list.pathsOf(word)...)
		}
	}
	return paths
}
