package bashcode

import (
	"strconv"
	"strings"
)

// Fields takes values off a list, and notes when it runs short.
type Fields struct {
	Rest  []string
	Short bool
}

// Take returns the next n values.
func (r *Fields) Take(n int) []string {
	if n < 0 || n > len(r.Rest) {
		r.Short = true
		return nil
	}
	taken := r.Rest[:n:n]
	r.Rest = r.Rest[n:]
	return taken
}

// One returns the next value.
func (r *Fields) One() string { return strings.Join(r.Take(1), "") }

// Number returns the next value, which has to be a number.
func (r *Fields) Number() int {
	n, err := strconv.Atoi(r.One())
	r.Short = r.Short || err != nil
	return n
}

// Table reads a count, that many keys, and their values.
func (r *Fields) Table() map[string]string {
	n := r.Number()
	keys, values := r.Take(n), r.Take(n)
	table := make(map[string]string, len(values))
	for i, value := range values {
		table[keys[i]] = value
	}
	return table
}
