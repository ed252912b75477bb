package setup

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"safesh/internal/agent/agents"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

// lookUp returns the text of a setting in a JSON or TOML file, and the fault in that file.
// A missing file has neither.
func lookUp(path string, k key) (value string, isSet bool, err error) {
	data, err := readSettings(path)
	switch {
	case fsx.IsMissing(err):
		return "", false, nil
	case err != nil:
		return "", false, err
	case filepath.Ext(path) == ".toml":
		return lookUpTOML(data, k)
	}
	doc, err := parseDocument(data)
	if err != nil {
		return "", false, err
	}
	found := doc.find(k)
	if found != nil && found.Value.Kind() == '"' {
		return stringValue(found), true, nil
	}
	return doc.text(found), found != nil, nil
}

// lookUpTOML also finds a setting that comes before a fault.
func lookUpTOML(data []byte, k key) (value string, isSet bool, err error) {
	table := map[string]any{}
	err = toml.Unmarshal(bytes.TrimPrefix(data, []byte(byteOrderMark)), &table)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		err = fmt.Errorf("it is not valid TOML at line %d", line)
	}
	var found any
	for _, name := range k {
		found = table[name]
		table, _ = found.(map[string]any)
	}
	if found == nil {
		return "", false, err
	}
	return fmt.Sprint(found), true, err
}

// firstSetting returns the value that the first of the files to have k gives it.
func firstSetting(files []string, k key) (Obstacle, bool) {
	for _, file := range files {
		if value, isSet, _ := lookUp(file, k); isSet {
			return Obstacle{Name: k.String(), File: file, Value: value}, true
		}
	}
	return Obstacle{}, false
}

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
