package setup

import (
	"errors"
	"os"
	"path/filepath"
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

// installedProgram returns the path by which an agent should call safesh.
func installedProgram() (string, error) {
	path, _ := state.InstalledProgram()
	if !utf8.ValidString(path) {
		return "", errors.New("the path of safesh is not UTF-8, so no settings file can hold it")
	}
	return path, state.CheckLasts(path)
}
