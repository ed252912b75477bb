package history

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/git"
)

// The files of a stack of reftables only have a meaning together. This file tells them, and whether they are all there.

func isInStackFolder(path string) bool {
	return filepath.Base(filepath.Dir(path)) == filepath.Dir(git.TableList)
}

func isTable(path string) bool { return isInStackFolder(path) && strings.HasSuffix(path, ".ref") }

func isTableList(path string) bool {
	return strings.HasSuffix(path, "/"+git.TableList) && isInGit(path)
}

// stubHead is what the file HEAD has beside a stack. Git knows a repository or a worktree by that file.
const stubHead = "ref: refs/heads/.invalid\n"

// stackOwner returns the git folder, or the worktree's, whose stack a path would belong to, or "".
func stackOwner(path string) string {
	switch {
	case isInStackFolder(path):
		return filepath.Dir(filepath.Dir(path))
	case filepath.Base(path) == "HEAD":
		return filepath.Dir(path)
	}
	return ""
}

// hasBrokenStack reports whether a git folder lacks a part of one. Git can then read no ref.
func hasBrokenStack(folder string) bool {
	path := fsx.Join(folder, git.TableList)
	list, head := fsx.ReadSmall(fsx.Cwd, path), fsx.ReadSmall(fsx.Cwd, fsx.Join(folder, "HEAD"))
	if list == "" || head == "" {
		return list != "" || head == stubHead
	}
	isMissing := func(name string) bool { return !fsx.Exists(fsx.Join(fsx.Parent(path), name)) }
	return slices.ContainsFunc(strings.Fields(list), isMissing) && fsx.ReadSmall(fsx.Cwd, path) == list // or git has just merged them
}

// holdBrokenStacks is for a plan that takes back the files of a stack by their bytes, as when they are named.
func (p *planner) holdBrokenStacks() {
	folders := fsx.PathSet{}
	for _, a := range p.Actions() {
		if a.update == nil && isInStackFolder(a.Path) && isInGit(a.Path) {
			folders[stackOwner(a.Path)] = true
		}
	}
	for folder := range folders {
		path := fsx.Join(folder, git.TableList)
		names, _ := p.history.Content(path, p.view.hashedAt(path)) // what is not kept does not come back
		isMissing := func(name string) bool { return !p.view.at(fsx.Join(fsx.Parent(path), name)).Exists() }
		if slices.ContainsFunc(strings.Fields(string(names)), isMissing) {
			p.Conflicts = append(p.Conflicts, Obstacle{path, errors.New("it would name a table that is not there, and git could read no ref")})
			p.Rounds = nil
		}
	}
}
