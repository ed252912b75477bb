package bashcode

import (
	"os/exec"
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

// IsMetBy asks a bash for its version. One that does not answer is left to fail by itself.
func (r Requirement) IsMetBy(bash string) bool {
	check := exec.Command(bash, "-c", r.Check())
	check.Env = []string{}
	_ = check.Run()
	return check.ProcessState == nil || check.ProcessState.ExitCode() != statusTooOld
}

// statusTooOld is what the code of Check exits with.
const statusTooOld = 126

// Check returns the start of a line that ends an older bash, and says why. Any bash can read it.
func (r Requirement) Check() string {
	complaint := report.OldBash(r.frontEnd, r.major, r.minor, "%s")
	return Fragment("old_bash", "@LEAST@", strconv.Itoa(r.major*100+r.minor), "@COMPLAINT@", text.Quote(complaint)) + " "
}
