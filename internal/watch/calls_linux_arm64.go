package watch

import (
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

var architectures = sync.OnceValue(func() []architecture {
	return []architecture{
		{unix.AUDIT_ARCH_AARCH64, []trap{
			{unix.SYS_OPENAT, formOpenat}, {unix.SYS_OPENAT2, formOpenat2}, {unix.SYS_UNLINKAT, formUnlinkat},
			{unix.SYS_EXECVE, formExecve}, {unix.SYS_EXECVEAT, formExecveat},
			{unix.SYS_RENAMEAT, formRenameat}, {unix.SYS_RENAMEAT2, formRenameat2},
			{unix.SYS_TRUNCATE, formTruncate}, {unix.SYS_FTRUNCATE, formFtruncate},
			{unix.SYS_MKDIRAT, formMakeat}, {unix.SYS_MKNODAT, formMakeat},
			{unix.SYS_SYMLINKAT, formSymlinkat}, {unix.SYS_LINKAT, formLinkat},
			{unix.SYS_FCHMOD, formFchmod}, {unix.SYS_FCHMODAT, formFchmodat}, {unix.SYS_FCHMODAT2, formFchmodat2},
			{unix.SYS_FCHOWN, formFchmod}, {unix.SYS_FCHOWNAT, formFchownat},
			{unix.SYS_MOUNT, formMount}, {unix.SYS_UMOUNT2, formMount}, {unix.SYS_IO_URING_SETUP, formRing},
		}},
		{unix.AUDIT_ARCH_ARM, slices.Concat(traps32[:], []trap{
			{322, formOpenat}, {323, formMakeat}, {324, formMakeat}, {328, formUnlinkat}, {329, formRenameat},
			{330, formLinkat}, {331, formSymlinkat}, {382, formRenameat2}, {387, formExecveat},
			{325, formFchownat}, {333, formFchmodat},
		})},
	}
})
