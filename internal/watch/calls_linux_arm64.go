package watch

import (
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

var architectures = sync.OnceValue(func() []architecture {
	return []architecture{
		{unix.AUDIT_ARCH_AARCH64, []trap{
			{unix.SYS_OPENAT, sigOpenat}, {unix.SYS_OPENAT2, sigOpenat2}, {unix.SYS_UNLINKAT, sigUnlinkat},
			{unix.SYS_EXECVE, sigExecve}, {unix.SYS_EXECVEAT, sigExecveat},
			{unix.SYS_RENAMEAT, sigRenameat}, {unix.SYS_RENAMEAT2, sigRenameat2},
			{unix.SYS_TRUNCATE, sigTruncate}, {unix.SYS_FTRUNCATE, sigFtruncate},
			{unix.SYS_MKDIRAT, sigMakeat}, {unix.SYS_MKNODAT, sigMakeat},
			{unix.SYS_SYMLINKAT, sigSymlinkat}, {unix.SYS_LINKAT, sigLinkat},
			{unix.SYS_FCHMOD, sigFchmod}, {unix.SYS_FCHMODAT, sigFchmodat}, {unix.SYS_FCHMODAT2, sigFchmodat2},
			{unix.SYS_FCHOWN, sigFchmod}, {unix.SYS_FCHOWNAT, sigFchownat},
			{unix.SYS_MOUNT, sigMount}, {unix.SYS_UMOUNT2, sigMount}, {unix.SYS_IO_URING_SETUP, sigRing},
		}},
		{unix.AUDIT_ARCH_ARM, slices.Concat(traps32[:], []trap{
			{322, sigOpenat}, {323, sigMakeat}, {324, sigMakeat}, {328, sigUnlinkat}, {329, sigRenameat},
			{330, sigLinkat}, {331, sigSymlinkat}, {382, sigRenameat2}, {387, sigExecveat},
			{325, sigFchownat}, {333, sigFchmodat},
		})},
	}
})
