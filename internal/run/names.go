package run

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/fsx"
)

// Names returns the absolute, clean paths that the line names and may write to, whether
// or not they exist. Wildcards are matched now, and no link is followed.
func (r *Reading) Names() []string { return pathsOf(slices.Concat(r.targets, r.names)) }

// Targets returns those of Names that a redirection would truncate.
func (r *Reading) Targets() []string { return pathsOf(r.targets) }

// Dirs returns the directories that cd, pushd, git -C or make -C may lead to.
func (r *Reading) Dirs() []string { return r.entered }

func pathsOf(names []redirection) (paths []string) {
	seen := map[string]bool{}
	for _, name := range names {
		found := matched([]redirection{name})
		if len(found) > 1 {
			found = slices.DeleteFunc(found[1:], func(match redirection) bool {
				return filepath.Base(match.path)[0] == '.' && filepath.Base(name.name)[0] != '.'
			})
		}
		for _, match := range found {
			if len(paths) == mostValues {
				return paths
			}
			if path := filepath.Clean(match.path); !seen[path] && !isKernels(path) {
				seen[path] = true
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// isKernels reports whether a path stands for a device or a process, and not for a file.
func isKernels(path string) bool {
	if fsx.Within(path, "/dev") {
		return !fsx.Within(path, "/dev/shm")
	}
	return fsx.Within(path, "/proc") || fsx.Within(path, "/sys")
}

func (r *Reading) name(values ...string) {
	for _, value := range values {
		if value == "" || strings.Contains(value, "\n") {
			continue
		}
		for _, place := range r.places(value) {
			if len(r.names) < mostValues {
				r.names = append(r.names, redirection{path: place, name: value})
			}
		}
	}
}

func (r *Reading) nameAssigned(a *syntax.Assign) {
	if a.Name != nil && a.Value != nil {
		r.nameValue(a.Name.Value, r.values(a.Value)...)
	}
}

func (r *Reading) nameValue(variable string, values ...string) {
	if variable == Var {
		r.optsOut = r.optsOut || slices.Contains(values, "off")
	} else {
		r.name(values...)
	}
}

// nameArguments notes the paths among a command's words.
func (r *Reading) nameArguments(call []*syntax.Word) {
	var words []string
	for _, word := range call {
		values := r.values(withBraces(word))
		if len(values) == 0 {
			values = []string{""}
		}
		if len(words) < mostValues {
			words = append(words, values...)
		}
	}
	for len(words) > 0 && runsAnother(filepath.Base(words[0])) {
		for words = words[1:]; len(words) > 0; words = words[1:] {
			variable, value, assigns := strings.Cut(words[0], "=")
			if strings.ContainsAny(words[0], " \t\n;") {
				r.nameNested(words[0])
			} else if assigns {
				r.nameValue(variable, value)
			} else if strings.TrimLeft(words[0], "-0123456789") == words[0] {
				break
			}
		}
	}
	if len(words) == 0 || alwaysReads(words[0]) || readsWith(words[0], words[1:]) {
		return
	}
	for i, word := range words[1:] {
		if words[i] == "-C" && word != "" && (words[0] == "git" || words[0] == "make") {
			for _, dir := range r.places(word) {
				r.entered = appendNew(r.entered, filepath.Clean(dir))
			}
		}
		if _, value, found := strings.Cut(word, "="); found {
			if strings.HasPrefix(value, "~/") {
				value = r.getenv("HOME") + value[1:]
			}
			r.name(value)
		} else if !strings.HasPrefix(word, "-") {
			r.name(word)
		}
	}
}

func (r *Reading) nameNested(text string) {
	inner := &Reading{getenv: r.getenv, dirs: slices.Clone(r.dirs), assigned: r.assigned, depth: r.depth}
	inner.read(text)
	if len(r.names) < mostValues {
		r.names = slices.Concat(r.names, inner.names, inner.targets)
	}
}

func runsAnother(name string) bool {
	return name != "find" && slices.Contains(runners[:], name) || slices.Contains([]string{"sudo", "doas", "eval", "command"}, name)
}

// mayExpand reports whether braces or brackets may turn into other words than are written.
func mayExpand(call *syntax.CallExpr) bool {
	return slices.ContainsFunc(call.Args[1:], func(word *syntax.Word) bool {
		return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
			lit, ok := part.(*syntax.Lit)
			return ok && strings.ContainsAny(lit.Value, "{[")
		})
	})
}
