package run

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/intercept"
	"safesh/internal/fsx"
)

// A stand-in is a Go program. It needs more of some resources than a file tool does, and
// its runtime forgets which signals were ignored. Where either would show, the line is
// unfit for stand-ins, and its tools are left alone.

// minimumLimits has limits under which a stand-in is sure to work. least is in ulimit's unit,
// and /proc shows a multiple of that.
var minimumLimits = [...]struct {
	option      byte
	title       string
	least, unit uint64
}{
	{'v', "Max address space", 2 << 20, 1 << 10},
	{'d', "Max data size", 256 << 10, 1 << 10},
	{'n', "Max open files", 64, 1},
}

// isFitForStandIns goes by the line's commands, and by the state of its live shell.
func (r *Reading) isFitForStandIns() bool {
	hindrances := r.ownCommands(func(c intercept.Command) bool {
		return (c.Name() == "ulimit" && limitsTooFar(c.Args())) || (c.Name() == "trap" && ignoresSignals(c))
	})
	return len(hindrances) == 0 && (r.shell == 0 || isFitShell(r.shell))
}

func isFitShell(pid int) bool {
	limits := fsx.ReadSmall(fsx.Cwd, fsx.ProcFile(pid, "limits"))
	for _, need := range minimumLimits {
		var soft uint64
		_, row, _ := strings.Cut(limits, need.title)
		if _, err := fmt.Sscan(row, &soft); err == nil && soft < need.least*need.unit {
			return false
		}
	}
	// Of the ignored signals, only this one changes what a tool writes.
	ignored, _ := strconv.ParseUint(fsx.StatusField(fsx.Cwd, fsx.ProcFile(pid, "status"), "SigIgn"), 16, 64)
	return ignored&(1<<(unix.SIGPIPE-1)) == 0
}

// limitsTooFar reports whether ulimit may set less than a stand-in needs. An empty
// argument is one that is not known.
func limitsTooFar(args []string) bool {
	for i, arg := range args {
		for _, need := range minimumLimits {
			at := strings.IndexByte(arg, need.option)
			if at < 0 || arg[0] != '-' {
				continue
			}
			value := strings.TrimLeft(arg[at+1:], "SH")
			if value == "" {
				if i+1 == len(args) {
					continue
				}
				value = args[i+1]
			}
			if limit, err := strconv.ParseUint(value, 10, 64); value == "" || (err == nil && limit < need.least) {
				return true
			}
		}
	}
	return false
}

// ignoresSignals is the like for trap.
func ignoresSignals(trap intercept.Command) bool {
	args := trap.Args()
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	return trap.Literal && len(args) > 1 && args[0] == ""
}
