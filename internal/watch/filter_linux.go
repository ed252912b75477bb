package watch

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The offsets in struct seccomp_data, on a little-endian machine.
const (
	atNumber = 0
	atArch   = 4
	atArgs   = 16
)

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

// onlyIf runs some instructions if a value is the one that was loaded, and else skips them.
func onlyIf(value uint32, body []unix.SockFilter) []unix.SockFilter {
	jump := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: uint8(len(body))}
	return append([]unix.SockFilter{jump}, body...)
}

// skipIfAny skips one instruction if what was loaded has any of some bits.
func skipIfAny(bits uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: bits, Jt: 1}
}

var (
	allow  = unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	notify = unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF}
)

// filter returns the program that stops each trap. It looks at no argument of any
// other call, so the kernel can leave it out for those altogether.
func filter() []unix.SockFilter {
	program := []unix.SockFilter{load(atArch)}
	for _, column := range ownArchitectures() {
		section := []unix.SockFilter{load(atNumber)}
		for _, t := range traps {
			if number := t.numbers[column]; number != 0 {
				section = append(section, onlyIf(uint32(number), t.verdict())...)
			}
		}
		program = append(program, onlyIf(architectures[column], append(section, allow))...)
	}
	return append(program, allow)
}

// changingFlags are those of an open that may make a file, or write to one.
const changingFlags = unix.O_CREAT | unix.O_TRUNC | unix.O_WRONLY | unix.O_RDWR

// verdict stops a call. For an open it is mayChange, in the kernel.
func (s signature) verdict() []unix.SockFilter {
	if s.action != actOpen || s.flags == 0 {
		return []unix.SockFilter{notify}
	}
	return []unix.SockFilter{
		load(atArgs + 8*uint32(s.flags-1)),
		skipIfAny(unix.O_PATH | unix.O_DIRECTORY),
		skipIfAny(changingFlags),
		allow,
		notify,
	}
}

func mayChange(flags uint64) bool {
	return flags&(unix.O_PATH|unix.O_DIRECTORY) == 0 && flags&changingFlags != 0
}

// install filters the calling thread and all that it starts, for good, and returns
// the listener's descriptor. noNewPrivs is set if that has taken setuid away from them.
func install() (listener int, noNewPrivs bool, err error) {
	if len(ownArchitectures()) == 0 {
		return 0, false, &UnavailableError{"it is built for amd64 and arm64, and this is " + runtime.GOARCH}
	}
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return 0, false, &UnavailableError{"/proc is not mounted, or is that of another PID namespace"}
	}
	program := filter()
	flags := unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW |
		unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	for {
		listener, err = setFilter(program, flags)
		switch {
		case err == nil:
			wakeOnSameCPU(listener)
			return listener, noNewPrivs, nil
		case errors.Is(err, unix.EINVAL) && flags&unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV != 0:
			flags &^= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
			if kernelIsTooOld() {
				return 0, false, &UnavailableError{"it needs Linux 5.8 or later"}
			}
		case errors.Is(err, unix.EACCES) && !noNewPrivs && unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil:
			noNewPrivs = true
		case errors.Is(err, unix.EBUSY):
			return 0, false, &UnavailableError{"another program is listening to these system calls, and there can be only one"}
		default:
			return 0, false, &UnavailableError{"the kernel refused the seccomp filter: " + err.Error()}
		}
	}
}

func setFilter(program []unix.SockFilter, flags int) (listener int, err error) {
	whole := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, uintptr(flags), uintptr(unsafe.Pointer(&whole)))
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// wakeOnSameCPU makes a round trip four times as quick, from Linux 6.6 on.
func wakeOnSameCPU(listener int) {
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
}

func kernelIsTooOld() bool {
	var system unix.Utsname
	var major, minor int
	_ = unix.Uname(&system) // one that does not say counts as old
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	return major < 5 || (major == 5 && minor < 8)
}

// Try says why Start would fail, or returns nil.
func Try() error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // and so the thread ends with this goroutine
		listener, _, err := install()
		if err == nil {
			unix.Close(listener)
		}
		result <- err
	}()
	return <-result
}
