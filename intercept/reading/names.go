package reading

import (
	"path/filepath"
	"strings"

	"safesh/intercept"
	"safesh/internal/fsx"
)

// mostPaths bounds each list of paths.
const mostPaths = 2000

// A pathList collects paths in order, each once.
type pathList struct {
	*intercept.Expander
	paths []string
	seen  map[string]bool
}

func (l *Effects) newList() *pathList {
	return &pathList{Expander: l.expander(), seen: map[string]bool{}}
}

func (list *pathList) add(paths ...string) {
	for _, path := range paths {
		if len(list.paths) < mostPaths && !list.seen[path] && !isKernels(path) {
			list.seen[path] = true
			list.paths = append(list.paths, path)
		}
	}
}

// isKernels reports whether a path stands for a device or a process, and not for a file.
func isKernels(path string) bool {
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
func (l *Effects) Names() []string {
	list := l.newList()
	for _, redirection := range l.Trace.Redirections {
		l.addTarget(list, redirection)
	}
	for _, c := range l.Trace.Commands {
		if !takesNoPaths(c) {
			l.addOperands(list, c)
		}
	}
	for _, assignment := range l.Trace.Assignments {
		if assignment.Name != "PATH" && !onlyFormats(assignment.Name) {
			list.add(list.pathsOf(assignment.Value)...)
		}
	}
	return list.paths
}

// Shredded returns those of Names that the line gives to shred.
func (l *Effects) Shredded() []string {
	list := l.newList()
	for _, c := range l.Trace.Commands {
		if filepath.Base(c.Name()) == "shred" && c.Known {
			l.addOperands(list, c)
		}
	}
	return list.paths
}

// takesNoPaths reports whether a command writes to none of its arguments.
func takesNoPaths(c intercept.Command) bool {
	switch name := filepath.Base(c.Name()); name {
	case "eval", "trap", "set", "shopt", "unset", "read", "kill", "wait", "test", "[", "printf":
		return true
	default:
		return alwaysReads(name) || (c.Known && readsWith(name, c.Args()))
	}
}

func (l *Effects) addOperands(list *pathList, c intercept.Command) {
	for _, word := range c.Operands {
		for _, text := range list.Texts(word) {
			if len(list.paths) == mostPaths {
				return
			}
			_, value, assigns := strings.Cut(text, "=")
			// What looks like an option or a setting is a name only if there is such a file.
			for _, path := range list.Paths(text, word) {
				if (!assigns && text[0] != '-') || fsx.Exists(path) {
					list.add(path)
				}
			}
			if strings.HasPrefix(value, "~/") {
				value = l.getenv("HOME") + value[1:]
			}
			list.add(list.Paths(value, word)...)
		}
	}
}

// Dirs returns the directories that cd, pushd, git -C or make -C may lead to.
func (l *Effects) Dirs() []string {
	list := l.newList()
	for _, move := range l.Trace.Moves {
		list.add(list.pathsOf(move)...)
	}
	for _, c := range l.Trace.Commands {
		list.add(ownDirs(list, c)...)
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
