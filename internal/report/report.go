// Package report holds all of safesh's wording, as text and as JSON. Other
// packages return values; this one turns them into words. Every name and
// command is escaped here, and every message stays under 4 KB, because agents
// cut long output.
package report

import (
	"fmt"
	"strconv"

	"safesh/internal/text"
)

// Error is the message for a failure that needs no more than its cause.
func Error(err error) string {
	return "safesh: " + text.Escape(err.Error()) + "\n"
}

// name shows one path or word, shortened if it is very long.
func name(s string) string {
	return text.Clip(text.Show(s), 200)
}

// size writes a number of bytes in binary units.
func size(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprintf("%d B", bytes)
	}
	value, unit := float64(bytes)/1024, 0
	for ; value >= 1024; unit++ {
		value /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", value, "KMGTPE"[unit])
}

// number writes n with commas between its thousands.
func number(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// count writes "1 file" or "2 files".
func count(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return number(n) + " " + many
}
