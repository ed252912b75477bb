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
	//go:embed login.bash
	loginScript string
	//go:embed handover.bash
	bashHandOver string
	//go:embed handover.zsh
	zshHandOver string
)

// The variables that the scripts for handing over read.
const (
	handOverVar   = "SAFESH_HAND_OVER"
	ownBashEnvVar = "SAFESH_OWN_BASH_ENV"
	ownZdotdirVar = "SAFESH_OWN_ZDOTDIR"
)

// GuardLogins keeps the rm guard on PATH in each login shell that is given a command
// below env. A BASH_ENV of the user's is left alone.
func (env *Environment) GuardLogins(guardDir string) {
	if guardDir != "" && env.Get("BASH_ENV") == "" {
		_ = env.setBashEnv(filepath.Join(guardDir, ".nested-login.bash"), loginScript) // the gate still works
	}
}

// setBashEnv writes a script into the guard's folder, for bash to read.
func (env *Environment) setBashEnv(path, script string) error {
	if strings.ContainsAny(path, "$`\\") {
		return fmt.Errorf("bash would expand the path %s", text.Show(path))
	}
	if err := state.WriteFile(path, []byte(strings.ReplaceAll(script, "@GUARD@", text.Quote(filepath.Dir(path))))); err != nil {
		return fmt.Errorf("write bash's start-up file: %w", err)
	}
	env.Set("BASH_ENV", path)
	return nil
}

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
