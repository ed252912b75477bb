package shell

import (
	"strconv"

	"safesh/internal/report"
	"safesh/internal/text"
)

// A requirement is the oldest bash that a front end works with.
type requirement struct {
	frontEnd     string
	major, minor int
}

var (
	promptNeeds = requirement{"the prompt", 5, 1}
	pipedNeeds  = requirement{"piped input", 4, 4}
	lateNeeds   = requirement{"-i with -c", 4, 4}
)

// check returns the start of a line that ends an older bash, and says why. Any bash can read it.
func (r requirement) check() string {
	complaint := report.OldBash(r.frontEnd, r.major, r.minor, "%s")
	return fragment("old_bash", "@LEAST@", strconv.Itoa(r.major*100+r.minor), "@COMPLAINT@", text.Quote(complaint)) + " "
}
