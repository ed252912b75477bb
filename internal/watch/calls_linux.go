package watch

import (
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// An action is what a system call does, as far as the watch cares.
type action uint8

const (
	actOpen action = iota + 1
	actOpenHow
	actTruncateOpen
	actUnlink
	actRename
	actMake // a folder, a symbolic link or a node
	actLink
	actSetMode // or the owner
	actSetModeOpen
	actExec
	actMount
	actSetUpRing
)

// An arg is the position of an argument, counted from 1. The zero arg is none.
type arg uint8

// A signature says where a system call has its arguments.
type signature struct {
	action                      action
	dir, path, toDir, to, flags arg
	// implied are the flags that a call without any stands for.
	implied uint64
}

// architectures are the kernel's tables of system calls: each 64-bit one, and then its 32-bit one.
var architectures = [...]uint32{unix.AUDIT_ARCH_X86_64, unix.AUDIT_ARCH_I386, unix.AUDIT_ARCH_AARCH64, unix.AUDIT_ARCH_ARM}

// ownArchitectures returns the indexes of those that a process can use on this machine.
func ownArchitectures() []int {
	switch runtime.GOARCH {
	case "amd64":
		return []int{0, 1}
	case "arm64":
		return []int{2, 3}
	}
	return nil
}

// numbers has a system call's number in each of the architectures, or 0 where there is no such call.
type numbers [len(architectures)]int32

// A trap is a system call that the filter stops.
type trap struct {
	name    string
	numbers numbers
	signature
}

// traps has the most frequent first. With 32 bits, the chown calls are those that end in 32.
var traps = [...]trap{
	{"openat", numbers{257, 295, 56, 322}, signature{action: actOpen, dir: 1, path: 2, flags: 3}},
	{"open", numbers{2, 5, 0, 5}, signature{action: actOpen, path: 1, flags: 2}},
	{"openat2", numbers{437, 437, 437, 437}, signature{action: actOpenHow, dir: 1, path: 2, flags: 3}},
	{"unlinkat", numbers{263, 301, 35, 328}, signature{action: actUnlink, dir: 1, path: 2, flags: 3}},
	{"unlink", numbers{87, 10, 0, 10}, signature{action: actUnlink, path: 1}},
	{"rmdir", numbers{84, 40, 0, 40}, signature{action: actUnlink, path: 1, implied: unix.AT_REMOVEDIR}},
	{"execve", numbers{59, 11, 221, 11}, signature{action: actExec, path: 1}},
	{"execveat", numbers{322, 358, 281, 387}, signature{action: actExec, dir: 1, path: 2}},
	{"creat", numbers{85, 8, 0, 8}, signature{action: actOpen, path: 1, implied: unix.O_CREAT | emptying}},
	{"rename", numbers{82, 38, 0, 38}, signature{action: actRename, path: 1, to: 2}},
	{"renameat", numbers{264, 302, 38, 329}, signature{action: actRename, dir: 1, path: 2, toDir: 3, to: 4}},
	{"renameat2", numbers{316, 353, 276, 382}, signature{action: actRename, dir: 1, path: 2, toDir: 3, to: 4, flags: 5}},
	{"truncate", numbers{76, 92, 45, 92}, signature{action: actOpen, path: 1, implied: emptying}},
	{"truncate64", numbers{0, 193, 0, 193}, signature{action: actOpen, path: 1, implied: emptying}},
	{"ftruncate", numbers{77, 93, 46, 93}, signature{action: actTruncateOpen, dir: 1}},
	{"ftruncate64", numbers{0, 194, 0, 194}, signature{action: actTruncateOpen, dir: 1}},
	{"mkdir", numbers{83, 39, 0, 39}, signature{action: actMake, path: 1}},
	{"mkdirat", numbers{258, 296, 34, 323}, signature{action: actMake, dir: 1, path: 2}},
	{"mknod", numbers{133, 14, 0, 14}, signature{action: actMake, path: 1}},
	{"mknodat", numbers{259, 297, 33, 324}, signature{action: actMake, dir: 1, path: 2}},
	{"symlink", numbers{88, 83, 0, 83}, signature{action: actMake, path: 2}},
	{"symlinkat", numbers{266, 304, 36, 331}, signature{action: actMake, dir: 2, path: 3}},
	{"link", numbers{86, 9, 0, 9}, signature{action: actLink, path: 1, to: 2}},
	{"linkat", numbers{265, 303, 37, 330}, signature{action: actLink, dir: 1, path: 2, toDir: 3, to: 4, flags: 5}},
	{"chmod", numbers{90, 15, 0, 15}, signature{action: actSetMode, path: 1}},
	{"chown", numbers{92, 212, 0, 212}, signature{action: actSetMode, path: 1}},
	{"lchown", numbers{94, 198, 0, 198}, signature{action: actSetMode, path: 1, implied: unix.AT_SYMLINK_NOFOLLOW}},
	{"fchmod", numbers{91, 94, 52, 94}, signature{action: actSetModeOpen, dir: 1}},
	{"fchown", numbers{93, 207, 55, 207}, signature{action: actSetModeOpen, dir: 1}},
	{"fchmodat", numbers{268, 306, 53, 333}, signature{action: actSetMode, dir: 1, path: 2}},
	{"fchmodat2", numbers{452, 452, 452, 452}, signature{action: actSetMode, dir: 1, path: 2, flags: 4}},
	{"fchownat", numbers{260, 298, 54, 325}, signature{action: actSetMode, dir: 1, path: 2, flags: 5}},
	// To set an access list sets the mode too, and that is how cp -p does it.
	{"setxattr", numbers{188, 226, 5, 226}, signature{action: actSetMode, path: 1}},
	{"lsetxattr", numbers{189, 227, 6, 227}, signature{action: actSetMode, path: 1, implied: unix.AT_SYMLINK_NOFOLLOW}},
	{"fsetxattr", numbers{190, 228, 7, 228}, signature{action: actSetModeOpen, dir: 1}},
	{"setxattrat", numbers{463, 463, 463, 463}, signature{action: actSetMode, dir: 1, path: 2, flags: 3}},
	{"mount", numbers{165, 21, 40, 21}, signature{action: actMount}},
	{"umount2", numbers{166, 52, 39, 52}, signature{action: actMount}},
	{"io_uring_setup", numbers{425, 425, 425, 425}, signature{action: actSetUpRing}},
}

// emptying are the flags of an open that truncates a file.
const emptying = unix.O_WRONLY | unix.O_TRUNC

// trapOf returns the zero trap for a call that the filter does not stop.
func trapOf(n *notification) trap {
	if column := slices.Index(architectures[:], n.arch); column >= 0 && n.number != 0 {
		for i := range traps {
			if traps[i].numbers[column] == n.number {
				return traps[i]
			}
		}
	}
	return trap{}
}
