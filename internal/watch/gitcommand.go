package watch

import (
	"slices"
	"strings"

	"safesh/internal/keep"
)

// dropOf has Drop if git is told to drop a stash, a branch or a worktree, and also
// Forced if it will do so though work is lost.
func dropOf(command string, args []string) keep.Flags {
	var drops, forced bool
	switch command {
	case "stash":
		forced = slices.Contains(args, "drop") || slices.Contains(args, "clear")
		drops = forced || slices.Contains(args, "pop")
	case "branch":
		forced = hasOption(args, "Df", "--force")
		drops = hasOption(args, "Dd", "--delete")
	case "worktree":
		forced = hasOption(args, "f", "--force")
		drops = slices.Contains(args, "remove")
	}
	switch {
	case drops && forced:
		return keep.Drop | keep.Forced
	case drops:
		return keep.Drop
	}
	return 0
}

// hasOption finds one of some letters, also among others, or a long option, also cut short.
func hasOption(args []string, letters, long string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		if strings.HasPrefix(arg, "--") {
			return len(arg) > 2 && strings.HasPrefix(long, arg)
		}
		return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, letters)
	})
}
