package setup

import (
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"safesh/internal/agent/agents"
	"safesh/internal/text"
)

// A hook is one of safesh's entries in an agent's list of hooks.
type hook struct {
	key key
	// tools is empty for a hook that is shown all.
	tools []string
	// arguments follow the program, and onFailure ends the command.
	arguments, onFailure string
	// formerly are the arguments of the hook that did its job in earlier releases.
	formerly string
	// isFlat is set if the list has the handlers themselves, and no groups of them.
	isFlat bool
}

func (h hook) isForCommands() bool { return len(h.tools) > 0 }

// hooksOf returns the hooks in an agent's settings, with or without the one for commands.
// That one blocks on any failure: agents would otherwise run the model's command when
// safesh is missing or was killed. Those for checkpoints never block.
func hooksOf(a *agents.Profile, forCommands bool) (list []hook) {
	if !a.CanHook() {
		return nil
	}
	call := " hook " + a.Name
	isFlat := a.Hook.Answer == agents.Flat
	if forCommands {
		list = append(list, hook{
			key: key{"hooks", a.Hook.Events.Before}, tools: a.Hook.Tools, isFlat: isFlat,
			arguments: call + " --step", onFailure: " || exit 2", formerly: call,
		})
	}
	for _, event := range a.Hook.Events.All() {
		list = append(list, hook{
			key: key{"hooks", event}, isFlat: isFlat,
			arguments: call + " --checkpoint", onFailure: " || true", formerly: call + " --files",
		})
	}
	return list
}

func (h hook) command(program string) string {
	if text.Show(program) != program {
		program = text.Quote(program)
	}
	return program + h.arguments + h.onFailure
}

// entry returns the element of the list that runs the hook.
func (h hook) entry(program string) Change {
	command := jsonString(h.command(program))
	matcher := ""
	if h.isForCommands() {
		matcher = `"matcher": ` + jsonString(strings.Join(h.tools, "|")) + ", "
	}
	form := `{%s"hooks": [{"type": "command", "command": %s}]}`
	if h.isFlat {
		form = `{%s"command": %s}`
	}
	return Change{Key: h.key.String() + "[]", New: fmt.Sprintf(form, matcher, command)}
}

// A foundHook is a handler in the settings, and the element of the list that holds it.
type foundHook struct {
	group, handler *hujson.Value
	// isFormer is set if an earlier release wrote it.
	isFormer bool
}

// isShared reports whether the group has other handlers.
func (f foundHook) isShared() bool { return len(entries(member(f.group, "hooks"))) > 1 }

// find looks for a handler that runs the hook with any safesh.
func (h hook) find(doc *document) (f foundHook, ok bool) {
	for _, group := range entries(doc.find(h.key)) {
		handlers := entries(member(group.value, "hooks"))
		if h.isFlat {
			handlers = []entry{group}
		}
		for _, handler := range handlers {
			command := strings.TrimSuffix(stringValue(member(handler.value, "command")), h.onFailure)
			for _, arguments := range []string{h.arguments, h.formerly} {
				if program, fits := strings.CutSuffix(command, arguments); fits && namesSafesh(strings.Trim(program, `'"`)) {
					return foundHook{group.value, handler.value, arguments == h.formerly}, true
				}
			}
		}
	}
	return f, false
}

func (h hook) commandKey() string {
	if h.isFlat {
		return h.key.String() + "[].command"
	}
	return h.key.String() + "[].hooks[].command"
}

// addHook changes an entry where it is, and adds one last, because Codex remembers which
// hooks are trusted by their position.
func (p *Plan) addHook(doc *document, h hook) {
	if f, isIn := h.find(doc); isIn && f.isFormer && !h.isForCommands() { // it was shown only some tools
		p.dropMatcher(doc, h, f)
	}
	f, isIn := h.find(doc)
	if !isIn {
		change := h.entry(p.Program)
		p.Changes = append(p.Changes, change)
		doc.insert(doc.container(h.key, "[]"), "", change.New)
		return
	}
	command := member(f.handler, "command")
	if wanted := h.command(p.Program); stringValue(command) != wanted {
		p.Changes = append(p.Changes, Change{h.commandKey(), doc.text(command), jsonString(wanted)})
		doc.replace(command, jsonString(wanted))
	}
}

// dropMatcher frees a handler from its group's matcher.
func (p *Plan) dropMatcher(doc *document, h hook, f foundHook) {
	switch matcher := member(f.group, "matcher"); {
	case matcher == nil:
	case f.isShared():
		p.removeHandler(doc, h, f)
	default:
		p.Changes = append(p.Changes, Change{Key: h.key.String() + "[].matcher", Old: doc.text(matcher)})
		doc.remove(f.group, matcher)
	}
}

func (p *Plan) removeHandler(doc *document, h hook, f foundHook) {
	p.Changes = append(p.Changes, Change{Key: h.commandKey(), Old: doc.text(member(f.handler, "command"))})
	if f.isShared() {
		doc.remove(member(f.group, "hooks"), f.handler)
	} else {
		doc.remove(doc.find(h.key), f.group)
	}
}

func (p *Plan) removeHook(doc, original *document, h hook) {
	for f, isIn := h.find(doc); isIn && doc.err == nil; f, isIn = h.find(doc) {
		p.removeHandler(doc, h, f)
		doc.prune(h.key, original)
	}
}
