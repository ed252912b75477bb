package cli

import (
	"fmt"
	"runtime/debug"
	"strings"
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
		fmt.Printf("  %s\n      %s\n", strings.TrimSpace("safesh "+c.name+" "+c.usage), c.summary)
	}
	fmt.Print(helpTail)
	return 0
}

func runVersion(command, []string) int {
	shown := version
	if info, ok := debug.ReadBuildInfo(); ok && shown == "" {
		shown = info.Main.Version
	}
	fmt.Println("safesh", shown)
	return 0
}
