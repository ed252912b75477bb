// Package cli is the command line: a file for each subcommand, and the choice
// between them.
package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"safesh/internal/text"
)

// statusUsage is the exit status for a wrong command line.
const statusUsage = 2

// A command is one subcommand.
type command struct {
	name    string
	usage   string // what follows the name
	summary string
	run     func(c command, args []string) int
}

var (
	commands []command
	// roles holds what to do for a program name, given the whole argv. The
	// empty name is the shell.
	roles = map[string]func(argv []string) int{}
)

// Main picks the role from argv[0] and the arguments, and returns the exit status.
func Main(argv []string) int {
	name := strings.TrimPrefix(filepath.Base(argv[0]), "-")
	if role, ok := roles[name]; ok {
		return role(argv)
	}
	if name != "bash" && len(argv) > 1 {
		for _, c := range commands {
			if c.name == argv[1] {
				return c.run(c, argv[2:])
			}
		}
	}
	return roles[""](argv)
}

// flags returns an empty flag set for parse.
func (c command) flags() *flag.FlagSet {
	set := flag.NewFlagSet(c.name, flag.ContinueOnError)
	set.SetOutput(io.Discard)
	return set
}

// parse reads flags, which may stand before or after the operands, and checks
// the number of operands. If ok is false it has printed the usage, and status
// is the exit status.
func (c command) parse(set *flag.FlagSet, args []string, least, most int) (operands []string, status int, ok bool) {
	for len(args) > 0 {
		err := set.Parse(args)
		if errors.Is(err, flag.ErrHelp) {
			fmt.Printf("usage: safesh %s %s\n%s\n", c.name, c.usage, c.summary)
			return nil, 0, false
		}
		if err != nil {
			return nil, c.misuse(err.Error()), false
		}
		rest := set.Args()
		if used := len(args) - len(rest); len(rest) == 0 || used > 0 && args[used-1] == "--" {
			operands = append(operands, rest...)
			break
		}
		operands, args = append(operands, rest[0]), rest[1:]
	}
	switch {
	case len(operands) < least:
		return nil, c.misuse("an argument is missing"), false
	case len(operands) > most:
		return nil, c.misuse("unexpected argument " + text.Show(operands[most])), false
	}
	return operands, 0, true
}

// misuse reports a wrong command line and returns its exit status.
func (c command) misuse(cause string) int {
	fmt.Fprintf(os.Stderr, "safesh %s: %s\nusage: safesh %s %s\n", c.name, text.Escape(cause), c.name, c.usage)
	return statusUsage
}
