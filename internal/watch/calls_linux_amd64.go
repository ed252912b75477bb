package watch

import (
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

var architectures = sync.OnceValue(func() []architecture {
	return []architecture{
		{unix.AUDIT_ARCH_X86_64, []trap{
			{unix.SYS_OPENAT, sigOpenat}, {unix.SYS_OPEN, sigOpen}, {unix.SYS_OPENAT2, sigOpenat2},
			{unix.SYS_UNLINKAT, sigUnlinkat}, {unix.SYS_UNLINK, sigUnlink}, {unix.SYS_RMDIR, sigRmdir},
			{unix.SYS_EXECVE, sigExecve}, {unix.SYS_EXECVEAT, sigExecveat}, {unix.SYS_CREAT, sigCreat},
			{unix.SYS_RENAME, sigRename}, {unix.SYS_RENAMEAT, sigRenameat}, {unix.SYS_RENAMEAT2, sigRenameat2},
			{unix.SYS_TRUNCATE, sigTruncate}, {unix.SYS_FTRUNCATE, sigFtruncate},
			{unix.SYS_MKDIR, sigMake}, {unix.SYS_MKDIRAT, sigMakeat}, {unix.SYS_MKNOD, sigMake}, {unix.SYS_MKNODAT, sigMakeat},
			{unix.SYS_SYMLINK, sigSymlink}, {unix.SYS_SYMLINKAT, sigSymlinkat},
			{unix.SYS_LINK, sigLink}, {unix.SYS_LINKAT, sigLinkat},
			{unix.SYS_CHMOD, sigChmod}, {unix.SYS_CHOWN, sigChmod}, {unix.SYS_LCHOWN, sigLchown},
			{unix.SYS_FCHMOD, sigFchmod}, {unix.SYS_FCHMODAT, sigFchmodat}, {unix.SYS_FCHMODAT2, sigFchmodat2},
			{unix.SYS_FCHOWN, sigFchmod}, {unix.SYS_FCHOWNAT, sigFchownat},
			{unix.SYS_MOUNT, sigMount}, {unix.SYS_UMOUNT2, sigMount}, {unix.SYS_IO_URING_SETUP, sigRing},
		}},
		{unix.AUDIT_ARCH_I386, slices.Concat(traps32[:], []trap{
			{295, sigOpenat}, {296, sigMakeat}, {297, sigMakeat}, {301, sigUnlinkat}, {302, sigRenameat},
			{303, sigLinkat}, {304, sigSymlinkat}, {353, sigRenameat2}, {358, sigExecveat},
			{298, sigFchownat}, {306, sigFchmodat},
		})},
	}
})
