package snapshot

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// A repository is one git directory of which something goes: the directory itself,
// or its work tree. A submodule and a linked worktree each have their own.
type repository struct {
	gitDir string
	// name is the work tree if that goes, and otherwise what leads to gitDir.
	name         string
	workTreeGoes bool
}

// isGitDir reports whether the open folder dir, which has a HEAD, is a git directory.
func isGitDir(dir int) bool {
	has := func(name string) bool {
		_, err := fsx.StatAt(dir, name)
		return err == nil
	}
	return has("commondir") || (has("objects") && has("refs"))
}

// repositoriesAt returns the repositories behind the paths that a walk has found, each once.
func repositoriesAt(gitPaths []string, d *deletion) (found []repository) {
	for _, path := range gitPaths {
		r := repository{gitDir: followGitFile(path), name: path}
		if top := filepath.Dir(path); filepath.Base(path) == ".git" && d.holds(top) {
			r.name = top
			r.workTreeGoes = true
		}
		// Two work trees stay apart even if they share a git directory, as a copy of one does.
		at := slices.IndexFunc(found, func(other repository) bool {
			bothGo := other.workTreeGoes && r.workTreeGoes
			return !bothGo && identityAt(other.gitDir) == identityAt(r.gitDir)
		})
		if at < 0 {
			found = append(found, r)
		} else if r.workTreeGoes {
			found[at] = r
		}
	}
	return found
}

// followGitFile returns where a .git leads, if it is a file or a link.
func followGitFile(path string) string {
	physical := followLinks(path)
	if stat, _ := fsx.Lstat(physical); stat.Size > unix.PathMax { // a remote may be a bundle
		return physical
	}
	if target, ok := strings.CutPrefix(fsx.ReadSmall(fsx.Cwd, physical), "gitdir: "); ok {
		return resolveFrom(filepath.Dir(path), strings.TrimRight(target, "\r\n"))
	}
	return physical
}

// commonDir returns where the objects, branches and settings of a git directory are.
func commonDir(gitDir string) string {
	return resolveFrom(gitDir, strings.TrimRight(fsx.ReadSmall(fsx.Cwd, gitDir+"/commondir"), "\r\n"))
}

func resolveFrom(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + "/" + path
	}
	return filepath.Clean(followLinks(path))
}

// repository adds what is lost with a repository.
func (q *gitQuery) repository(r repository) {
	changes := q.Untracked.Count + q.Modified.Count
	if r.workTreeGoes {
		q.status(r.name, nil)
	}
	if q.Untracked.Count+q.Modified.Count > changes || q.hasUnpushed(r) || q.hasStaged(r) {
		q.Repositories.add(r.name, 1)
	}
}

// askGitDir needs no work tree: a submodule's settings may name one that is gone.
func (q *gitQuery) askGitDir(r repository, args ...string) string {
	return q.ask("/", slices.Concat([]string{"--git-dir", r.gitDir, "--work-tree", r.gitDir}, args)...)
}

// hasUnpushed reports whether commits go that no remote will still have.
func (q *gitQuery) hasUnpushed(r repository) bool {
	refs := "HEAD" // branches and stashes stay with the git directory that holds them
	if r.gitDir == commonDir(r.gitDir) && q.all.holds(r.gitDir) {
		refs = "--all"
	}
	// HEAD is missing before the first commit.
	args := []string{"rev-list", "--max-count=1", "--ignore-missing", refs, "--not"}
	for _, remote := range q.lastingRemotes(r) {
		args = append(args, "--remotes="+remote+"/*")
	}
	return q.askGitDir(r, append(args, "--")...) != ""
}

// hasStaged reports whether content goes that is only in the index.
func (q *gitQuery) hasStaged(r repository) bool {
	if !q.all.holds(r.gitDir) || !fsx.Exists(r.gitDir+"/index") {
		return false
	}
	return q.askGitDir(r, "diff", "--cached", "--name-only", "--no-renames", "--diff-filter=d", "--") != ""
}

// lastingRemotes names the remotes that are still there after the deletion, as far as
// this machine shows.
func (q *gitQuery) lastingRemotes(r repository) []string {
	base := commonDir(r.gitDir)
	if filepath.Base(base) == ".git" {
		base = filepath.Dir(base)
	}
	var names []string
	lost := map[string]bool{}
	for row := range strings.Lines(q.askGitDir(r, "remote", "-v")) { // NAME, a tab, URL (fetch or push)
		name, rest, _ := strings.Cut(row, "\t")
		end := max(strings.LastIndex(rest, " (fetch)"), strings.LastIndex(rest, " (push)"))
		if end < 0 {
			continue // it has no URL
		}
		names = append(names, name)
		if path, ok := localPath(rest[:end]); ok && !q.lasts(base, path) {
			lost[name] = true
		}
	}
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return lost[name] })
}

// localPath returns the path in a remote's URL, if that is on this machine.
func localPath(url string) (path string, ok bool) {
	if rest, ok := strings.CutPrefix(url, "file://"); ok {
		_, path, _ = strings.Cut(rest, "/") // git ignores a host
		return "/" + path, true
	}
	if rest, ok := strings.CutPrefix(url, "~/"); ok {
		return os.Getenv("HOME") + "/" + rest, true
	}
	first, _, _ := strings.Cut(url, "/")
	return url, !strings.Contains(first, ":")
}

// lasts reports whether there is a repository or a bundle at path that is not deleted.
// It tries the suffixes that git does.
func (q *gitQuery) lasts(base, path string) bool {
	for _, suffix := range []string{"/.git", "", ".git/.git", ".git", ".bundle"} {
		place := commonDir(followGitFile(resolveFrom(base, path+suffix)))
		if stat, err := fsx.Lstat(place); err == nil && (stat.Mode.IsFile() || fsx.Exists(place+"/objects")) {
			return !q.all.holds(place) && !q.all.holds(place+"/objects")
		}
	}
	return false
}
