package watch

import (
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/keep"
)

// A gitRun is what a process has to do with git.
type gitRun struct {
	// isGit is also set for what git has started, such as an editor or a hook.
	isGit bool
	// drop has Drop if it was told to drop a stash, a branch or a worktree, and perhaps Forced.
	drop keep.Flags
	// tidies is set if it removes refs and logs only to store them in another way.
	tidies bool
	// folder is the latest that was asked about, and inGit whether that is in a git folder.
	folder string
	inGit  bool
}

// gitFlags says whether a change to a target is git's own bookkeeping, and of what kind.
func (c *call) gitFlags(t target) keep.Flags {
	run := c.gitRunOf(c.process)
	if !run.isGit {
		// Libraries that stand in for git take its locks.
		if c.form.act == actRename && strings.Contains(t.Path, "/.git/") && fsx.Exists(t.Path+".lock") {
			return keep.ByGit
		}
		return 0
	}
	if run.folder != t.in.path {
		run.folder, run.inGit = t.in.path, isInGitFolder(t.in.path)
	}
	if !run.inGit {
		return 0
	}
	// An alias hides what git was told, but a log goes only with its branch or stash.
	dropsLog := c.form.act == actUnlink && t.Stat.Mode.IsFile() && !run.tidies &&
		(strings.Contains(t.Path, "/logs/refs/heads/") || strings.HasSuffix(t.Path, "/logs/refs/stash"))
	if dropsLog {
		run.drop |= keep.Drop
	}
	return keep.ByGit | run.drop
}

// isInGitFolder also knows a bare repository, whatever its name.
func isInGitFolder(dir string) bool {
	if strings.Contains(dir+"/", "/.git/") {
		return true
	}
	for top := range fsx.Upwards(dir) {
		if fsx.Exists(top+"/HEAD") && fsx.Exists(top+"/objects") && fsx.Exists(top+"/refs") {
			return true
		}
		if fsx.Exists(top + "/.git") {
			break
		}
	}
	return false
}

func (w *Watch) gitRunOf(p *process) *gitRun {
	if p.git != nil {
		return p.git
	}
	name := p.runs().name
	if name != "git" && !strings.HasPrefix(name, "git-") {
		p.git = &gitRun{isGit: p.getenv("GIT_EXEC_PATH") != "" && p.getenv("GIT_INDEX_FILE")+p.getenv("GIT_REFLOG_ACTION") != ""}
		return p.git
	}
	argv := p.arguments() // none, if it has gone
	_, command, args := git.Split(argv[min(1, len(argv)):])
	p.git = &gitRun{
		// What git clean removes is no folder of its own, even if it is another repository.
		isGit:  command != "clean",
		drop:   dropOf(command, args),
		tidies: slices.Contains([]string{"gc", "pack-refs", "reflog", "maintenance"}, command),
	}
	return p.git
}
