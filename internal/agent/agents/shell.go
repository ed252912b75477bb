package agents

import (
	"iter"
	"strings"
)

// Shell says how an agent runs a command.
type Shell struct {
	From Source
	// Key is the setting for FromSetting.
	Key Key
	// NamedBash is set if it takes only a shell that is named bash.
	NamedBash bool
	// Wrappers are the shapes of the text that it puts around a command.
	Wrappers []Wrapper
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

// A Wrapper is a shape of text around a command. Package intercept tells each by
// its structure, whichever agent sends it.
type Wrapper uint8

// The wrappers.
const (
	Trapped   Wrapper = iota // shopt ...; ( trap ... EXIT; COMMAND ); exit ...
	Evaluated                // SETUP && eval 'COMMAND' && pwd -P >| FILE
	Forwarded                // SETUP; exec SHELL -c 'COMMAND', or a sandbox's launcher for exec
	Prefixed                 // SETUP; PROGRAM ... 'EVALUATED'
	Argument                 // SETUP; eval "$1"; ..., with COMMAND as the shell's argument
)

// Wrappers yields each shape that some agent uses, once.
func Wrappers() iter.Seq[Wrapper] {
	return func(yield func(Wrapper) bool) {
		seen := 0
		for _, a := range table {
			for _, w := range a.Shell.Wrappers {
				if seen&(1<<w) == 0 && !yield(w) {
					return
				}
				seen |= 1 << w
			}
		}
	}
}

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

// ArgumentMark stands for "$1" while a wrapper of the shape Argument is matched.
const ArgumentMark = "safesh-argument-1"
