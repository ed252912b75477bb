package intercept

import (
	"errors"
	"runtime"

	"safesh/internal/bounded"
)

// The limits on a line's calls, besides those on its syntax.
const (
	maxCalls    = 20_000
	maxOperands = 100_000
)

// Limit is a bound on lines. The zero Limit is none.
type Limit = bounded.Limit

// The limits.
const (
	TooLong = bounded.ErrTooLong
	TooDeep = bounded.ErrTooDeep
	TooMany = bounded.ErrTooMany
)

// Exceeds returns the limit that the syntax of a line is past, if any. It is
// quick where parsing the whole line would not be.
func Exceeds(line string) Limit {
	if len(line) > bounded.MaxBytes {
		return TooLong
	}
	_, err := bounded.Parse(Mask(line))
	runtime.GC() // the caller will parse it again
	limit, _ := errors.AsType[Limit](err)
	return limit
}
