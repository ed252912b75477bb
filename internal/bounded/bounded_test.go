package bounded

import (
	"errors"
	"strings"
	"testing"
)

// Whoever reads a command line by line relies on this, to stop reading.
func TestWhereContinueGivesUpParseFindsALimit(t *testing.T) {
	for first, next := range map[string]string{"{\n": ":\n", ": &&\n": ": &&\n", "(\n": "(\n"} {
		var text strings.Builder
		text.WriteString(first)
		gaveUp := Continue(first, func() string {
			if text.Len() > MaxBytes {
				return ""
			}
			text.WriteString(next)
			return next
		})
		if _, err := Parse(text.String()); !gaveUp || !errors.Is(err, ErrTooMany) && !errors.Is(err, ErrTooDeep) {
			t.Errorf("%q, then %q: gave up is %v after %d bytes, and Parse says %v", first, next, gaveUp, text.Len(), err)
		}
	}
}
