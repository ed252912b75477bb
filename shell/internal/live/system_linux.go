package live

import (
	"os"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/parent"
)

const (
	getModes   = unix.TCGETS
	setModes   = unix.TCSETS
	inputCount = unix.TIOCINQ
)

// commandLineOf returns a process's arguments, each ended by NUL, or "".
func commandLineOf(pid int) string {
	data, _ := os.ReadFile(fsx.ProcFile(pid, "cmdline"))
	return string(data)
}

// programOf returns the file that a process runs, or "".
func programOf(pid int) string {
	path, _ := os.Readlink(fsx.ProcFile(pid, "exe"))
	return path
}

// directoryOf returns a process's working directory, or "".
func directoryOf(pid int) string {
	path, _ := os.Readlink(fsx.ProcFile(pid, "cwd"))
	return path
}

// Children returns the processes that bash has started, and has not seen the end of.
func (p *Bash) Children() []int { return parent.Children(p.PID) }
