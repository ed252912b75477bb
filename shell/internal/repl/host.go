package repl

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"safesh/shell/internal/bashcode"
	"safesh/shell/internal/editor"
	"safesh/shell/internal/live"
)

// An editorHost answers the editor's questions from the live bash.
type editorHost struct {
	*session
	relay *live.Relay
}

// Bindings returns what `bind` prints.
func (h editorHost) Bindings() (editor.Listings, error) {
	reply, err := h.ask("__safesh_bindings")
	fields := bashcode.Fields{Rest: reply}
	keymap := func() editor.KeymapListing {
		return editor.KeymapListing{Functions: fields.One(), Macros: fields.One(), Commands: fields.One()}
	}
	return editor.Listings{
		WordBreaks: fields.One(), Colours: fields.One(), Variables: fields.One(),
		Emacs: keymap(), ViInsert: keymap(), ViCommand: keymap(),
	}, err
}

// SetMode tells bash that a key has changed the editing mode.
func (h editorHost) SetMode(mode string) {
	h.bash.Link.AddCall("__safesh_set_mode", mode)
}

// ReadInputrc has bash read its inputrc again, before it next lists the bindings.
func (h editorHost) ReadInputrc() { h.bash.Link.AddCall("__safesh_read_inputrc") }

// Version returns bash's line about itself.
func (h editorHost) Version() (string, error) { return h.askText("__safesh_version") }

// Complete runs bash's completion for a word. A specification has the terminal.
func (h editorHost) Complete(q editor.Query) (editor.Matches, error) {
	args := []string{string(q.Kind), q.Word}
	if q.Kind == editor.KindArgument || q.Kind == editor.KindFirst {
		name, previous := "", ""
		if len(q.Words) > 0 {
			name = q.Words[0]
			previous = q.Words[max(q.Index-1, 0)]
		}
		args = append(args, name, previous, q.Line)
		for _, number := range [...]int{q.Point, int(q.Type), int(q.Key), q.Index} {
			args = append(args, strconv.Itoa(number))
		}
		args = append(args, q.Words...)
	}
	var reply []string
	var err error
	h.relay.LendRaw(func() { reply, err = h.ask("__safesh_complete", args...) })

	fields := bashcode.Fields{Rest: reply}
	options := strings.Fields(fields.One())
	ignored := strings.Split(fields.One(), ":")
	has := func(option string) bool { return slices.Contains(options, option) }
	matches := editor.Matches{
		Words: fields.Rest, Files: has("filenames"), Folders: has("folders"), BashDefault: has("bashdefault"),
		NoSpace: has("nospace"), NoQuote: has("noquote"), NoSort: has("nosort"), Programmed: has("programmed"),
		ExpandFolder: h.state.Has("direxpand"), CorrectFolder: h.state.Has("dirspell"),
	}
	if matches.Files && q.Kind != editor.KindGlob {
		matches.Words = h.withoutSuffixes(matches.Words, ignored)
	}
	return matches, err
}

// withoutSuffixes applies FIGNORE.
func (h editorHost) withoutSuffixes(names, suffixes []string) []string {
	kept := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool {
			return suffix != "" && name != suffix && strings.HasSuffix(name, suffix)
		})
	})
	if len(kept) == 0 && !h.state.Has("force_fignore") {
		return names
	}
	return kept
}

// Stat describes a completed name, and what it leads to if it is a link.
func (h editorHost) Stat(name string) (own, target fs.FileMode) {
	path := h.absolute(h.withStartExpanded(name))
	return modeOf(os.Lstat(path)), modeOf(os.Stat(path))
}

func modeOf(info fs.FileInfo, err error) fs.FileMode {
	if err != nil {
		return fs.ModeIrregular
	}
	return info.Mode()
}

func (h editorHost) absolute(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return h.state.Dir + "/" + name
}

func (h editorHost) withStartExpanded(name string) string {
	if first, _, _ := strings.Cut(name, "/"); isTildeOrVariable(first) {
		if expanded, ok, _ := h.expandStart(first); ok {
			return expanded + name[len(first):]
		}
	}
	return name
}

// ExpandFolder returns a folder's name as the option direxpand writes it.
func (h editorHost) ExpandFolder(name string) string {
	if !strings.HasPrefix(name, "$") {
		return name
	}
	if expanded := h.withStartExpanded(name); expanded != name {
		return h.WholePath(expanded)
	}
	return name
}

// WholePath returns the absolute name of a folder, with its slash.
func (h editorHost) WholePath(name string) string {
	return strings.TrimSuffix(filepath.Clean(h.absolute(name)), "/") + "/"
}

func isTildeOrVariable(word string) bool {
	if name, ok := strings.CutPrefix(word, "${"); ok && strings.HasSuffix(name, "}") {
		word = "$" + strings.TrimSuffix(name, "}")
	}
	hasSign := strings.HasPrefix(word, "~") || strings.HasPrefix(word, "$")
	return hasSign && fitsInName(word[1:])
}

func (h editorHost) expandStart(word string) (expanded string, ok bool, err error) {
	if word == "~" {
		return h.state.Vars.Get("HOME"), true, nil
	}
	reply, err := h.ask("__safesh_expand", word)
	if len(reply) == 0 {
		return "", false, err
	}
	return strings.Join(reply[1:], " "), true, err
}

// Run runs a command that `bind -x` has tied to a key. It has the terminal, and
// may change the line, which still goes to the gate when it is entered.
func (h editorHost) Run(command string, line editor.Variables, argument string) (editor.Variables, error) {
	h.relay.Lend()
	defer h.relay.Reclaim()
	point, mark := strconv.Itoa(line.Point), strconv.Itoa(line.Mark)
	reply, err := h.ask("__safesh_widget", command, line.Text, point, mark, argument)
	fields := bashcode.Fields{Rest: reply}
	// What is not a number leaves the cursor be, or at the end of a line that has changed.
	if text := fields.One(); text != line.Text {
		line = editor.Variables{Text: text, Point: len(text)}
	}
	for _, position := range [...]*int{&line.Point, &line.Mark} {
		if n, err := strconv.Atoi(fields.One()); err == nil {
			*position = n
		}
	}
	return line, err
}

// Edit lets the user change the line in their text editor.
func (h editorHost) Edit(text string) (string, error) {
	line, err := h.Run("__safesh_edit_line", editor.Variables{Text: text}, "")
	return line.Text, err
}
