package watch

import (
	"testing"

	"golang.org/x/sys/unix"
)

// stops runs the filter on a call, as the kernel would.
func stops(t *testing.T, n notification) bool {
	t.Helper()
	words := map[uint32]uint32{atNumber: uint32(n.number), atArch: n.arch}
	for i, argument := range n.argument {
		words[atArgs+8*uint32(i)] = uint32(argument)
	}
	program := filter()
	var loaded uint32
	for at := 0; at < len(program); at++ {
		in, holds := program[at], false
		switch in.Code {
		case allow.Code:
			return in == notify
		case load(0).Code:
			loaded = words[in.K]
		case skipIfAny(0).Code:
			holds = loaded&in.K != 0
		default:
			holds = loaded == in.K
		}
		if holds {
			at += int(in.Jt)
		} else {
			at += int(in.Jf)
		}
	}
	t.Fatal("the filter runs past its end")
	return false
}

func TestTheFilterStopsTheTrapsAlone(t *testing.T) {
	for _, column := range ownArchitectures() {
		for number := range int32(500) {
			n := notification{arch: architectures[column], number: number, argument: [6]uint64{1: unix.O_RDWR, 2: unix.O_RDWR}}
			if trap := trapOf(&n); stops(t, n) != (trap.name != "") {
				t.Errorf("call %d (%q) of architecture %d", number, trap.name, column)
			}
		}
	}
}

func ownCall(t *testing.T, number int32) notification {
	t.Helper()
	if len(ownArchitectures()) == 0 {
		t.Skip("there is no watch on this architecture")
	}
	return notification{arch: architectures[ownArchitectures()[0]], number: number}
}

func TestAnOpenIsStoppedIfItMayChangeAFile(t *testing.T) {
	for flags, want := range map[uint64]bool{
		unix.O_RDONLY: false, unix.O_PATH | unix.O_RDWR: false, unix.O_TMPFILE | unix.O_RDWR: false,
		unix.O_WRONLY: true, unix.O_RDWR: true, unix.O_CREAT: true, unix.O_TRUNC: true,
	} {
		n := ownCall(t, unix.SYS_OPENAT)
		n.argument[2] = flags
		if stops(t, n) != want || mayChange(flags) != want {
			t.Errorf("flags %#o: want %v", flags, want)
		}
	}
}

func TestTrapsHaveTheKernelsNumbers(t *testing.T) {
	for number, name := range map[int32]string{
		unix.SYS_OPENAT: "openat", unix.SYS_OPENAT2: "openat2", unix.SYS_UNLINKAT: "unlinkat", unix.SYS_RENAMEAT2: "renameat2",
		unix.SYS_EXECVE: "execve", unix.SYS_EXECVEAT: "execveat", unix.SYS_TRUNCATE: "truncate", unix.SYS_FTRUNCATE: "ftruncate",
		unix.SYS_MKDIRAT: "mkdirat", unix.SYS_MKNODAT: "mknodat", unix.SYS_SYMLINKAT: "symlinkat", unix.SYS_LINKAT: "linkat",
		unix.SYS_FCHMOD: "fchmod", unix.SYS_FCHMODAT: "fchmodat", unix.SYS_FCHMODAT2: "fchmodat2", unix.SYS_FCHOWN: "fchown",
		unix.SYS_FCHOWNAT: "fchownat", unix.SYS_MOUNT: "mount", unix.SYS_UMOUNT2: "umount2", unix.SYS_IO_URING_SETUP: "io_uring_setup",
	} {
		if n := ownCall(t, number); trapOf(&n).name != name {
			t.Errorf("call %d is %q, want %q", number, trapOf(&n).name, name)
		}
	}
}
