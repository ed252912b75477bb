package editor

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Listings are what bash's `bind` prints. Taking the bindings from there means
// that ~/.inputrc and the terminal's own key codes apply as they do in bash.
type Listings struct {
	WordBreaks                 string // COMP_WORDBREAKS
	Colours                    string // LS_COLORS
	Variables                  string // bind -v
	Emacs, ViInsert, ViCommand KeymapListing
}

// A KeymapListing is the output of bind -p, -s and -X for one keymap.
type KeymapListing struct{ Functions, Macros, Commands string }

// A binding is what a key sequence does: one of the three.
type binding struct {
	function, macro, command string
	// isMacro is set for an empty one too.
	isMacro bool
	// key is the last character of the sequence, and operand the one after it, for
	// a function that takes one.
	key, operand rune
}

type keymap struct {
	bound    map[string]binding
	prefixes map[string]bool
}

// isPlain reports whether an ASCII character only inserts itself.
func (m *keymap) isPlain(c rune) bool {
	b, bound := m.bound[string(c)]
	insertsItself := !bound || b.function == "self-insert"
	return isPrintable(c) && insertsItself && !m.prefixes[string(c)]
}

func isPrintable(c rune) bool { return ' ' <= c && c < rubout }

type bindings struct {
	wordBreaks, colours        string
	variables                  map[string]string
	emacs, viInsert, viCommand *keymap
}

func parseBindings(l Listings) *bindings {
	b := &bindings{wordBreaks: l.WordBreaks, colours: l.Colours, variables: map[string]string{}}
	for line := range strings.Lines(l.Variables) {
		if words := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3); len(words) == 3 {
			b.variables[words[1]] = words[2]
		}
	}
	b.emacs = parseKeymap(l.Emacs)
	b.viInsert = parseKeymap(l.ViInsert)
	b.viCommand = parseKeymap(l.ViCommand)
	// Before bash 5.3 the function on these keys has no name, and so is not listed.
	for _, key := range [...]string{"*", "=", `\`} {
		if _, bound := b.viCommand.bound[key]; !bound {
			b.viCommand.bound[key] = binding{function: "bash-vi-complete"}
		}
	}
	return b
}

func (b *bindings) on(variable string) bool { return b.variables[variable] == "on" }

func (b *bindings) number(variable string, fallback int) int {
	if n, err := strconv.Atoi(b.variables[variable]); err == nil {
		return n
	}
	return fallback
}

// timeout is how long the rest of a key sequence may take.
func (b *bindings) timeout() time.Duration {
	return time.Duration(max(b.number("keyseq-timeout", 500), 1)) * time.Millisecond
}

func parseKeymap(l KeymapListing) *keymap {
	// These hold even for a bash that was built without its editor, and lists nothing.
	m := &keymap{prefixes: map[string]bool{}, bound: map[string]binding{
		"\r": {function: "accept-line"}, "\n": {function: "accept-line"}, "\x7f": {function: "backward-delete-char"},
	}}
	each := func(listing string, bind func(value string) binding) {
		for line := range strings.Lines(listing) {
			keys, value := cutQuoted(strings.TrimSuffix(line, "\n"))
			// A key that is bound and also starts longer sequences is listed with a NUL after it.
			if len(keys) > 1 {
				keys = strings.TrimSuffix(keys, "\x00")
			}
			if keys == "" || keys[0] >= utf8.RuneSelf {
				continue
			}
			if strings.HasPrefix(value, `"`) {
				value, _ = cutQuoted(value)
			}
			m.bound[keys] = bind(value)
			for i := 1; i < len(keys); i++ {
				m.prefixes[keys[:i]] = true
			}
		}
	}
	// A command is still listed after its key has been bound to something else.
	each(l.Commands, func(value string) binding { return binding{command: value} })
	each(l.Functions, func(value string) binding { return binding{function: value} })
	each(l.Macros, func(value string) binding { return binding{macro: value, isMacro: true} })
	return m
}

// cutQuoted reads the double-quoted keys that a line starts with, if any, and returns what they are bound to.
func cutQuoted(line string) (keys, value string) {
	for i := 1; i < len(line) && line[0] == '"'; i++ {
		switch line[i] {
		case '\\':
			i++
		case '"':
			return unescape(line[1:i]), strings.TrimLeft(line[i+1:], ": ")
		}
	}
	return "", ""
}

// unescape reads the notation of inputrc: \C-a, \M-a, \e, \177.
func unescape(s string) string {
	var keys []byte
	control := false
	for s != "" {
		key, size := s[0], 1
		switch octal, err := strconv.ParseUint(s[1:min(4, len(s))], 8, 8); {
		case strings.HasPrefix(s, `\C-`):
			control = true
			s = s[3:]
			continue
		case strings.HasPrefix(s, `\M-`):
			keys = append(keys, escape)
			s = s[3:]
			continue
		case strings.HasPrefix(s, `\e`):
			key = escape
			size = 2
		case key == '\\' && err == nil && len(s) >= 4:
			key = byte(octal)
			size = 4
		case key == '\\' && len(s) >= 2:
			key = s[1]
			size = 2
		}
		if control && key == '?' {
			key = rubout
		} else if control {
			key &= 0x1f
		}
		keys = append(keys, key)
		s = s[size:]
		control = false
	}
	return string(keys)
}

func (e *Editor) keymap() *keymap {
	switch {
	case !e.vi():
		return e.bindings.emacs
	case e.commandMode:
		return e.bindings.viCommand
	}
	return e.bindings.viInsert
}

// readBinding takes the longest key sequence that is bound.
func (e *Editor) readBinding() binding {
	b, n := e.peekBinding()
	if n == 0 {
		c := e.readRune()
		if c >= utf8.RuneSelf && !e.commandMode {
			return binding{function: "self-insert", key: c}
		}
		return binding{key: c}
	}
	e.keys.take(n)
	return b
}

// peekBinding also returns the length of the sequence, or 0 if the next character
// is not for the keymap to decide.
func (e *Editor) peekBinding() (found binding, length int) {
	if !e.awaitKey() {
		return binding{}, 0
	}
	switch first, typed := e.keys.pending()[0], len(e.keys.macro) == 0; {
	case first >= utf8.RuneSelf || first == ctrlC:
		return binding{}, 0
	case first == ctrlD && len(e.line) == 0 && typed:
		return binding{function: "end-of-file"}, 1
	case first == ctrlZ && typed:
		// A terminal makes a signal of it, which bash ignores. Only macros reach its binding.
		return binding{function: "ignore"}, 1
	}
	m := e.keymap()
	for n := 1; ; n++ {
		keys := string(e.keys.pending()[:n])
		b, bound := m.bound[keys]
		if b.function == "do-lowercase-version" {
			b, bound = m.bound[keys[:n-1]+strings.ToLower(keys[n-1:])]
		}
		if bound {
			found = b
			length = n
			found.key = rune(keys[n-1])
		}
		timeout := time.Duration(-1)
		if length > 0 {
			timeout = e.bindings.timeout()
		}
		switch {
		case keys[n-1] == ctrlC:
			return found, max(length, n-1)
		case m.prefixes[keys] || (!bound && isOpenControlSequence(keys)):
			if !e.awaitKeys(n+1, timeout) {
				return found, max(length, 1)
			}
		case length == 0, !bound && strings.HasPrefix(keys, "\x1b["):
			return binding{}, n
		default:
			return found, length
		}
	}
}

// isOpenControlSequence reports whether keys start a terminal's code for some
// key. One that is not bound is dropped whole, so that it leaves nothing in the line.
func isOpenControlSequence(keys string) bool {
	parameters, ok := strings.CutPrefix(keys, "\x1b[")
	return ok && len(keys) < 32 && strings.Trim(parameters, "0123456789;:<=>?") == ""
}
