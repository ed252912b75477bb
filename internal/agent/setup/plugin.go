package setup

import (
	"bytes"
	"embed"
	"fmt"
	"path/filepath"
	"strings"

	"safesh/internal/agent/agents"
)

// plugins has common.js, which each plugin starts with, and the rest under its agent's name.
//
//go:embed plugins
var plugins embed.FS

// pluginMark starts common.js in every release. A file without it is not ours to touch.
const pluginMark = "// Written by `safesh setup"

// pluginOf returns where an agent's plugin belongs, or "" if it takes none.
func pluginOf(a *agents.Profile) string {
	if a.Hook.Plugin == "" {
		return ""
	}
	return filepath.Join(homeOf(a), a.Hook.Plugin)
}

func isPlugin(path string) bool {
	code, _ := readSettings(path)
	return bytes.HasPrefix(code, []byte(pluginMark))
}

func (p *Plan) pluginCode() []byte {
	common, _ := plugins.ReadFile("plugins/common.js") // a test sees that both are there
	own, _ := plugins.ReadFile("plugins/" + p.Agent.Name + ".js")
	filler := strings.NewReplacer("@AGENT@", p.Agent.Name, `"@SAFESH@"`, jsonString(p.Program))
	return []byte(filler.Replace(string(common) + "\n" + string(own)))
}

func (p *Plan) planPlugin() error {
	if p.Plugin == "" {
		return nil
	}
	code, err := readSettings(p.Plugin)
	switch {
	case err != nil:
		return &PluginError{fmt.Errorf("read %s: %w", p.Plugin, err)}
	case code != nil && !isPlugin(p.Plugin):
		return &PluginError{fmt.Errorf("%s is not safesh's plugin: move it away, and repeat the command", p.Plugin)}
	}
	p.PluginChanges = !bytes.Equal(code, p.pluginCode())
	return nil
}

func (p *Plan) applyPlugin() (err error) {
	if p.Remove {
		err = removeWithFolder(p.Plugin)
	} else {
		err = writeSettings(p.Plugin, p.pluginCode())
	}
	if err != nil {
		return &PluginError{fmt.Errorf("change %s: %w", p.Plugin, err)}
	}
	return nil
}

// A PluginError is a failure that has nothing to do with the settings file.
type PluginError struct{ error }
