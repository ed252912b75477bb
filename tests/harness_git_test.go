package tests

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// knowsReftables reports whether the git on PATH does.
var knowsReftables = sync.OnceValue(func() bool {
	usage, _ := exec.Command("git", "init", "-h").CombinedOutput() // it always fails
	return strings.Contains(string(usage), "--ref-format")
})

// usesReftables is true for one of the two subtests of watchedAndNot, so that each case meets both
// formats of refs. SAFESH_TEST_REFS chooses one for every test.
func usesReftables(t *testing.T) bool {
	if format := os.Getenv("SAFESH_TEST_REFS"); format != "" {
		return format == "reftable"
	}
	name, setting := path.Split(t.Name())
	return knowsReftables() && setting == []string{"watch_on", "watch_off"}[len(name)%2]
}

// withReftables returns a world whose new repositories keep their refs in those.
func withReftables(w *world) *world {
	w.t.Helper()
	if !knowsReftables() {
		unavailable(w.t, "git is too old for reftables")
	}
	return w.with("PATH="+filepath.Dir(need(w.t, "git"))+":/usr/bin:/bin", "GIT_DEFAULT_REF_FORMAT=reftable")
}
