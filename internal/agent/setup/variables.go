package setup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/agent/agents"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

// variable returns the value that a variable has for an agent that is started in dir.
func variable(a *agents.Profile, name, dir string) (o Obstacle, isSet bool) {
	if value, given := os.LookupEnv(name); given || name == "" {
		return Obstacle{Name: name, Value: value}, value != ""
	}
	for _, folder := range append(slices.Collect(fsx.Upwards(dir)), state.Home()) {
		for _, file := range a.Settings.VariableFiles {
			path := filepath.Join(folder, file)
			if data, _ := readSettings(path); data != nil {
				value := lookUpVariable(string(data), name)
				return Obstacle{Name: name, File: path, Value: value}, value != ""
			}
		}
	}
	return Obstacle{}, false
}

// lookUpVariable returns the last value that the lines of a .env file give a variable.
func lookUpVariable(content, name string) (value string) {
	for line := range strings.Lines(strings.NewReplacer(byteOrderMark, "", "\r", "\n").Replace(content)) {
		line, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "#")
		if left, right, _ := strings.Cut(line, "="); strings.TrimSpace(left) == name {
			value = strings.Trim(strings.TrimSpace(right), `"'`)
		}
	}
	return value
}
