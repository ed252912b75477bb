package git

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"safesh/internal/fsx"
)

// Ignored returns those of some paths that a work tree ignores. They need not exist.
func Ignored(top string, paths []string) ([]string, error) { return checkIgnore(top, paths) }

// IgnoredByRules is Ignored whatever git tracks. That spares a search of the index for each path.
func IgnoredByRules(top string, paths []string) ([]string, error) {
	return checkIgnore(top, paths, "--no-index")
}

func checkIgnore(top string, paths []string, flags ...string) ([]string, error) {
	const noneIgnored = 1
	input := strings.NewReader(strings.Join(paths, "\x00"))
	listing, err := Command{Dir: top, Args: append([]string{"check-ignore", "-z", "--stdin"}, flags...), Stdin: input}.Output()
	if exit, ok := errors.AsType[*ExitError](err); ok && exit.Status == noneIgnored {
		return nil, nil
	}
	return strings.FieldsFunc(string(listing), func(r rune) bool { return r == 0 }), err
}

// IgnoresFolder reports whether a repository, which may be "", ignores a folder and tracks nothing in it.
func IgnoresFolder(top, dir string) bool {
	if top == "" {
		return false
	}
	ignored, _ := Ignored(top, []string{dir + "/", dir + "/any"}) // a blank line with CRLF matches the first
	return len(ignored) == 2
}

// IgnoredBy is Ignored for a folder whose only rules are some files with their contents, by their paths.
func IgnoredBy(rules map[string][]byte, top string, paths []string) (ignored []string, err error) {
	scratch, err := os.MkdirTemp("", "safesh-rules-")
	if err != nil {
		return nil, fmt.Errorf("make a folder for git's rules: %w", err)
	}
	defer os.RemoveAll(scratch)
	_, err = Command{Dir: scratch, Args: []string{"init", "-q", "--template="}}.Output()
	for path, content := range rules {
		if fsx.Within(path, top) {
			file := fsx.Rebase(path, top, scratch)
			err = errors.Join(err, os.MkdirAll(fsx.Parent(file), 0o700), os.WriteFile(file, content, 0o600))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("lay out git's rules: %w", err)
	}
	paths = slices.Clone(paths)
	for i, path := range paths {
		paths[i] = fsx.Rebase(path, top, scratch)
	}
	ignored, err = Ignored(scratch, paths)
	for i, path := range ignored {
		ignored[i] = fsx.Rebase(path, scratch, top)
	}
	return ignored, err
}
