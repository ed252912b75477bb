package report

import (
	"fmt"
	"strings"

	"safesh/internal/text"
)

// What the front ends say for themselves.
const (
	// Question follows a summary at the terminal.
	Question = "Go ahead? [y/N] "
	// AliasesUnclear refuses a deletion that safesh cannot expand as bash would.
	AliasesUnclear = "safesh: " + nothingRun + "\n" +
		"  This line deletes, and it is not certain how bash would expand its aliases.\n" +
		"Write the aliases out, or put the rm on a line of its own.\n"
	// Replaced says that exec has ended the line gate.
	Replaced = "safesh: exec replaced the guarded shell, so lines are no longer checked. Run `exec safesh` to be guarded again.\n"
)

// HistoryMiss stands in for bash's message when a history reference fails.
func HistoryMiss(reference string) string {
	if strings.HasPrefix(reference, "^") {
		return "bash: :s" + text.Escape(reference) + ": substitution failed\n"
	}
	return "bash: " + text.Escape(reference) + ": event not found\n"
}

// OldBash refuses a bash that is older than a front end needs.
func OldBash(frontEnd string, major, minor int, version string) string {
	return fmt.Sprintf("safesh: %s needs bash %d.%d or later, and this is %s: name a newer one in SAFESH_BASH",
		frontEnd, major, minor, version)
}
