package fsx

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"
)

// Upwards yields a clean, absolute path and then its ancestors, nearest first.
func Upwards(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for path := path; filepath.IsAbs(path) && yield(path) && path != "/"; {
			path = Parent(path)
		}
	}
}

// Lineage lists the ancestors of a path from the top down, and then the path.
func Lineage(path string) []string {
	paths := slices.Collect(Upwards(path))
	slices.Reverse(paths)
	return paths
}

// Parent is filepath.Dir for a path that is clean and absolute already.
func Parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 1)] }

// Join is filepath.Join for a clean folder and a plain name.
func Join(dir, name string) string {
	if dir == "/" {
		return dir + name
	}
	return dir + "/" + name
}

// Within reports whether a clean path is dir or lies beneath it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}

// Rebase returns where path is once the folder from has become to.
func Rebase(path, from, to string) string {
	if from == to || !Within(path, from) {
		return path
	}
	return filepath.Join(to, path[len(from):])
}

// Common returns the deepest path that both are Within.
func Common(a, b string) string {
	for dir := range Upwards(a) {
		if Within(b, dir) {
			return dir
		}
	}
	return "/"
}

// ComparePaths orders paths so that all that lies in a folder comes right after it.
func ComparePaths(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return int(a[i]) - int(b[i])
		}
	}
	return len(a) - len(b)
}

// Physical resolves the links in as much of an absolute path as exists, and spells that as the disk does.
func Physical(path string) string {
	for existing := range Upwards(filepath.Clean(path)) {
		if resolved, err := filepath.EvalSymlinks(existing); err == nil {
			return Rebase(filepath.Clean(path), existing, new(Speller).Spell(resolved))
		}
	}
	return path
}

// A PathSet holds clean, absolute paths.
type PathSet map[string]bool

// AddAbove adds each folder that a path lies in, to a set that has only such folders.
func (set PathSet) AddAbove(path string) {
	for dir := range Upwards(Parent(path)) {
		if set[dir] {
			return
		}
		set[dir] = true
	}
}

// Covering returns the nearest member that is path or holds it.
func (set PathSet) Covering(path string) (member string, found bool) {
	if len(set) == 0 {
		return "", false
	}
	for ancestor := range Upwards(path) {
		if set[ancestor] {
			return ancestor, true
		}
	}
	return "", false
}

// Covers reports whether path is a member, or lies inside one.
func (set PathSet) Covers(path string) bool {
	_, found := set.Covering(path)
	return found
}

// Outermost sorts paths, and leaves out each that lies in another or repeats it.
func Outermost(paths []string) (outer []string) {
	slices.SortFunc(paths, ComparePaths)
	for _, path := range paths {
		if len(outer) == 0 || !Within(path, outer[len(outer)-1]) {
			outer = append(outer, path)
		}
	}
	return outer
}
