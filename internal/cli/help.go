package cli

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"text/tabwriter"

	"safesh/internal/text"
)

// version is set when a release is built.
var version string

const helpHead = `safesh is bash, except that any command can be taken back, and a recursive, forced rm is shown first.

  safesh [--ask]
      Start a guarded shell, or read commands from a pipe. With --ask, answer y/N.
  safesh -c LINE [NAME ARG...]
      Run one guarded line. Bash's options work as in bash.
  safesh FILE [ARG...]
      Run a script under the rm guard.
`

const helpTail = `
To have it in the shell that you use: safesh setup zsh, fish or bash. For flags and examples: safesh COMMAND --help.
To find a lost file: safesh list NAME. To erase a kept secret: safesh purge PATH.
The first 4 characters of an ID serve for it.
Exit status: bash's own for a line that ran, 75 for review, 77 for a denial, 2 for bad usage.
Settings: $SAFESH_CONFIG, or ~/.config/safesh/config.toml. Manual: man safesh, or docs/ in the source.
`

func runHelp(*call) error {
	fmt.Print(helpHead)
	for _, c := range commands() {
		fmt.Printf("  %s\n      %s\n", c.synopsis(), c.summary)
	}
	fmt.Print(helpTail)
	return nil
}

// runHelpOn is `safesh help COMMAND`.
func runHelpOn(names []string) error {
	for _, name := range names {
		c, ok := commandNamed(strings.TrimSuffix(name, "_rm"))
		if !ok {
			return command{name: "help", usage: "[COMMAND]"}.misuse("there is no command " + text.Show(name))
		}
		c.describe()
	}
	return nil
}

func (c command) synopsis() string { return strings.TrimSpace("safesh " + c.name + " " + c.usage) }

// describe is `safesh COMMAND --help`.
func (c command) describe() {
	fmt.Printf("usage: %s\n%s\n", c.synopsis(), c.summary)
	if len(c.options) > 0 {
		fmt.Println()
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, o := range c.options {
		fmt.Fprintf(table, "  %s\t%s\n", o.spelling, o.help)
	}
	if len(c.examples) > 0 {
		fmt.Fprint(table, "\nFor example:\n")
	}
	for _, e := range c.examples {
		fmt.Fprintf(table, "  safesh %s\t# %s\n", strings.TrimSpace(c.name+" "+e.args), e.does)
	}
	table.Flush()
}

func runVersion(*call) error {
	info, _ := debug.ReadBuildInfo()
	fmt.Println("safesh", versionOf(info))
	return nil
}

// versionOf gives a release's version, or else the commit that the program was built from.
func versionOf(info *debug.BuildInfo) string {
	if version != "" || info == nil {
		return cmp.Or(version, "unknown")
	}
	settings := map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	commit := settings["vcs.revision"]
	if commit == "" {
		return info.Main.Version
	}
	day, _, _ := strings.Cut(settings["vcs.time"], "T")
	shown := fmt.Sprintf("%.12s (commit of %s", commit, day)
	if settings["vcs.modified"] == "true" {
		shown += ", with local changes"
	}
	return shown + ")"
}
