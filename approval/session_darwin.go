package approval

import (
	"encoding/binary"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func findProcess(pid int) (process, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	session, _ := unix.Getsid(pid)
	return process{
		pid: pid, parent: int(info.Eproc.Ppid), name: unix.ByteSliceToString(info.Proc.P_comm[:]),
		started: strconv.FormatInt(info.Proc.P_starttime.Nano(), 10), leader: session == pid,
	}, true
}

func (p process) arguments() []string {
	args, _ := p.startup()
	return args
}

func (p process) environment() []string {
	_, env := p.startup()
	return env
}

// startup reads kern.procargs2: a count, the program's path, that many
// arguments, and then the environment.
func (p process) startup() (args, env []string) {
	data, err := unix.SysctlRaw("kern.procargs2", p.pid)
	if err != nil || len(data) < 4 {
		return nil, nil
	}
	count := int(binary.NativeEndian.Uint32(data))
	words := strings.FieldsFunc(string(data[4:]), func(r rune) bool { return r == 0 })
	if len(words) <= count {
		return nil, nil
	}
	return words[1 : 1+count], words[1+count:]
}
