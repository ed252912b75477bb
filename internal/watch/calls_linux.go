package watch

import "golang.org/x/sys/unix"

// An act is what a system call does, as far as the watch cares.
type act uint8

const (
	actOpen act = iota + 1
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

// A form says where a system call has its arguments.
type form struct {
	act                         act
	dir, path, toDir, to, flags arg
}

var (
	formOpen      = form{act: actOpen, path: 1, flags: 2}
	formOpenat    = form{act: actOpen, dir: 1, path: 2, flags: 3}
	formOpenat2   = form{act: actOpenHow, dir: 1, path: 2, flags: 3}
	formCreat     = form{act: actCreat, path: 1}
	formTruncate  = form{act: actTruncate, path: 1}
	formFtruncate = form{act: actTruncateOpen, dir: 1}
	formUnlink    = form{act: actUnlink, path: 1}
	formUnlinkat  = form{act: actUnlink, dir: 1, path: 2, flags: 3}
	formRmdir     = form{act: actRmdir, path: 1}
	formRename    = form{act: actRename, path: 1, to: 2}
	formRenameat  = form{act: actRename, dir: 1, path: 2, toDir: 3, to: 4}
	formRenameat2 = form{act: actRename, dir: 1, path: 2, toDir: 3, to: 4, flags: 5}
	formMake      = form{act: actMake, path: 1}
	formMakeat    = form{act: actMake, dir: 1, path: 2}
	formSymlink   = form{act: actMake, path: 2}
	formSymlinkat = form{act: actMake, dir: 2, path: 3}
	formLink      = form{act: actLink, path: 1, to: 2}
	formLinkat    = form{act: actLink, dir: 1, path: 2, toDir: 3, to: 4, flags: 5}
	formChmod     = form{act: actSetMode, path: 1}
	formLchown    = form{act: actSetModeOfLink, path: 1}
	formFchmod    = form{act: actSetModeOpen, dir: 1}
	formFchmodat  = form{act: actSetMode, dir: 1, path: 2}
	formFchmodat2 = form{act: actSetMode, dir: 1, path: 2, flags: 4}
	formFchownat  = form{act: actSetMode, dir: 1, path: 2, flags: 5}
	formExecve    = form{act: actExec, path: 1}
	formExecveat  = form{act: actExec, dir: 1, path: 2}
	formMount     = form{act: actMount}
	formRing      = form{act: actSetUpRing}
)

// A trap is a system call that the filter stops.
type trap struct {
	number int32
	form   form
}

// An architecture is one table of system calls. The first in architectures is our own.
type architecture struct {
	audit uint32
	traps []trap
}

func formOf(audit uint32, number int32) form {
	for _, a := range architectures() {
		for _, t := range a.traps {
			if a.audit == audit && t.number == number {
				return t.form
			}
		}
	}
	return form{}
}

// traps32 are those of 32-bit x86 and Arm, which share their oldest numbers.
var traps32 = [...]trap{
	{5, formOpen}, {8, formCreat}, {9, formLink}, {10, formUnlink}, {11, formExecve}, {14, formMake},
	{21, formMount}, {38, formRename}, {39, formMake}, {40, formRmdir}, {52, formMount}, {83, formSymlink},
	{92, formTruncate}, {93, formFtruncate}, {193, formTruncate}, {194, formFtruncate}, {unix.SYS_OPENAT2, formOpenat2},
	{15, formChmod}, {94, formFchmod}, {198, formLchown}, {207, formFchmod}, {212, formChmod}, {unix.SYS_FCHMODAT2, formFchmodat2},
	{unix.SYS_IO_URING_SETUP, formRing},
}
