package cover

import (
	"slices"
	"strconv"
	"strings"

	"safesh/internal/fsx"
)

// leastRoom is an address space in which a stand-in is sure to start. Go's runtime
// reserves more than half of it, so under a lower limit the tools are left alone.
const leastRoom = 2 << 30

// RunsIn tells the reading which live shell is to run the line.
func (r *Reading) RunsIn(pid int) {
	_, rest, _ := strings.Cut(fsx.ReadSmall(fsx.Cwd, "/proc/"+strconv.Itoa(pid)+"/limits"), "Max address space")
	soft, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	bytes, err := strconv.ParseUint(soft, 10, 64)
	r.cramped = r.cramped || err == nil && bytes < leastRoom
}

// cramps reports whether ulimit may set such a limit. An empty argument is not known.
func cramps(args []string) bool {
	return with("v")(args) && slices.ContainsFunc(args, func(arg string) bool {
		kibibytes, err := strconv.ParseUint(arg, 10, 64)
		return arg == "" || err == nil && kibibytes < leastRoom>>10
	})
}
