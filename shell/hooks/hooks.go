// Package hooks puts safesh into a shell that it does not run: zsh, fish or a plain bash.
//
// The shell calls safesh before each typed line, and again after one that may have written.
// So the line is a step, with its checkpoints and its notice. No gate stands before it: the
// rm guard on PATH refuses what is protected, and reviews a typed rm -rf as it runs.
//
// The shell exports SAFESH_LINE: the origin of a line that may write, and otherwise nothing,
// which has the guard stand aside. If the call before a line fails, it is a word that is no
// origin, so that the guard makes a step of its own.
package hooks

import (
	"embed"
	"slices"
	"strings"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/shell/internal/bashcode"
)

//go:embed *.bash *.fish *.zsh
var scripts embed.FS

// A Shell is one that has a hook. Its code is in init.NAME and complete.NAME.
type Shell struct {
	Name string
	// quote writes any text as one word.
	quote func(string) string
	// asBash returns a line as bash that names the same commands and paths, as far as it can.
	asBash func(Typed) string
	// startupFile is what it reads when it is interactive.
	startupFile func() string
	// profiles are what it reads instead as a login shell, in home: the first that exists.
	profiles []string
	// loader is the line for that file. It has @SAFESH@ for the program.
	loader string
	// reader is a command that reads @CODE@ whatever the user's options are, or "".
	reader string
	// cannotCancel is set if it runs a line even after Ctrl-C has ended the hook before it.
	cannotCancel bool
}

var shells = []*Shell{&zsh, &fish, &bash}

// Named returns nil for a shell that has no hook.
func Named(name string) *Shell {
	if at := slices.IndexFunc(shells, func(s *Shell) bool { return s.Name == name }); at >= 0 {
		return shells[at]
	}
	return nil
}

// Names lists the shells that have a hook.
func Names() (names []string) {
	for _, s := range shells {
		names = append(names, s.Name)
	}
	return names
}

// Completion returns the code that completes safesh's own command line.
func (s *Shell) Completion() string { return bashcode.Load(scripts, "complete."+s.Name) }

// Init returns the completion, and the hook after it.
func (s *Shell) Init() (code string, err error) {
	guardDir, err := state.GuardDir()
	if err != nil {
		return "", err
	}
	carried, _ := places.Carry(state.Origin{}, string(newSession()))
	var exports []string
	for _, name := range []string{session.Var, places.StateVar, config.LinePathVar, config.LineHomeVar} {
		exports = append(exports, name+"="+s.quote(carried.Get(name)))
	}
	program, _ := state.InstalledProgram()
	fill := []string{"@SAFESH@", s.quote(program), "@GUARD@", s.quote(guardDir), "@EXPORTS@", strings.Join(exports, " ")}
	code = s.Completion() + bashcode.Load(scripts, "init."+s.Name, fill...)
	if s.reader != "" {
		code = strings.Replace(s.reader, "@CODE@", s.quote(code), 1)
	}
	return code, nil
}

// newSession gives each shell a session of its own, unless the shell is part of an agent's run.
func newSession() session.ID {
	inherited := session.Current(state.WorkDir())
	if run, _ := inherited.Run(); run != "" {
		return inherited
	}
	return session.New()
}
