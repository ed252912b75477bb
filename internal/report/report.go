// Package report holds all of safesh's wording, as text and as JSON. Other
// packages return values; this one turns them into words. Every name and
// command is escaped here, and every message stays under 4 KB, because agents
// cut long output.
package report

import (
	"fmt"
	"strconv"
	"strings"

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

// clip shows running text from outside in so many bytes.
func clip(s string, limit int) string { return text.Clip(text.Escape(s), limit) }

// head returns the first few of a list.
func head[T any](list []T, most int) []T { return list[:min(len(list), most)] }

// each words the first few of a list.
func each[T any](list []T, most int, word func(T) string) (words []string) {
	for _, item := range head(list, most) {
		words = append(words, word(item))
	}
	return words
}

// lines is each for words that are a line each.
func lines[T any](list []T, most int, line func(T) string) string {
	return strings.Join(each(list, most, line), "")
}

// more puts how many were left out in place of the # in a pattern. It is "" if none were.
func more[N int | int64](pattern string, left N) string {
	if left <= 0 {
		return ""
	}
	return strings.Replace(pattern, "#", number(left), 1)
}

// unlessEmpty frames words, if there are any.
func unlessEmpty(before, words, after string) string {
	if words == "" {
		return ""
	}
	return before + words + after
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
func number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// count writes "1 file" or "2 files".
func count[N int | int64](n N, noun string) string { return countAs(n, noun, noun+"s") }

// countAs is count for another plural.
func countAs[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return number(n) + " " + many
}
