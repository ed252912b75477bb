package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"safesh/internal/agent/agents"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

// homeOf returns the folder of an agent's settings, or "" without a home.
func homeOf(a *agents.Profile) string { return a.Home.Path(state.Home(), os.Getenv) }

// settingsFile returns the file that set-up changes, or "" if there is none.
func settingsFile(a *agents.Profile) (path string) {
	for _, name := range a.Settings.Files {
		path = filepath.Join(homeOf(a), name)
		if fsx.Exists(path) {
			break
		}
	}
	return path
}

// linkOf returns where an agent's link named bash belongs, or "" if it needs none.
func linkOf(a *agents.Profile) string {
	if !a.Shell.NamedBash {
		return ""
	}
	return filepath.Join(homeOf(a), "safesh", "bash")
}

// installedProgram returns the path by which an agent should call safesh. A
// link on PATH is preferred, since it outlives an upgrade of what it leads to.
func installedProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find the path of safesh: %w", err)
	}
	if strings.Contains(self, "/go-build") {
		return "", errors.New("this safesh is a temporary build: run `go install .`, then set up with the installed one")
	}
	if !utf8.ValidString(self) {
		return "", errors.New("the path of safesh is not UTF-8, so no settings file can hold it")
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path := filepath.Join(dir, "safesh")
		real, _ := filepath.EvalSymlinks(path)
		if !filepath.IsAbs(dir) || real != self {
			continue
		}
		// The guard's own folder is state, which may be cleared at any time.
		if path == self || !state.IsSafesh(filepath.Join(dir, "rm")) {
			return path, nil
		}
	}
	return self, nil
}
