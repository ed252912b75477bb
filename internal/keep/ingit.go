package keep

import (
	"slices"
	"strings"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
)

// Git is asked about so many files and bytes at most. A larger loss is announced unasked.
const (
	maxAsked      = 2000
	maxAskedBytes = 64 << 20
)

// LeaveOutWhatGitHas drops from Gone what git can give back, byte for byte, and
// what had no content.
func (e *Ending) LeaveOutWhatGitHas() {
	byRepository := map[string][]string{}
	slots := make([][]string, len(e.Gone))
	asked, bytes := 0, int64(0)
	for i, gone := range e.Gone {
		top, err := fsx.EntryAt(gone.slot)
		if err != nil {
			continue
		}
		fsx.Walk(top, fsx.Visitor{Visit: func(file fsx.Entry, _ error) bool {
			if file.Stat.Mode.IsFile() && file.Stat.Size > 0 {
				slots[i], asked, bytes = append(slots[i], file.Path), asked+1, bytes+file.Stat.Size
			}
			return asked <= maxAsked
		}})
		if asked > maxAsked || bytes > maxAskedBytes {
			return
		}
		if repository := places.Repository(fsx.Parent(gone.Path)); repository != "" {
			byRepository[repository] = append(byRepository[repository], slots[i]...)
		}
	}
	safe := map[string]bool{}
	for repository, files := range byRepository {
		files = slices.DeleteFunc(files, func(path string) bool { return strings.ContainsAny(path, "\r\n") })
		for i, answer := range askGit(repository, files) {
			safe[files[i]] = !strings.HasSuffix(answer, " missing")
		}
	}
	var still []Gone
	for i, gone := range e.Gone {
		if slices.ContainsFunc(slots[i], func(path string) bool { return !safe[path] }) {
			still = append(still, gone)
		}
	}
	if e.Gone = still; len(still) == 0 {
		e.More = 0 // as far as was looked, git has it all
	}
}

// askGit returns what `git cat-file` says of the content of each file, or nil.
func askGit(repository string, files []string) []string {
	input := files
	for _, args := range [][]string{{"hash-object", "--no-filters", "--stdin-paths"}, {"cat-file", "--batch-check"}} {
		question := git(repository, args...)
		question.Stdin = strings.NewReader(strings.Join(input, "\n") + "\n")
		answer, err := question.Output()
		if input = strings.Split(strings.TrimSuffix(string(answer), "\n"), "\n"); err != nil || len(input) != len(files) {
			return nil
		}
	}
	return input
}
