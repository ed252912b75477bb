package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"safesh/shell/internal/editor"
)

// An editorHost answers the editor's questions from the live bash.
type editorHost struct {
	*session
	relay *relay
}

// Bindings returns what `bind` prints.
func (h editorHost) Bindings() (editor.Listings, error) {
	reply, err := h.ask("__safesh_bindings")
	fields := fieldReader{rest: reply}
	keymap := func() editor.KeymapListing {
		return editor.KeymapListing{Functions: fields.one(), Macros: fields.one(), Commands: fields.one()}
	}
	return editor.Listings{WordBreaks: fields.one(), Variables: fields.one(), Emacs: keymap(), ViInsert: keymap(), ViCommand: keymap()}, err
}

// Complete runs bash's completion for a word.
func (h editorHost) Complete(q editor.Query) (editor.Matches, error) {
	h.relay.completing = true
	defer func() { h.relay.completing = false }()
	args := []string{string(q.Kind), q.Words[0], q.Word, q.Words[max(q.Index-1, 0)], q.Line,
		strconv.Itoa(utf8.RuneCountInString(q.Line)), strconv.Itoa(q.Index)}
	reply, err := h.ask("__safesh_complete", slices.Concat(args, q.Words)...)
	fields := fieldReader{rest: reply}
	options := strings.Fields(fields.one())
	return editor.Matches{
		Words:   fields.rest,
		Files:   slices.Contains(options, "filenames"),
		NoSpace: slices.Contains(options, "nospace"),
		NoQuote: slices.Contains(options, "noquote"),
		NoSort:  slices.Contains(options, "nosort"),
	}, err
}

// IsDir reports whether a completed name is a folder.
func (h editorHost) IsDir(name string) bool {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name = h.state.variable("HOME") + "/" + rest
	} else if strings.HasPrefix(name, "$") {
		name = os.Expand(name, h.state.variable)
	}
	if !filepath.IsAbs(name) {
		name = h.state.dir + "/" + name
	}
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// Run runs a command that `bind -x` has tied to a key. It has the terminal, and
// may change the line, which still goes to the gate when it is entered.
func (h editorHost) Run(command, line string, point int) (string, int, error) {
	h.relay.lend()
	defer h.relay.reclaim()
	reply, err := h.ask("__safesh_widget", command, line, strconv.Itoa(point))
	fields := fieldReader{rest: reply}
	return fields.one(), fields.number(), err
}

// Edit lets the user change the line in their text editor.
func (h editorHost) Edit(line string) (string, error) {
	line, _, err := h.Run("__safesh_edit_line", line, 0)
	return line, err
}
