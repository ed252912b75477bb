package history

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

// Ignored returns the paths among a request's edits that git ignores, or did before they were made. Where
// it gives no answer, every file of that repository counts.
func (h *History) Ignored(request Request, edits []Operation) fsx.PathSet {
	byRepository, repositories := map[string][]string{}, map[string]string{}
	var paths []string
	for _, o := range edits {
		dir := fsx.Parent(o.Path)
		if _, known := repositories[dir]; !known {
			repositories[dir] = places.Repository(dir)
		}
		byRepository[repositories[dir]] = append(byRepository[repositories[dir]], o.Path)
		if fsx.Within(o.Path, h.Store.Project) {
			paths = append(paths, o.Path)
		}
	}
	delete(byRepository, "")
	var ignored []string
	add := func(among, some []string, err error) {
		if err != nil {
			some = among
		}
		ignored = append(ignored, some...)
	}
	for top, paths := range byRepository {
		some, err := git.Ignored(top, paths)
		add(paths, some, err)
	}
	if rules := h.formerRules(request, paths); len(rules) > 0 {
		own, common := git.Folders(h.Store.Project)
		index, _ := git.ReadIndex(own, git.FormatOf(common))
		paths = slices.DeleteFunc(paths, func(path string) bool { return len(index.At(strings.TrimPrefix(path, h.Store.Project+"/"))) > 0 })
		some, err := git.IgnoredBy(rules, h.Store.Project, paths)
		add(paths, some, err)
	}
	return pathSet(ignored)
}

// formerRules returns what each .gitignore above some paths had at first, or nil if none has changed since a request began.
func (h *History) formerRules(request Request, paths []string) map[string][]byte {
	folders := fsx.PathSet{}
	for _, path := range paths {
		folders.AddAbove(path)
	}
	var files []string
	for dir := range folders {
		if fsx.Within(dir, h.Store.Project) {
			files = append(files, fsx.Join(dir, ".gitignore"))
		}
	}
	if len(files) == 0 {
		return nil
	}
	records := append(slices.Collect(h.Store.RecordsWhere(request.oldest().Name, nil)), request.oldest())
	batches, _ := h.Read(slices.DeleteFunc(records, func(r *store.Record) bool { return !MayTouch(r, h.Store.Project) }), files)
	if len(batches) == 0 {
		return nil
	}
	rules, renamed := map[string][]byte{}, renamedBy(batches)
	for _, file := range files {
		if content, err := os.ReadFile(newPath(file, renamed)); err == nil {
			rules[file] = content
		}
	}
	for _, c := range slices.Concat(batches...) {
		if content, _ := h.Content(c.Path, c.Before); len(content) > 0 && filepath.Base(c.Path) == ".gitignore" {
			rules[c.Path] = content
		}
	}
	return rules
}
