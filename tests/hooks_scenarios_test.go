package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// withHookedShells adds a seat for each shell that has a hook, and is installed. CI has them all,
// or the other tests of the hooks fail.
func withHookedShells(seats map[string]seat) map[string]seat {
	bash := bashShell
	bash.program = "bash"
	// The status has to be the last thing that is printed, so that the next line is not typed ahead of a notice.
	bash.rc = "PS1='<$?>ready '\n"
	for _, sh := range []userShell{zshShell, fishShell, bash} {
		if _, err := exec.LookPath(sh.program); err == nil {
			seats[sh.name] = seat{begin: sh.sit, isTyped: true, onlyLosses: true}
		}
	}
	return seats
}

func (sh userShell) sit(o *playOutcome) (sender, error) {
	startup := filepath.Join(playHome, sh.startup)
	for _, dir := range []string{filepath.Dir(startup), playHome + "/.local/share/fish/generated_completions"} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, err
		}
	}
	// A scenario may have written the file, and may be about to lose it.
	earlier, _ := os.ReadFile(startup)
	if err := os.WriteFile(startup, append(earlier, strings.ReplaceAll(sh.rc, ">ready\"", ">ready \"")...), 0o644); err != nil {
		return nil, err
	}
	if r, err := o.call(playSafesh, "setup", sh.name); err != nil || r.status != 0 {
		return nil, fmt.Errorf("set-up fails with %s: %w", r, err)
	}
	send, err := typedAt(o, exec.Command(sh.program, sh.args...))
	return func(line string) (result, error) {
		if sh.name == "fish" && !isFish(line) {
			line = "bash -c '" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(line) + "'"
		}
		return send(line)
	}, err
}

// isFish goes by the complaint, since fish 3 has status 0 for a block that is left open.
func isFish(line string) bool {
	complaint, _ := exec.Command("fish", "--no-config", "--no-execute", "-c", line).CombinedOutput()
	return len(complaint) == 0
}
