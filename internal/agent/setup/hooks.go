package setup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"safesh/internal/agent/agents"
	"safesh/internal/text"
)

// A hook is one of safesh's entries in an agent's list of hooks.
type hook struct {
	key   key
	tools []string
	// arguments follow the program, and onFailure ends the command.
	arguments, onFailure string
}

// commandHook blocks on any failure. Agents would otherwise run the model's
// command when safesh is missing or was killed.
func commandHook(a *agents.Profile) hook {
	return hook{key{"hooks", a.Hook.Event}, a.Hook.Tools, " hook " + a.Name, " || exit 2"}
}

// fileHook never blocks, even if safesh is missing.
func fileHook(a *agents.Profile) hook {
	h := hook{key: key{"hooks", a.Hook.Event}, arguments: " hook " + a.Name + " --files", onFailure: " || true"}
	for _, tool := range a.Hook.FileTools {
		h.tools = append(h.tools, tool.Name)
	}
	return h
}

// hooksOf returns every hook that set-up may have given an agent.
func hooksOf(a *agents.Profile) []hook {
	if a.Hook == nil {
		return nil
	}
	return []hook{commandHook(a), fileHook(a)}
}

// hooks returns those that the plan adds.
func (p *Plan) hooks() (list []hook) {
	if p.Ways.Hook {
		list = append(list, commandHook(p.Agent))
	}
	if p.Ways.FileHook {
		list = append(list, fileHook(p.Agent))
	}
	return list
}

func (h hook) command(program string) string {
	if text.Show(program) != program {
		program = text.Quote(program)
	}
	return program + h.arguments + h.onFailure
}

// entry returns the group of the list that runs the hook.
func (h hook) entry(program string) Change {
	group := fmt.Sprintf(`{"matcher": %s, "hooks": [{"type": "command", "command": %s}]}`,
		jsonString(strings.Join(h.tools, "|")), jsonString(h.command(program)))
	return Change{Key: h.key.String() + "[]", New: group}
}

// find returns a handler that runs the hook with any safesh, and its group.
func (h hook) find(doc *document) (group, handler *hujson.Value) {
	isOurs := func(e entry) bool {
		command := strings.TrimSuffix(stringValue(member(e.value, "command")), h.onFailure)
		program, found := strings.CutSuffix(command, h.arguments)
		return found && namesSafesh(strings.Trim(program, `'"`))
	}
	for _, g := range entries(doc.find(h.key)) {
		handlers := entries(member(g.value, "hooks"))
		if i := slices.IndexFunc(handlers, isOurs); i >= 0 {
			return g.value, handlers[i].value
		}
	}
	return nil, nil
}

func (h hook) isIn(doc *document) bool {
	_, handler := h.find(doc)
	return handler != nil
}

func (h hook) commandKey() string { return h.key.String() + "[].hooks[].command" }

func (p *Plan) addHook(doc *document, h hook) error {
	if _, handler := h.find(doc); handler != nil {
		command, wanted := member(handler, "command"), h.command(p.Program)
		if stringValue(command) == wanted {
			return nil
		}
		p.Changes = append(p.Changes, Change{h.commandKey(), doc.text(command), jsonString(wanted)})
		return doc.replace(command, jsonString(wanted))
	}
	change := h.entry(p.Program)
	p.Changes = append(p.Changes, change)
	// Last, because Codex remembers which hooks are trusted by their position.
	groups, err := doc.container(h.key, "[]")
	if err != nil {
		return err
	}
	return doc.insert(groups, "", change.New)
}

func (p *Plan) removeHook(doc, original *document, h hook) error {
	for h.isIn(doc) {
		group, handler := h.find(doc)
		p.Changes = append(p.Changes, Change{Key: h.commandKey(), Old: doc.text(member(handler, "command"))})
		from, what := doc.find(h.key), group
		if handlers := member(group, "hooks"); len(entries(handlers)) > 1 {
			from, what = handlers, handler
		}
		err := errors.Join(doc.remove(from, what), doc.prune(h.key, original))
		if err != nil {
			return err
		}
	}
	return nil
}
