package setup

import (
	"cmp"
	"path/filepath"
	"strings"

	"safesh/internal/agent/agents"
	"safesh/internal/env/state"
)

// setsShell reports whether the plan names safesh in the agent's shell setting.
func (p *Plan) setsShell() bool { return p.Ways.Shell && p.Agent.Shell.From == agents.FromSetting }

func (p *Plan) shellSetting() Change {
	return Change{Key: p.Agent.Shell.Key.String(), New: jsonString(cmp.Or(p.Link, p.Program))}
}

func (p *Plan) addShell(doc *document) {
	change := p.shellSetting()
	if old := doc.find(p.Agent.Shell.Key); jsonString(stringValue(old)) != change.New {
		change.Old = doc.text(old)
		p.Changes = append(p.Changes, change)
		doc.set(p.Agent.Shell.Key, change.New)
	}
}

// removeShell puts back the shell that original names.
func (p *Plan) removeShell(doc, original *document) {
	k := p.Agent.Shell.Key
	change := Change{Key: k.String(), Old: doc.text(doc.find(k))}
	if !hasOurShell(p.Agent, original) {
		change.New = original.text(original.find(k))
	}
	p.Changes = append(p.Changes, change)
	if change.New != "" {
		doc.set(k, change.New)
	} else {
		doc.unset(k, original)
	}
}

func hasOurShell(a *agents.Profile, doc *document) bool {
	return a.Shell.From == agents.FromSetting && namesSafesh(stringValue(doc.find(a.Shell.Key)))
}

// namesSafesh reports whether path is that of a safesh, even one that is gone.
func namesSafesh(path string) bool {
	return filepath.Base(path) == "safesh" || strings.HasSuffix(path, "/safesh/bash") || state.IsSafesh(path)
}
