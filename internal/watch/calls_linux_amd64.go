package watch

import (
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

var architectures = sync.OnceValue(func() []architecture {
	return []architecture{
		{unix.AUDIT_ARCH_X86_64, []trap{
			{unix.SYS_OPENAT, formOpenat}, {unix.SYS_OPEN, formOpen}, {unix.SYS_OPENAT2, formOpenat2},
			{unix.SYS_UNLINKAT, formUnlinkat}, {unix.SYS_UNLINK, formUnlink}, {unix.SYS_RMDIR, formRmdir},
			{unix.SYS_EXECVE, formExecve}, {unix.SYS_EXECVEAT, formExecveat}, {unix.SYS_CREAT, formCreat},
			{unix.SYS_RENAME, formRename}, {unix.SYS_RENAMEAT, formRenameat}, {unix.SYS_RENAMEAT2, formRenameat2},
			{unix.SYS_TRUNCATE, formTruncate}, {unix.SYS_FTRUNCATE, formFtruncate},
			{unix.SYS_MKDIR, formMake}, {unix.SYS_MKDIRAT, formMakeat}, {unix.SYS_MKNOD, formMake}, {unix.SYS_MKNODAT, formMakeat},
			{unix.SYS_SYMLINK, formSymlink}, {unix.SYS_SYMLINKAT, formSymlinkat},
			{unix.SYS_LINK, formLink}, {unix.SYS_LINKAT, formLinkat},
			{unix.SYS_CHMOD, formChmod}, {unix.SYS_CHOWN, formChmod}, {unix.SYS_LCHOWN, formLchown},
			{unix.SYS_FCHMOD, formFchmod}, {unix.SYS_FCHMODAT, formFchmodat}, {unix.SYS_FCHMODAT2, formFchmodat2},
			{unix.SYS_FCHOWN, formFchmod}, {unix.SYS_FCHOWNAT, formFchownat},
			{unix.SYS_MOUNT, formMount}, {unix.SYS_UMOUNT2, formMount}, {unix.SYS_IO_URING_SETUP, formRing},
		}},
		{unix.AUDIT_ARCH_I386, slices.Concat(traps32[:], []trap{
			{295, formOpenat}, {296, formMakeat}, {297, formMakeat}, {301, formUnlinkat}, {302, formRenameat},
			{303, formLinkat}, {304, formSymlinkat}, {353, formRenameat2}, {358, formExecveat},
			{298, formFchownat}, {306, formFchmodat},
		})},
	}
})
