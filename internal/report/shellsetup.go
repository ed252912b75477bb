package report

import "fmt"

// A ShellSetup is what `safesh setup SHELL` has done to a start-up file.
type ShellSetup struct {
	Shell, Path string
	// Line is what was added or removed, or "".
	Line string
	// ByHand is set if the file loads the hook with a line of the user's own.
	ByHand          bool
	Removes, DryRun bool
	// Profile is a file that a login shell reads instead, and that does not lead to this one. ProfileLine mends that.
	Profile, ProfileLine string
}

func (s ShellSetup) String() string {
	if s.Removes {
		return s.removal()
	}
	var out string
	switch {
	case s.Line == "":
		out = name(s.Path) + " loads safesh already.\n"
	case s.DryRun:
		out = fmt.Sprintf("Would add to %s:\n  %s\n", name(s.Path), s.Line)
	default:
		out = fmt.Sprintf("Added to %s:\n  %s\nIn each new %s, `safesh undo` takes back the last line that changed your work. To check one: safesh doctor\n",
			name(s.Path), s.Line, s.Shell)
	}
	if s.Profile != "" {
		out += fmt.Sprintf("A login shell, as in tmux or on macOS, does not read that file. For those, add to %s:\n  %s\n",
			name(s.Profile), s.ProfileLine)
	}
	return out
}

func (s ShellSetup) removal() (out string) {
	switch {
	case s.Line != "" && s.DryRun:
		out = fmt.Sprintf("Would remove from %s:\n  %s\n", name(s.Path), s.Line)
	case s.Line != "":
		out = fmt.Sprintf("Removed from %s:\n  %s\nShells that are open keep the hook until they end.\n", name(s.Path), s.Line)
	case !s.ByHand:
		out = name(s.Path) + " does not load safesh.\n"
	}
	if s.ByHand {
		out += name(s.Path) + " has a line with `safesh init " + s.Shell + "` that set-up did not write. That is for you to remove.\n"
	}
	return out
}

// Failed says what to do by hand, as for a file that a dotfile manager keeps read-only.
func (s ShellSetup) Failed(cause error) string {
	switch {
	case s.Line == "":
		return Error(cause)
	case s.Removes:
		return Error(cause) + "Remove this line from it yourself:\n  " + s.Line + "\n"
	}
	return Error(cause) + "Add this line at its end yourself:\n  " + s.Line + "\n"
}

// UnguardedPanes comes before a line that starts a terminal multiplexer.
func UnguardedPanes(multiplexer, shell string) string {
	return "safesh: the panes of " + multiplexer + " run " + shell + " without safesh. To have it there too: safesh setup " + shell + "\n"
}
