package watch

import "golang.org/x/sys/unix"

// An action is what a system call does, as far as the watch cares.
type action uint8

const (
	actOpen action = iota + 1
	actOpenHow
	actCreat
	actTruncate
	actTruncateOpen
	actUnlink
	actRmdir
	actRename
	actMake // a folder, a symbolic link or a node
	actLink
	actSetMode // or the owner
	actSetModeOfLink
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
}

var (
	sigOpen      = signature{action: actOpen, path: 1, flags: 2}
	sigOpenat    = signature{action: actOpen, dir: 1, path: 2, flags: 3}
	sigOpenat2   = signature{action: actOpenHow, dir: 1, path: 2, flags: 3}
	sigCreat     = signature{action: actCreat, path: 1}
	sigTruncate  = signature{action: actTruncate, path: 1}
	sigFtruncate = signature{action: actTruncateOpen, dir: 1}
	sigUnlink    = signature{action: actUnlink, path: 1}
	sigUnlinkat  = signature{action: actUnlink, dir: 1, path: 2, flags: 3}
	sigRmdir     = signature{action: actRmdir, path: 1}
	sigRename    = signature{action: actRename, path: 1, to: 2}
	sigRenameat  = signature{action: actRename, dir: 1, path: 2, toDir: 3, to: 4}
	sigRenameat2 = signature{action: actRename, dir: 1, path: 2, toDir: 3, to: 4, flags: 5}
	sigMake      = signature{action: actMake, path: 1}
	sigMakeat    = signature{action: actMake, dir: 1, path: 2}
	sigSymlink   = signature{action: actMake, path: 2}
	sigSymlinkat = signature{action: actMake, dir: 2, path: 3}
	sigLink      = signature{action: actLink, path: 1, to: 2}
	sigLinkat    = signature{action: actLink, dir: 1, path: 2, toDir: 3, to: 4, flags: 5}
	sigChmod     = signature{action: actSetMode, path: 1}
	sigLchown    = signature{action: actSetModeOfLink, path: 1}
	sigFchmod    = signature{action: actSetModeOpen, dir: 1}
	sigFchmodat  = signature{action: actSetMode, dir: 1, path: 2}
	sigFchmodat2 = signature{action: actSetMode, dir: 1, path: 2, flags: 4}
	sigFchownat  = signature{action: actSetMode, dir: 1, path: 2, flags: 5}
	sigExecve    = signature{action: actExec, path: 1}
	sigExecveat  = signature{action: actExec, dir: 1, path: 2}
	sigMount     = signature{action: actMount}
	sigRing      = signature{action: actSetUpRing}
)

// A trap is a system call that the filter stops.
type trap struct {
	number    int32
	signature signature
}

// An architecture is one table of system calls. The first in architectures is our own.
type architecture struct {
	audit uint32
	traps []trap
}

func signatureOf(audit uint32, number int32) signature {
	for _, a := range architectures() {
		for _, t := range a.traps {
			if a.audit == audit && t.number == number {
				return t.signature
			}
		}
	}
	return signature{}
}

// traps32 are those of 32-bit x86 and Arm, which share their oldest numbers.
var traps32 = [...]trap{
	{5, sigOpen}, {8, sigCreat}, {9, sigLink}, {10, sigUnlink}, {11, sigExecve}, {14, sigMake},
	{21, sigMount}, {38, sigRename}, {39, sigMake}, {40, sigRmdir}, {52, sigMount}, {83, sigSymlink},
	{92, sigTruncate}, {93, sigFtruncate}, {193, sigTruncate}, {194, sigFtruncate}, {unix.SYS_OPENAT2, sigOpenat2},
	{15, sigChmod}, {94, sigFchmod}, {198, sigLchown}, {207, sigFchmod}, {212, sigChmod}, {unix.SYS_FCHMODAT2, sigFchmodat2},
	{unix.SYS_IO_URING_SETUP, sigRing},
}
