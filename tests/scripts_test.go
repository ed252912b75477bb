package tests

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs the transcripts in scripts/. Each starts in an empty project
// beside an empty home. `status N COMMAND...` runs a command that must exit
// with N, and sets $ID if it names a request. The condition [missing:PROGRAM]
// is for skipping, and fails in CI if it holds.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "scripts",
		Setup: func(env *testscript.Env) error {
			outside := t.TempDir()
			env.Setenv("PATH", filepath.Dir(safeshBin)+":/usr/bin:/bin")
			env.Setenv("HOME", outside+"/home")
			env.Setenv("SAFESH_STATE_DIR", outside+"/state")
			env.Setenv("SAFESH_CONFIG", env.WorkDir+"/config.toml")
			env.Setenv("SAFESH_SESSION", "test")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("LANG", "C.UTF-8")
			return os.Mkdir(outside+"/home", 0o755)
		},
		Condition: func(condition string) (bool, error) {
			program, ok := strings.CutPrefix(condition, "missing:")
			if !ok {
				return false, fmt.Errorf("unknown condition %q", condition)
			}
			_, err := exec.LookPath(program)
			if os.Getenv("CI") != "" {
				return false, err
			}
			return err != nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				status := 0
				var exit *exec.ExitError
				if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
					status = exit.ExitCode()
				} else {
					ts.Check(err)
				}
				if strconv.Itoa(status) != args[0] {
					ts.Fatalf("exit status %d, want %s", status, args[0])
				}
				if found := requestPattern.FindStringSubmatch(ts.ReadFile("stderr")); found != nil {
					ts.Setenv("ID", found[1])
				}
			},
		},
	})
}
