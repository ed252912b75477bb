package run

import (
	"os"
	"slices"
	"strings"
	"time"

	"safesh/intercept"
	"safesh/intercept/reading"
	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/regen"
)

// commonGit are commands of git's own, which no alias can replace. They are here to spare
// the question.
var commonGit = [...]string{
	"", "add", "am", "bisect", "blame", "branch", "cat-file", "cherry-pick", "clone", "commit", "config", "describe", "diff",
	"fetch", "for-each-ref", "gc", "grep", "help", "init", "log", "ls-files", "ls-remote", "ls-tree", "merge", "merge-base", "pull",
	"push", "rebase", "reflog", "remote", "rev-list", "rev-parse", "revert", "shortlog", "show", "show-ref", "stash", "status",
	"submodule", "symbolic-ref", "tag", "version", "worktree",
}

// gitMayDiscard is also true of a command that may be an alias.
func gitMayDiscard(args []string) bool {
	options, command, _ := git.Split(args)
	return gitDiscards(args) || (!slices.Contains(commonGit[:], command) && !mayNameProgram(options))
}

// gitDiscardsByAlias asks git what a command stands for. An alias for
// shell code, which starts with !, is no command that discards.
func gitDiscardsByAlias(args []string) bool {
	const deepest = 4
	for range deepest {
		if gitDiscards(args) || !gitMayDiscard(args) {
			break
		}
		options, command, rest := git.Split(args)
		alias, err := git.Command{Args: slices.Concat(options, []string{"config", "--get", "alias." + command}), Inherit: true}.Output()
		if err != nil {
			break
		}
		args = slices.Concat(options, strings.Fields(string(alias)), rest)
	}
	return gitDiscards(args)
}

// mayNameProgram looks among git's own options for a setting that can.
func mayNameProgram(options []string) bool {
	for i := 1; i < len(options); i++ {
		section, _, _ := strings.Cut(options[i], ".")
		if options[i-1] == "-c" && !slices.Contains([]string{"color", "advice", "user"}, section) {
			return true
		}
	}
	return false
}

func gitDiscards(args []string) bool {
	options, command, rest := git.Split(args)
	if mayNameProgram(options) {
		return false
	}
	switch command {
	case "reset", "checkout", "restore", "clean", "switch", "rm", "mv", "apply", "checkout-index", "read-tree", "prune":
		return true
	case "gc":
		return with("", "--prune")(rest)
	case "reflog":
		return slices.Contains(rest, "expire") || slices.Contains(rest, "delete")
	case "stash":
		return len(rest) == 0 || (rest[0] != "list" && rest[0] != "show")
	case "branch":
		return with("dDMf", "--delete", "--force")(rest)
	case "worktree":
		return slices.Contains(rest, "remove") || slices.Contains(rest, "prune")
	case "submodule":
		return slices.Contains(rest, "deinit")
	case "merge", "rebase", "cherry-pick", "revert", "am":
		return slices.Contains(rest, "--abort")
	}
	return false
}

func (r *Reading) hasDiscardingGit() bool {
	return slices.ContainsFunc(r.Trace.Commands, func(c intercept.Command) bool {
		if reading.SystemName(c.Name()) != "git" {
			return false
		}
		_, command, rest := git.Split(c.Args())
		return gitMayDiscard(append([]string{command}, rest...))
	})
}

// editsInToolsFolders returns the files in folders such as node_modules that git tracks, and that differ
// from its last commit. No checkpoint lists those, and no tool makes their edits again.
func editsInToolsFolders(project string) (unstaged, staged []string) {
	own, common := git.Folders(project)
	if own == "" {
		return nil, nil
	}
	format := git.FormatOf(common)
	index, written := git.ReadIndex(own, format)
	toolsFolders, unedited := map[string]bool{}, fsx.PathSet{}
	for _, e := range index.Entries {
		if !regen.MayBeInside(e.Path) {
			continue
		}
		path := fsx.Join(project, e.Path)
		switch stat, err := fsx.Lstat(path); {
		case err != nil || !regen.Inside(path, toolsFolders):
		case e.Describes(time.Unix(0, stat.Modified), stat.Size) && stat.Modified < written, hasStagedContent(path, stat, e, format):
			unedited[e.Path] = true
		default:
			unstaged = append(unstaged, path)
		}
	}
	if len(unedited) > 0 {
		args := []string{"diff-index", "--cached", "--name-only", "-z", "HEAD", "--"}
		listing, _ := git.Command{Dir: project, Args: args, Timeout: scanLimit / 3}.Output()
		for name := range strings.SplitSeq(string(listing), "\x00") {
			if unedited[name] {
				staged = append(staged, fsx.Join(project, name))
			}
		}
	}
	return unstaged, staged
}

// hasStagedContent is for the many small files to which a tool has only given new dates.
func hasStagedContent(path string, stat fsx.Stat, e git.IndexEntry, format git.ObjectFormat) bool {
	const smallFile = 1 << 20
	if !stat.Mode.IsFile() || stat.Size > smallFile {
		return false
	}
	content, err := os.ReadFile(path)
	return err == nil && format.BlobName(content) == e.Object()
}
