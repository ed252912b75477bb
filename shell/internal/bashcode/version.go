package bashcode

import (
	"strconv"

	"safesh/internal/report"
	"safesh/internal/text"
)

// A Requirement is the oldest bash that a front end works with.
type Requirement struct {
	frontEnd     string
	major, minor int
}

// What each front end needs. Those that are not here work with any bash.
var (
	PromptNeeds = Requirement{"the prompt", 5, 1}  // for PROMPT_COMMAND as an array
	PipedNeeds  = Requirement{"piped input", 4, 1} // for read -N
	LateNeeds   = Requirement{"-i with -c", 4, 0}  // for BASH_ALIASES
)

// Check returns the start of a line that ends an older bash, and says why. Any bash can read it.
func (r Requirement) Check() string {
	complaint := report.OldBash(r.frontEnd, r.major, r.minor, "%s")
	return Fragment("old_bash", "@LEAST@", strconv.Itoa(r.major*100+r.minor), "@COMPLAINT@", text.Quote(complaint)) + " "
}
