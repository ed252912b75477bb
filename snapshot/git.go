package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/regen"
)

const (
	// gitLimit is the time that git has for all its answers.
	gitLimit = 3 * time.Second
	// gitDirLimit is the number of repositories that are asked about.
	gitDirLimit = 40
	// pathspecLimit is the number of roots that are named to git. With more,
	// it is asked about the whole repository.
	pathspecLimit = 200
)

// A gitDir is a .git inside a tree, or a folder named like a bare repository.
type gitDir string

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
	// Repositories, or worktrees, go whole and hold work that is on no remote.
	Repositories Group
	// Unknown is why git gave no full answer. The groups are then lower bounds.
	Unknown error
}

// AskGit finds what in a tree, walked with sizes, exists nowhere else. If the
// walk exempted the folders that a tool regenerates, it passes over them too.
func AskGit(ctx context.Context, tree Tree) Risk {
	ctx, cancel := context.WithTimeout(ctx, gitLimit)
	defer cancel()
	q := &inquiry{ctx: ctx, exempt: tree.exempt, generated: map[string]bool{}}
	inner := slices.DeleteFunc(slices.Clone(tree.gitDirs), func(dir gitDir) bool {
		_, err := os.Lstat(string(dir) + "/objects")
		return err != nil && filepath.Base(string(dir)) != ".git"
	})
	if len(tree.gitDirs) > gitDirLimit {
		q.Unknown = fmt.Errorf("there are more than %d repositories", gitDirLimit)
	}
	var tops []string
	enclosed := map[string][]Part{}
	known := map[string]string{}
	for _, part := range tree.Parts {
		path := part.Root.Path
		top := enclosingRepository(filepath.Dir(path), known)
		switch {
		case slices.Contains(inner, gitDir(path)), slices.Contains(inner, gitDir(path+"/.git")):
		case top == "":
			q.Unversioned.add(path, part.files()-q.filesOfRepositories(inner, path))
		case Within(path, top+"/.git"):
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
	for _, dir := range inner {
		q.repository(string(dir), tree.Parts)
	}
	return q.Risk
}

// enclosingRepository returns the nearest folder at or above dir with a .git.
func enclosingRepository(dir string, known map[string]string) string {
	if _, ok := known[dir]; !ok {
		known[dir] = ""
		for top := range fsx.Upwards(dir) {
			if fsx.Exists(fsx.Join(top, ".git")) {
				known[dir] = top
				break
			}
		}
	}
	return known[dir]
}

type inquiry struct {
	Risk
	ctx       context.Context
	exempt    bool
	generated map[string]bool // for regen.Inside
}

func (q *inquiry) fail(err error) {
	if q.Unknown == nil {
		q.Unknown = err
	}
}

// doomed is what goes of one work tree. Without parts, all of it does.
type doomed struct {
	parts []Part
	roots fsx.PathSet
}

func (d doomed) holds(path string) bool { return d.parts == nil || d.roots.Covers(path) }

// ask returns git's answer about the repository at dir itself, never one above it.
func (q *inquiry) ask(dir string, args ...string) string {
	command := git.Command{Dir: dir, Args: args, Env: []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}}
	out, err := command.OutputContext(q.ctx)
	if errors.Is(err, git.ErrTimeout) {
		err = fmt.Errorf("git did not answer within %v", gitLimit)
	}
	if err != nil {
		q.fail(err)
		return ""
	}
	return string(out)
}

// status sorts the files of parts, or of the whole work tree, by what git knows.
func (q *inquiry) status(top string, parts []Part) {
	args := []string{
		"--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all",
		"--ignored=matching", "--ignore-submodules=all", "--",
	}
	d := doomed{parts, map[string]bool{}}
	for _, part := range parts {
		d.roots[part.Root.Path] = true
		if len(parts) <= pathspecLimit {
			args = append(args, part.Root.Path)
		}
	}
	for row := range strings.SplitSeq(q.ask(top, args...), "\x00") {
		if len(row) < 4 {
			continue
		}
		code, path, isDir := row[:2], filepath.Join(top, row[3:]), strings.HasSuffix(row, "/")
		switch {
		case code == "!!" && isDir:
			q.addFolder(&q.Ignored, path, d)
		case !d.holds(path), isDir: // a folder is a repository of its own
		case (code == "!!" || code == "??") && q.exempt && regen.Inside(path, q.generated):
		case code == "!!":
			q.Ignored.add(path, 1)
		case code == "??":
			q.Untracked.add(path, 1)
		case code[1] != 'D' && code != "D ":
			q.Modified.add(path, 1)
		}
	}
	q.unwatched(top, d)
}

// addFolder adds the files of a folder to a group, as far as they go.
func (q *inquiry) addFolder(group *Group, path string, d doomed) {
	if d.holds(path) && !d.roots[path] {
		group.add(path+"/", q.filesIn(path))
		return
	}
	for _, part := range d.parts {
		if Within(part.Root.Path, path) {
			group.add(part.Root.Path, part.files())
		}
	}
}

// repository asks about a repository whose .git is inside the tree.
func (q *inquiry) repository(gitPath string, parts []Part) {
	top, name := gitPath, gitPath
	changes := q.Untracked.Count + q.Modified.Count
	if filepath.Base(gitPath) == ".git" {
		top = filepath.Dir(gitPath)
		if slices.ContainsFunc(parts, func(part Part) bool { return Within(top, part.Root.Path) }) {
			name = top
			q.status(top, nil)
		}
	}
	// A linked worktree takes only its own HEAD with it; branches and stashes
	// stay in the main repository.
	refs := "--all"
	if info, err := os.Lstat(gitPath); err == nil && !info.IsDir() {
		refs = "HEAD"
	}
	unpushed := q.ask(top, "rev-list", "--max-count=1", refs, "--not", "--remotes", "--") != ""
	if unpushed || q.Untracked.Count+q.Modified.Count > changes {
		q.Repositories.add(name, 1)
	}
}

// filesOfRepositories counts the files of the repositories beneath path.
func (q *inquiry) filesOfRepositories(dirs []gitDir, path string) (files int64) {
	var tops []Root
	for _, dir := range dirs {
		if top := strings.TrimSuffix(string(dir), "/.git"); Within(top, path) {
			tops = append(tops, Root{Path: top})
		}
	}
	for _, top := range Outermost(tops) {
		files += q.filesIn(top.Path)
	}
	return files
}

func (q *inquiry) filesIn(dir string) int64 {
	tree, err := Walk(q.ctx, Root{Path: dir}, WalkOptions{ExemptGenerated: q.exempt})
	if err != nil {
		q.fail(err)
		return 0
	}
	return tree.Parts[0].files()
}
