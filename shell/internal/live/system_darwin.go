package live

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	getModes   = unix.TIOCGETA
	setModes   = unix.TIOCSETA
	inputCount = 0x4004667f // FIONREAD
)

// Children returns the processes that bash has started, and has not seen the end of.
func (p *Bash) Children() (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	for i := range all {
		if int(all[i].Eproc.Ppid) == p.PID {
			pids = append(pids, int(all[i].Proc.P_pid))
		}
	}
	return pids
}
