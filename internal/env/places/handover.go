package places

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"safesh/internal/env/state"
	"safesh/internal/text"
)

var (
	//go:embed handover.bash
	bashHandOver string
	//go:embed handover.zsh
	zshHandOver string
)

// The variables that those scripts read.
const (
	handOverVar   = "SAFESH_HAND_OVER"
	ownBashEnvVar = "SAFESH_OWN_BASH_ENV"
	ownZdotdirVar = "SAFESH_OWN_ZDOTDIR"
)

// HandOver is GuardLogins for wrap. It also has each bash that the wrapped program starts with
// a command give that to standIn, which is safesh. So does each zsh, if that is the user's
// shell. The user's own start-up files are still read.
func (env *Environment) HandOver(guardDir, standIn string) error {
	fill := strings.NewReplacer("@BASH@", text.Quote(standIn)).Replace
	path := filepath.Join(guardDir, ".hand-over.bash")
	env.setAside("BASH_ENV", path, ownBashEnvVar)
	if err := env.setBashEnv(path, fill(bashHandOver)+loginScript); err != nil {
		return err
	}
	env.Set(handOverVar, strconv.Itoa(os.Getpid())+" "+env.Get(state.OriginVar))
	// A first-level bash whose input is a socket takes itself for sshd's, and reads no BASH_ENV.
	if level, _ := strconv.Atoi(env.Get("SHLVL")); level < 1 {
		env.Set("SHLVL", "1")
	}
	if filepath.Base(os.Getenv("SHELL")) != "zsh" {
		return nil
	}
	dir := filepath.Dir(standIn)
	if err := state.WriteFile(filepath.Join(dir, ".zshenv"), []byte(fill(zshHandOver))); err != nil {
		return fmt.Errorf("write zsh's start-up file: %w", err)
	}
	env.setAside("ZDOTDIR", dir, ownZdotdirVar)
	env.Set("ZDOTDIR", dir)
	return nil
}

// setAside copies the user's value of a variable to another. That of an outer wrap ends as ours does.
func (env *Environment) setAside(name, ours, aside string) {
	if value := env.Get(name); value != "" && filepath.Base(value) != filepath.Base(ours) {
		env.Set(aside, value)
	}
}

// IsHandingOver reports whether this process is below HandOver.
func IsHandingOver() bool { return os.Getenv(handOverVar) != "" }
