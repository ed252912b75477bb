package agents

import "strings"

// Shell says how an agent runs a command.
type Shell struct {
	From Source
	// Key is the setting for FromSetting.
	Key Key
	// Variable names its shell, if it has one besides SHELL.
	Variable string
	// NamedBash is set if it takes only a shell that is named bash.
	NamedBash bool
	// PrefixVariable names a program of the user's that is given each wrapped command.
	PrefixVariable string
	// RunsRecursive is set if it stops rm -rf by itself but runs rm -r unasked,
	// so that its models write that.
	RunsRecursive bool
}

// A Source is where an agent gets its shell from.
type Source uint8

// The sources.
const (
	Fixed       Source = iota // none that safesh can change
	FromSetting               // a key in its settings
	FromPath                  // the first bash on PATH
	FromAccount               // the account's login shell
)

// Prefixes lists the programs through which the user has agents run each command.
func Prefixes(getenv func(string) string) (programs []string) {
	for _, a := range table {
		if a.Shell.PrefixVariable == "" {
			continue
		}
		// What follows the last " -" is an option of the program's.
		program := getenv(a.Shell.PrefixVariable)
		if option := strings.LastIndex(program, " -"); option > 0 {
			program = program[:option]
		}
		if program != "" {
			programs = append(programs, program)
		}
	}
	return programs
}
