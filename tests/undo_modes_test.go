package tests

import (
	"os"
	"strings"
	"testing"
)

func TestAFileComesBackWithItsModeInPlaceOfAReadOnlyFolder(t *testing.T) {
	t.Parallel()
	steps := []string{"rm secret", "mkdir secret", "echo a >secret/x", "chmod 555 secret"}
	for name, lines := range map[string][]string{"one line": {strings.Join(steps, "; ")}, "four lines": steps} {
		for _, watch := range []string{"on", "off"} {
			t.Run(name+", watch "+watch, func(t *testing.T) {
				w := newWorld(t, "secret")
				must(t, os.Chmod(w.path("secret"), 0o600))
				w = w.with("SAFESH_WATCH=" + watch).unprivileged()
				for _, line := range lines {
					w.sh(line).wantStatus(0)
				}
				w.safesh("undo", "--since", "1h", "--yes").wantStatus(0)
				w.exec("ls", "-l", "secret").wantStatus(0).wantStdout("-rw-------")
				w.safesh("redo").wantStatus(0)
				w.exec("ls", "-ld", "secret").wantStatus(0).wantStdout("dr-xr-xr-x")
				w.safesh("undo", "--since", "1h", "--yes").wantStatus(0)
			})
		}
	}
}
