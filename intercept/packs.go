package intercept

// BuiltinRules returns the rules that are always in force.
func BuiltinRules() []Rule {
	return []Rule{{
		ID: "rm-root", Command: "rm", Flags: [][]string{{"-r", "-R", "--recursive"}, {"-f", "--force"}},
		Operands: []string{"/", "/*"}, Action: ActionDeny, Message: "This would erase the whole system.",
	}}
}

// Pack returns a bundled set of rules, or nil if there is none by that name.
// In a pack, an operand that ends in "..." is a prefix.
func Pack(name string) []Rule {
	var rules []Rule
	action := ActionDeny
	switch name {
	case "git":
		rules = gitRules()
		action = ActionReview
	case "system":
		rules = systemRules()
	}
	for i := range rules {
		rules[i].Action = action
		rules[i].Pack = name
	}
	return rules
}

func gitRules() []Rule {
	const (
		discards   = "This discards uncommitted changes, which git cannot give back."
		overwrites = "This overwrites commits on the remote. --force-with-lease is safer."
		unmerged   = "This deletes a branch even if no other has its commits."
		mirrors    = "This overwrites the remote's branches, and deletes those that are not here."
		forgets    = "This erases git's own way back to dropped commits and stashes."
	)
	force := [][]string{{"-f", "--force"}}
	forced := func(spellings ...string) [][]string { return [][]string{spellings, force[0]} }
	return []Rule{
		{ID: "git-reset-hard", Command: "git reset", Flags: [][]string{{"--hard"}}, Message: discards},
		{ID: "git-clean", Command: "git clean", Flags: force, unless: "-n --dry-run", Message: "This deletes untracked files, which git cannot give back."},
		{ID: "git-push-force", Command: "git push", Flags: force, unless: "-n --dry-run", Message: overwrites},
		{ID: "git-push-force", Command: "git push", Operands: []string{"+..."}, unless: "-n --dry-run", Message: overwrites},
		{ID: "git-push-force", Command: "git push", Flags: [][]string{{"--mirror"}}, unless: "-n --dry-run", Message: mirrors},
		{ID: "git-stash-clear", Command: "git stash clear", Message: "This drops every stash."},
		{ID: "git-stash-drop", Command: "git stash drop", Message: "This drops a stash."},
		{ID: "git-branch-delete", Command: "git branch", Flags: [][]string{{"-D"}}, Message: unmerged},
		{ID: "git-branch-delete", Command: "git branch", Flags: forced("-d", "--delete"), Message: unmerged},
		{ID: "git-rm-force", Command: "git rm", Flags: force, unless: "-n --dry-run --cached", Message: discards},
		{ID: "git-reflog-expire", Command: "git reflog expire", unless: "-n --dry-run", Message: forgets},
		{ID: "git-reflog-expire", Command: "git reflog delete", unless: "-n --dry-run", Message: forgets},
		{ID: "git-worktree-remove", Command: "git worktree remove", Flags: force, Message: discards},
		{ID: "git-submodule-deinit", Command: "git submodule deinit", Flags: force, Message: discards},
		{ID: "git-checkout-discard", Command: "git checkout", Flags: [][]string{{"--", "-f", "--force"}}, Message: discards},
		{ID: "git-checkout-discard", Command: "git checkout", Operands: []string{".", "./...", ":/", "*"}, Message: discards},
		{ID: "git-checkout-discard", Command: "git checkout-index", Flags: force, Message: discards},
		{ID: "git-checkout-discard", Command: "git read-tree", Flags: [][]string{{"-u"}, {"--reset"}}, Message: discards},
		{ID: "git-checkout-discard", Command: "git switch", Flags: [][]string{{"-f", "--force", "--discard-changes"}}, Message: discards},
		{ID: "git-checkout-discard", Command: "git restore", unless: "-S --staged -h --help", Message: discards},
		{ID: "git-checkout-discard", Command: "git restore", Flags: [][]string{{"-W", "--worktree"}}, Message: discards},
	}
}

// valueLetters returns those short options of a command in the git pack that take a value.
func valueLetters(command string) string {
	return map[string]string{
		"git branch": "u", "git checkout": "bB", "git clean": "e", "git push": "o", "git restore": "s", "git switch": "cC",
	}[command]
}

func systemRules() []Rule {
	const (
		breaks  = "This would break the permissions of the whole system."
		formats = "This would erase a disk."
	)
	recursive := [][]string{{"-R", "--recursive"}}
	root := []string{"/", "/*", "//", "/."}
	var disks []string
	for _, name := range []string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "md", "dm-", "mapper/", "disk", "rdisk"} {
		disks = append(disks, "of=/dev/"+name+"...")
	}
	return []Rule{
		{ID: "system-chmod-root", Command: "chmod", Flags: recursive, Operands: root, Message: breaks},
		{ID: "system-chown-root", Command: "chown", Flags: recursive, Operands: root, Message: breaks},
		{ID: "system-chown-root", Command: "chgrp", Flags: recursive, Operands: root, Message: breaks},
		{ID: "system-mkfs", Command: "mkfs*", Operands: []string{"/dev/...", unknown + "..."}, Message: formats},
		{ID: "system-mkfs", Command: "mke2fs", Operands: []string{"/dev/...", unknown + "..."}, Message: formats},
		{ID: "system-dd-disk", Command: "dd", Operands: disks, Message: formats},
	}
}
