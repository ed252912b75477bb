package watch

import (
	"slices"
	"strings"
)

// GitCommand returns the subcommand in git's argv, and the words after it.
func GitCommand(argv []string) (command string, args []string) {
	withValue := []string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"}
	for i := 1; i < len(argv); i++ {
		if slices.Contains(withValue, argv[i]) {
			i++
		} else if !strings.HasPrefix(argv[i], "-") {
			return argv[i], argv[i+1:]
		}
	}
	return "", nil
}
