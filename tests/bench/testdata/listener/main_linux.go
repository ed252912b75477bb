// Listener is the least that a watch can do. It runs the program that follows, has the kernel
// stop the calls with which that changes files, and lets each go on at once.
package main

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// stopped leaves out openat, which is stopped only if it may write.
var stopped = append(olderCalls, unix.SYS_UNLINKAT, unix.SYS_MKDIRAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_EXECVE)

func filter() []unix.SockFilter {
	const load, equal, anyBit, answer = unix.BPF_LD | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JSET, unix.BPF_RET
	const atNumber, atOpenFlags = 0, 32
	program := []unix.SockFilter{{Code: load, K: atNumber}}
	for i, number := range stopped {
		program = append(program, unix.SockFilter{Code: equal, K: number, Jt: uint8(len(stopped) - i + 3)})
	}
	return append(program,
		unix.SockFilter{Code: equal, K: unix.SYS_OPENAT, Jf: 2},
		unix.SockFilter{Code: load, K: atOpenFlags},
		unix.SockFilter{Code: anyBit, K: unix.O_CREAT | unix.O_TRUNC | unix.O_WRONLY | unix.O_RDWR, Jt: 1},
		unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ALLOW},
		unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_USER_NOTIF})
}

func listen(listener uintptr) {
	for {
		var call [10]uint64
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&call))); errno != 0 {
			continue
		}
		answer := [3]uint64{call[0], 0, unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE << 32}
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&answer)))
	}
}

func main() {
	runtime.LockOSThread()
	program := filter()
	whole := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&whole)))
	if errno != 0 {
		panic(errno)
	}
	_ = unix.IoctlSetInt(int(listener), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	go listen(listener)
	pid, err := syscall.ForkExec(os.Args[1], os.Args[1:], &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err == nil {
		_, err = syscall.Wait4(pid, nil, 0, nil)
	}
	if err != nil {
		panic(err)
	}
}
