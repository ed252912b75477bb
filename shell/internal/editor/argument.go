package editor

import "strconv"

// maxCount bounds a numeric argument.
const maxCount = 10000

// An argument is the number that was typed before a function.
type argument struct {
	// size is 1 unless one was given.
	size            int
	given, negative bool
	// digits is set once size has come from digits, so that another adds to it.
	digits bool
}

var noArgument = argument{size: 1}

func (a argument) value() int {
	if a.negative {
		return -a.size
	}
	return a.size
}

// String is READLINE_ARGUMENT.
func (a argument) String() string {
	if !a.given {
		return ""
	}
	return strconv.Itoa(a.value())
}

// extend takes a key that starts or continues the argument, and reports whether b is one.
func (a *argument) extend(b binding) bool {
	starts := b.function == "digit-argument" || b.function == "vi-arg-digit"
	switch {
	case b.function == "universal-argument":
		a.size = min(a.size*4, maxCount)
		a.digits = false
	case !starts && !a.given:
		return false
	case '0' <= b.key && b.key <= '9':
		if !a.digits {
			a.size = 0
		}
		a.size = min(a.size*10+int(b.key-'0'), maxCount)
		a.digits = true
	case b.key == '-' && !a.digits:
		a.size = 1
		a.negative = true
	default:
		return false
	}
	a.given = true
	return true
}

// opposites are what a negative argument turns into each other.
var opposites = [...][2]string{
	{"forward-char", "backward-char"}, {"forward-word", "backward-word"},
	{"shell-forward-word", "shell-backward-word"}, {"delete-char", "backward-delete-char"},
	{"kill-line", "backward-kill-line"}, {"kill-word", "backward-kill-word"},
	{"shell-kill-word", "shell-backward-kill-word"}, {"next-history", "previous-history"},
	{"character-search", "character-search-backward"}, {"menu-complete", "menu-complete-backward"},
	{"history-search-forward", "history-search-backward"},
}

func opposite(function string) string {
	for _, pair := range opposites {
		switch function {
		case pair[0]:
			return pair[1]
		case pair[1]:
			return pair[0]
		}
	}
	return function
}
