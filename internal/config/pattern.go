package config

import (
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/fsx"
)

// Covers reports whether one of the patterns of skip_review or checkpoint_skip covers
// path. An absolute pattern is matched from /, and another from dir; one without a slash
// at any depth below dir. What lies inside a match is covered too.
func Covers(patterns []string, dir, path string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return covers(pattern, dir, path) })
}

func covers(pattern, dir, path string) bool {
	isBareName := !strings.Contains(strings.TrimRight(pattern, "/"), "/")
	pattern = filepath.Clean(pattern)
	names := strings.Split(pattern, "/")
	if filepath.IsAbs(pattern) {
		return matchesStart(names, strings.Split(path, "/"))
	}
	if !fsx.Within(path, dir) { // only **/NAME reaches there, and only for NAME itself
		endsAlike := matchesName(names[len(names)-1], filepath.Base(path))
		return names[0] == "**" && endsAlike && matchesStart(names, strings.Split(path, "/"))
	}
	if isBareName {
		names = []string{"**", pattern}
	}
	return matchesStart(names, strings.Split(strings.TrimPrefix(path[len(dir):], "/"), "/"))
}

// matchesStart matches the first names of a path. ** stands for any number of them.
func matchesStart(pattern, path []string) bool {
	switch {
	case len(pattern) == 0:
		return true
	case len(path) == 0:
		return false
	case pattern[0] == "**":
		return matchesStart(pattern[1:], path) || matchesStart(pattern, path[1:])
	}
	return matchesName(pattern[0], path[0]) && matchesStart(pattern[1:], path[1:])
}

func matchesName(pattern, name string) bool {
	matched, _ := filepath.Match(pattern, name)
	return matched
}
