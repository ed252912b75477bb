package history

import (
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

// What is in a git folder is judged and taken back by its meaning, as git rewrites those files
// whenever it likes. A folder that a step made, moved, removed or damaged is a tree like any other.

// A gitRole says what a file in a git folder is for, and so how it comes back.
type gitRole uint8

const (
	// roleScratch is for what git writes and hardly reads. It comes back if it can.
	roleScratch gitRole = iota
	// roleOrdinary is for what people write, such as hooks.
	roleOrdinary
	// roleLeft is for what describes a remote, or the objects that are there.
	roleLeft
	// roleObject comes back, and never goes.
	roleObject
	roleRef
	rolePackedRefs
	roleLog
	roleIndex
	// roleState is for what has to be as the step left it, byte for byte, such as a rebase under way.
	roleState
	roleSettings
	// roleTable is for the files of a stack of reftables.
	roleTable
)

// jjName is how a repository's names refer to jj's folder, which has to agree with git's.
const jjName = "../.jj"

// gitRoles gives the first role that has a name, or a folder above it. A * ends a prefix.
var gitRoles = [...]struct {
	role  gitRole
	names []string
}{
	{roleOrdinary, []string{"hooks", "modules", "description", "info/exclude", "info/attributes", "objects/info/alternates"}},
	{roleLeft, []string{
		"refs/remotes", "logs/refs/remotes", "refs/prefetch", "FETCH_HEAD", "shallow", "info/refs", "gc.*",
		"objects/info", "objects/pack/multi-pack-index*", "objects/pack/tmp_*", "objects/tmp_*",
	}},
	{roleObject, []string{"objects", "lfs/objects", "sharedindex.*"}},
	{roleState, []string{
		"MERGE_HEAD", "MERGE_MODE", "MERGE_AUTOSTASH", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_*",
		"rebase-merge", "rebase-apply", "sequencer", "gitdir", "commondir", "locked", jjName,
	}},
	{roleRef, []string{"HEAD", "refs"}},
	{rolePackedRefs, []string{"packed-refs"}},
	{roleLog, []string{"logs"}},
	{roleTable, []string{"reftable"}},
	{roleIndex, []string{"index"}},
	{roleSettings, []string{"config", "config.worktree", "info/sparse-checkout"}},
}

// roleOf takes a path from a git folder.
func roleOf(name string) gitRole {
	worktree, name := splitWorktree(name)
	if worktree != "" && name == "" {
		return roleState
	}
	if strings.HasSuffix(name, ".lock") {
		return roleScratch
	}
	fits := func(pattern string) bool {
		prefix, isPrefix := strings.CutSuffix(pattern, "*")
		return fsx.Within(name, pattern) || (isPrefix && strings.HasPrefix(name, prefix))
	}
	for _, row := range gitRoles {
		if slices.ContainsFunc(row.names, fits) {
			return row.role
		}
	}
	return roleScratch
}

// splitWorktree splits a name such as worktrees/fix/HEAD after its second slash. The main worktree is "".
func splitWorktree(name string) (worktree, rest string) {
	inside, isLinked := strings.CutPrefix(name, "worktrees/")
	if !isLinked {
		return "", name
	}
	id, rest, _ := strings.Cut(inside, "/")
	return "worktrees/" + id + "/", rest
}

// gitFolderOf returns the outermost git folder that a path lies in, and the rest of the path.
// What is in .jj counts as in the .git beside it.
func gitFolderOf(path string) (folder, rest string, inside bool) {
	for end := 1; ; end++ {
		length := strings.IndexByte(path[min(end, len(path)):], '/')
		if length < 0 {
			return "", "", false
		}
		name := path[end : end+length]
		end += length
		if name == ".jj" {
			return fsx.Join(fsx.Parent(path[:end]), ".git"), jjName + path[end:], true
		}
		mayBeBare := strings.HasSuffix(name, ".git") || name == ".bare"
		if name == ".git" || (mayBeBare && isGitsName(path[end+1:]) && isGitFolder(path[:end])) {
			return path[:end], path[end+1:], true
		}
	}
}

// isGitsName tells git's own entries in a bare repository from the worktrees that people put there.
func isGitsName(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	isState := first == strings.ToUpper(first) && strings.Contains(first, "_") // such as ORIG_HEAD
	isScratch := isState || strings.HasSuffix(first, ".lock") || slices.Contains([]string{"info", "branches", "lfs", "rr-cache", "worktrees"}, first)
	return isScratch || roleOf(first) != roleScratch
}

// GitFolderOf returns the git folder that a path lies in.
func GitFolderOf(path string) (folder string, inside bool) {
	folder, _, inside = gitFolderOf(path)
	return folder, inside
}

func isInGit(path string) bool {
	_, _, inside := gitFolderOf(path)
	return inside
}

func isGitFolder(dir string) bool { return fsx.Exists(dir+"/HEAD") && fsx.Exists(dir+"/objects") }

// isDamage reports whether a change rewrote a file that git never rewrites, as a sed over the
// whole project does, or took the one without which git knows no repository. So does a change of the format of its refs.
func isDamage(name string, c Change) bool {
	if name == "HEAD" && c.Before.Exists() && !c.After.Exists() {
		return true
	}
	if name == git.TableList {
		return (c.Before.Size == 0) != (c.After.Size == 0)
	}
	isSample := strings.HasPrefix(name, "hooks/") && strings.HasSuffix(name, ".sample")
	isStub := filepath.Base(name) == "HEAD" && fsx.Exists(fsx.Join(fsx.Parent(c.Path), git.TableList))
	isFixed := roleOf(name) == roleObject || isSample || isStub || isTable(c.Path)
	if !isFixed || !c.Before.Mode.IsFile() || !c.After.Mode.IsFile() {
		return false
	}
	areHashed := c.Before.IsHashed() && c.After.IsHashed()
	return c.Before.Size != c.After.Size || (areHashed && c.Before.Hash != c.After.Hash)
}

// replacedGitFolders returns the folders that some changes made or removed, git's among them,
// and the git folders that they damaged.
func replacedGitFolders(changes []Change) fsx.PathSet {
	replaced := fsx.PathSet{}
	isChecked := fsx.PathSet{}
	for _, c := range changes {
		if c.Before.Mode.IsDir() != c.After.Mode.IsDir() {
			replaced[c.Path] = true
		}
		folder, name, inside := gitFolderOf(c.Path)
		if !inside {
			continue
		}
		replaced[folder] = replaced[folder] || isDamage(name, c)
		if owner := stackOwner(c.Path); owner != "" && !isChecked[owner] {
			isChecked[owner] = true
			replaced[folder] = replaced[folder] || hasBrokenStack(owner)
		}
	}
	return replaced
}

// A gitLayout knows which paths of some changes are git's own, and of which repository.
type gitLayout struct {
	replaced fsx.PathSet
	// trees has those that stand for all below them, and keptTrees those that did before.
	trees, keptTrees fsx.PathSet
	// isModule remembers which folders are a submodule's git folder.
	isModule map[string]bool
}

func layoutOf(changes []Change) gitLayout {
	l := gitLayout{replacedGitFolders(changes), fsx.PathSet{}, fsx.PathSet{}, map[string]bool{}}
	for _, c := range changes {
		if isTree(c) {
			l.trees[c.Path] = true
			l.keptTrees[c.Path] = l.keptTrees[c.Path] || c.Before.Whole
		}
	}
	return l
}

func (l gitLayout) stays(folder string) bool { return !l.replaced[folder] && !l.trees.Covers(folder) }

// locate returns the git folder that a path lies in, if that folder stays. A submodule has its own.
func (l gitLayout) locate(path string) (folder, name string, found bool) {
	folder, name, found = gitFolderOf(path)
	if fsx.Within(name, jjName) {
		return folder, name, l.stays(filepath.Join(folder, jjName))
	}
	if !found || !l.stays(folder) {
		return "", "", false
	}
	for {
		module, found := l.moduleOf(folder, name)
		if !found {
			return folder, name, true
		}
		folder = module
		name = path[len(module)+1:]
	}
}

// moduleOf finds a submodule's git folder, whose name may have slashes.
func (l gitLayout) moduleOf(folder, name string) (module string, found bool) {
	if _, rest := splitWorktree(name); !strings.HasPrefix(rest, "modules/") {
		return "", false
	}
	for _, dir := range fsx.Lineage(fsx.Parent(folder + "/" + name)) {
		if len(dir) <= len(folder) {
			continue
		}
		if _, known := l.isModule[dir]; !known {
			l.isModule[dir] = isGitFolder(dir) && l.stays(dir)
		}
		if l.isModule[dir] {
			return dir, true
		}
	}
	return "", false
}

// isGitsOwn reports whether a change in a git folder goes by its meaning.
func (l gitLayout) isGitsOwn(c Change, name string) bool {
	role := roleOf(name)
	isNamedWork := c.Flags.Has(store.Named) && !c.Flags.Has(store.Routine)
	isUsersFile := (role == roleScratch || name == "shallow") && isNamedWork && !c.After.Exists()
	if name == "worktrees" && c.Before.Exists() { // it has to be back before any tree in it
		return false
	}
	return role != roleOrdinary && !isUsersFile && !l.keptTrees.Covers(c.Path)
}
