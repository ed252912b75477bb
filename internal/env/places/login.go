package places

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"

	"safesh/internal/env/state"
	"safesh/internal/text"
)

//go:embed login.bash
var loginScript string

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
