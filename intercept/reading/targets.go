package reading

import (
	"path/filepath"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/internal/fsx"
)

// Targets returns the files that a redirection would truncate, and those that a copy or a move
// into a folder would replace.
func (e *Effects) Targets() []string {
	list := e.newList()
	list.add(e.targets(false)...)
	for _, c := range e.Trace.Commands {
		arrivals, _ := list.arrivals(c)
		list.add(slices.DeleteFunc(arrivals, func(path string) bool { return !fsx.Exists(path) })...)
	}
	return list.paths
}

// JobTargets returns those of Targets that a job opens, which the line does not wait for.
func (e *Effects) JobTargets() []string { return e.targets(true) }

func (e *Effects) targets(ofJobs bool) []string {
	list := e.newList()
	for i, redirection := range e.Trace.Redirections {
		inJob := redirection.InJob || (e.callsFromJob && i >= e.ownRedirections)
		if !redirection.Appends && (inJob || !ofJobs) {
			e.addTarget(list, redirection)
		}
	}
	return list.paths
}

func (e *Effects) addTarget(list *pathList, redirection intercept.Redirection) {
	e.addWithFormerNames(list, list.pathsOf(redirection.Target), redirection.After)
}

// addWithFormerNames adds some paths, and the names that they may have had before the mv commands
// among the line's first so many. It is under those that their text is kept.
func (e *Effects) addWithFormerNames(list *pathList, paths []string, commands int) {
	const farthest, most = 100, 20
	list.add(paths...)
	for _, c := range slices.Backward(e.Trace.Commands[max(commands-farthest, 0):commands]) {
		if last := len(c.Operands) - 1; c.Name() == "mv" && c.Known && last > 0 {
			for _, source := range c.Operands[:last] {
				sources := list.pathsOf(source)
				paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(sources, path) }) // it was another file then
				if len(paths) < most {
					former := formerNames(paths, sources, list.pathsOf(c.Operands[last]))
					list.add(former...)
					paths = append(paths, former...)
				}
			}
		}
	}
}

// formerNames returns where paths were before a source was moved to a destination.
func formerNames(paths, sources, destinations []string) (names []string) {
	for i := range min(len(sources), len(destinations)) {
		// What is moved takes the new name, or goes into a folder of that name.
		for _, moved := range [...]string{destinations[i], filepath.Join(destinations[i], filepath.Base(sources[i]))} {
			for _, path := range paths {
				if rest, ok := strings.CutPrefix(path+"/", moved+"/"); ok {
					names = append(names, filepath.Join(sources[i], rest))
				}
			}
		}
	}
	return names
}
