package report

import (
	"cmp"
	"slices"
	"strings"

	"safesh/internal/text"
)

// WatchStatus is what doctor has found out about the watch.
type WatchStatus struct {
	// Running is set if this very process is watched.
	Running bool
	// Off is why the user has none, and Refused why the system allows none.
	Off, Refused    error
	Whole, ForAgent bool
	// AtHookedShell is set where the line runs in a shell that safesh has not started.
	AtHookedShell bool
}

// Watch is doctor's line about the watch.
func Watch(s WatchStatus) string {
	const tools = "file tools such as mv, cp, sed -i and git reset are watched one by one"
	obstacle := cmp.Or(s.Off, s.Refused)
	var state string
	switch {
	case s.Running:
		state = "on. Whatever any program here changes is seen."
	case obstacle != nil:
		state = "off, because " + text.Escape(obstacle.Error()) + "."
	case s.AtHookedShell:
		state = "off, because safesh has only a hook in this shell. To have it for one program: safesh wrap PROGRAM"
	case s.Whole:
		state = "on for every line that safesh runs, but this command is not below one."
	case s.ForAgent:
		state = "on for each line of an agent's that does not need sudo or the like. In one that does, " + tools + "."
	default:
		state = "on in part, so that sudo works: " + tools + `. For all programs, set watch = "on" or use safesh wrap.`
	}
	return "Watch: " + state + "\n"
}

// Unprivileged follows a line in which a setuid program ran without its privileges.
func Unprivileged(program, line string, canOptOut bool) string {
	what := "safesh: " + name(program) + " ran without its privileges, because this line was watched for undo. "
	if !canOptOut {
		return what + "Run it in a shell that is not watched: another terminal, with SAFESH_WATCH=off safesh\n"
	}
	first, _, _ := strings.Cut(strings.TrimSpace(line)+" ", " ")
	prefix := "SAFESH_WATCH=off "
	keywords := []string{"if", "for", "while", "until", "case", "time", "function", "{", "!", "[["}
	if slices.Contains(keywords, first) || strings.ContainsAny(first, "(\n#") {
		prefix = "SAFESH_WATCH=off; "
	}
	return what + "If it needed them, repeat:\n  " + prefix + escapeAround(line, "\n") + "\n"
}
