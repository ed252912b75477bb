package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/fsx"
)

// Ignored returns those of some paths that a work tree ignores. They need not exist.
func Ignored(top string, paths []string) ([]string, error) {
	const noneIgnored = 1
	input := strings.NewReader(strings.Join(paths, "\x00"))
	listing, err := Command{Dir: top, Args: []string{"check-ignore", "-z", "--stdin"}, Stdin: input}.Output()
	if exit, ok := errors.AsType[*ExitError](err); ok && exit.Status == noneIgnored {
		return nil, nil
	}
	return strings.FieldsFunc(string(listing), func(r rune) bool { return r == 0 }), err
}

// IgnoresAllIn reports whether a repository, which may be "", ignores whatever people may put in a folder.
func IgnoresAllIn(top, dir string) bool {
	if top == "" {
		return false
	}
	// Not dir/ itself, which a blank line matches in a file with CRLF.
	args := []string{"check-ignore", "-z", "--verbose", "--no-index", "--stdin"}
	answer, err := Command{Dir: top, Args: args, Stdin: strings.NewReader(dir + "/any")}.Output()
	fields := strings.Split(string(answer), "\x00") // the rule's file, its line and its pattern
	if err != nil || len(fields) < 3 || strings.HasPrefix(fields[2], "!") {
		return false
	}
	if !strings.HasSuffix(fields[2], "*") { // no later rule can make an exception in a folder that is ignored itself
		return true
	}
	rules, _ := os.ReadFile(filepath.Join(top, fields[0]))
	return !slices.ContainsFunc(strings.Fields(string(rules)), func(rule string) bool {
		isForThere := fields[2] == "*" || strings.Contains(rule, filepath.Base(dir)+"/")
		name, isException := strings.CutPrefix(rule, "!")
		return isException && isForThere && !strings.HasPrefix(filepath.Base(name), ".") // as .gitkeep is
	})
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
