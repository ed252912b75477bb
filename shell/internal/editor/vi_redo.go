package editor

import "slices"

// A viChange is the last command that changed the line in vi mode, which . repeats.
type viChange struct {
	keys     string
	argument argument
	// inserted is what was typed after it. from is where that began, while open is set.
	inserted []rune
	from     int
	open     bool
}

var viChanges = []string{
	"vi-delete", "vi-rubout", "vi-delete-to", "vi-change-to", "vi-subst", "vi-change-char", "vi-change-case", "vi-put",
	"vi-insertion-mode", "vi-append-mode", "vi-append-eol", "vi-insert-beg", "vi-replace", "vi-yank-arg",
}

// noteChange is called after each function of command mode.
func (e *Editor) noteChange(b binding) {
	if slices.Contains(viChanges, b.function) {
		e.memory.change = viChange{
			keys: string(e.keys.taken), argument: e.argument, from: e.pos, open: !e.commandMode,
		}
	}
}

// enterCommandMode is Escape.
func (e *Editor) enterCommandMode() {
	change := &e.memory.change
	switch {
	case change.open:
		change.inserted = e.line[min(change.from, e.pos):e.pos]
		change.open = false
	case !e.leftInsertMode && e.pos > 0:
		// A line starts as if by i.
		*change = viChange{keys: "i", argument: noArgument, inserted: e.line[:e.pos]}
	}
	if !e.leftInsertMode {
		// As in bash, what was typed before the first Escape cannot be undone.
		e.undo = nil
	}
	e.moveTo(e.behind())
	e.commandMode = true
	e.leftInsertMode = true
	e.overwrite = false
}

func (e *Editor) redo() bool {
	change := e.memory.change
	if change.keys == "" {
		return false
	}
	if !e.argument.given {
		e.argument = change.argument
	}
	e.keys.play(change.keys)
	b := e.readBinding()
	done := slices.Contains(viChanges, b.function) && e.perform(b)
	if !e.commandMode {
		e.write(change.inserted)
		e.enterCommandMode()
	}
	return done
}
