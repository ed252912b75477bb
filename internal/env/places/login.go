package places

import (
	_ "embed"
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
	path := filepath.Join(guardDir, ".nested-login.bash")
	// Bash expands the value of BASH_ENV.
	if guardDir == "" || env.Get("BASH_ENV") != "" || strings.ContainsAny(path, "$`\\") {
		return
	}
	if state.WriteFile(path, []byte(strings.ReplaceAll(loginScript, "@GUARD@", text.Quote(guardDir)))) == nil {
		env.Set("BASH_ENV", path)
	}
}
