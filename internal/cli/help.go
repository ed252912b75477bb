package cli

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"safesh/internal/text"
)

// version is set when a release is built.
var version string

const helpHead = `safesh is bash, except that a recursive, forced rm is shown first, and what a line deletes can be undone.

  safesh [--ask]
      Start a guarded shell, or read commands from a pipe. With --ask, answer y/N.
  safesh -c LINE [NAME ARG...]
      Run one guarded line. Bash's options work as in bash.
  safesh FILE [ARG...]
      Run a script under the rm guard.
`

const helpTail = `
To find a lost file: safesh list NAME. To erase a kept secret: safesh purge PATH.
The first 4 characters of an ID serve for it.
Exit status: bash's own for a line that ran, 75 for review, 77 for a denial, 2 for bad usage.
Settings: $SAFESH_CONFIG, or ~/.config/safesh/config.toml. Manual: man safesh, or docs/ in the source.
`

func runHelp(command, []string) int {
	fmt.Print(helpHead)
	for _, c := range commands() {
		fmt.Printf("  %s\n      %s\n", c.synopsis(), c.summary)
	}
	fmt.Print(helpTail)
	return 0
}

// runHelpOn is `safesh help COMMAND`.
func runHelpOn(names []string) int {
	all := commands()
	for _, name := range names {
		at := slices.IndexFunc(all, func(c command) bool { return c.name == strings.TrimSuffix(name, "_rm") })
		if at < 0 {
			return command{name: "help", usage: "[COMMAND]"}.misuse("there is no command " + text.Show(name))
		}
		all[at].describe()
	}
	return 0
}

func (c command) synopsis() string { return strings.TrimSpace("safesh " + c.name + " " + c.usage) }

func (c command) describe() { fmt.Printf("usage: %s\n%s\n", c.synopsis(), c.summary) }

func runVersion(command, []string) int {
	shown := version
	if info, ok := debug.ReadBuildInfo(); ok && shown == "" {
		shown = info.Main.Version
	}
	fmt.Println("safesh", shown)
	return 0
}
