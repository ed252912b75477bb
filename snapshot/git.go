package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/regen"
)

const (
	// gitLimit is the time that git has for all its answers.
	gitLimit = 3 * time.Second
	// gitDirLimit is the number of repositories that are asked about.
	gitDirLimit = 40
	// gitPathLimit allows for submodules, each with a .git and a git directory elsewhere.
	gitPathLimit = 2 * gitDirLimit
	// pathspecLimit is the number of roots that are named to git. With more,
	// it is asked about the whole repository.
	pathspecLimit = 200
)

// A Group is a number of paths, and the first few of them.
type Group struct {
	Count    int64
	Examples []string
}

func (g *Group) add(path string, count int64) {
	g.Count += count
	if count > 0 && len(g.Examples) < 3 {
		g.Examples = append(g.Examples, path)
	}
}

// Risk is what git could not give back after a deletion.
type Risk struct {
	Untracked, Modified, Ignored Group
	// Unversioned are files outside any repository.
	Unversioned Group
	// Repositories, or worktrees, go whole and hold work that no remote will have.
	Repositories Group
	// Unknown is why git gave no full answer. The groups are then lower bounds.
	Unknown error
}

// AskGit finds what in a tree, walked with sizes, exists nowhere else. If the
// walk exempted the folders that a tool regenerates, it passes over them too.
func AskGit(ctx context.Context, tree Tree) Risk {
	ctx, cancel := context.WithTimeout(ctx, gitLimit)
	defer cancel()
	q := &gitQuery{ctx: ctx, all: newDeletion(tree.Parts), exempt: tree.exempt, generated: map[string]bool{}}
	repositories := repositoriesAt(tree.gitPaths, q.all)
	if len(repositories) > gitDirLimit || len(tree.gitPaths) > gitPathLimit {
		q.Unknown = fmt.Errorf("there are more than %d repositories", gitDirLimit)
	}
	// A git directory of any other name may be a folder with the user's files in it too.
	own := slices.DeleteFunc(slices.Clone(tree.gitPaths), func(path string) bool { return !strings.HasSuffix(path, ".git") })
	var tops []string
	enclosed := map[string][]Part{}
	repositoryAround := map[string]string{}
	for _, part := range tree.Parts {
		path := part.Root.Path
		top, isKnown := repositoryAround[fsx.Parent(path)]
		if !isKnown {
			top = places.Repository(fsx.Parent(path))
			repositoryAround[fsx.Parent(path)] = top
		}
		switch {
		case slices.Contains(own, path), slices.Contains(own, path+"/.git"):
		case top == "":
			q.Unversioned.add(path, part.files()-q.filesOfRepositories(own, path))
		case slices.Contains(q.all.around(part), identityAt(top+"/.git")):
			q.Ignored.add(path, part.files())
		default:
			if enclosed[top] == nil {
				tops = append(tops, top)
			}
			enclosed[top] = append(enclosed[top], part)
		}
	}
	for _, top := range tops {
		q.status(top, enclosed[top])
	}
	for _, r := range repositories {
		q.repository(r)
	}
	return q.Risk
}

type gitQuery struct {
	Risk
	ctx       context.Context
	all       *deletion
	exempt    bool
	generated map[string]bool // for regen.Inside
}

// ask returns git's answer about the repository at dir itself, never one above it.
func (q *gitQuery) ask(dir string, args ...string) string {
	command := git.Command{Dir: dir, Args: args, Env: []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}}
	out, err := command.OutputContext(q.ctx)
	if errors.Is(err, git.ErrTimeout) {
		err = fmt.Errorf("git did not answer within %v", gitLimit)
	}
	if err != nil {
		q.Unknown = cmp.Or(q.Unknown, err)
		return ""
	}
	return string(out)
}

// pathspecs narrows git's answer to parts, however their names are spelled. git folds
// the case of ASCII alone, so any other name leaves the answer whole.
func pathspecs(top string, parts []Part) (specs []string) {
	if len(parts) > pathspecLimit {
		return nil
	}
	for _, part := range parts {
		name, _ := filepath.Rel(top, part.Root.Path) // both are absolute
		if strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
			return nil
		}
		specs = append(specs, ":(literal,icase)"+name)
	}
	return specs
}

// status sorts the files that go from a work tree by what git knows. parts are those
// inside it; there are none if it goes whole.
func (q *gitQuery) status(top string, parts []Part) {
	args := append([]string{
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all", "--",
	}, pathspecs(top, parts)...)
	inside := q.all.byFolder(parts)
	for row := range strings.SplitSeq(q.ask(top, args...), "\x00") {
		if len(row) < 4 {
			continue
		}
		code := row[:2]
		path := filepath.Join(top, row[3:])
		isDir := strings.HasSuffix(row, "/")
		notTracked := code == "!!" || code == "??"
		switch {
		case code == "!!" && isDir:
			q.addFolder(&q.Ignored, path, inside)
		case !q.all.holds(path), isDir: // a folder is a repository of its own
		case notTracked && q.exempt && regen.Inside(path, q.generated):
		case code == "!!":
			q.Ignored.add(path, 1)
		case code == "??":
			q.Untracked.add(path, 1)
		case code[1] != 'D' && code != "D ", code == "UD" && fsx.Exists(path): // the other side of a merge has deleted it
			q.Modified.add(path, 1)
		}
	}
	q.addSkippedFiles(top, inside)
}

// addFolder adds the files of a folder to a group, as far as they go.
func (q *gitQuery) addFolder(group *Group, path string, inside map[Identity][]*Part) {
	if q.all.holds(filepath.Dir(path)) {
		group.add(path+"/", q.filesIn(path))
		return
	}
	for _, part := range inside[identityAt(path)] {
		group.add(part.Root.Path, part.files())
	}
}

// filesOfRepositories counts the files of the repositories beneath path.
func (q *gitQuery) filesOfRepositories(dirs []string, path string) (files int64) {
	var tops []string
	for _, dir := range dirs {
		if top := strings.TrimSuffix(dir, "/.git"); fsx.Within(top, path) {
			tops = append(tops, top)
		}
	}
	for _, top := range fsx.Outermost(tops) {
		files += q.filesIn(top)
	}
	return files
}

func (q *gitQuery) filesIn(dir string) int64 {
	tree, err := Walk(q.ctx, Root{Path: dir}, WalkOptions{ExemptGenerated: q.exempt})
	if err != nil {
		q.Unknown = cmp.Or(q.Unknown, err)
		return 0
	}
	return tree.Parts[0].files()
}
