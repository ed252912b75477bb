package watch

import (
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// beforeExec forgets what a process has been, and looks at what it is to become.
func (c *call) beforeExec() {
	defer c.forgetProcess(int(c.n.tid))
	if !c.noNewPrivs && c.isChurn == nil {
		return
	}
	c.forgetProcess(int(c.n.tid))
	if c.attach() != nil {
		return
	}
	path, err := c.process.text(c.n.arg(c.path), unix.PathMax)
	if err != nil {
		return
	}
	is64Bit := c.n.arch == architectures[ownArchitectures()[0]]
	if c.isChurn != nil && c.name == "execve" && is64Bit {
		c.addShellTree(path)
	}
	link := "root"
	if !strings.HasPrefix(path, "/") {
		link = startLink(c.n.dir(c.dir))
	}
	if c.noNewPrivs && wouldGainPrivileges(fsx.ProcFile(c.process.tid, link+"/"+path), c.process.uid) {
		if l := c.line(); l.unprivileged == "" {
			l.unprivileged = filepath.Base(path)
		}
	}
}

// TakesPrivileges reports whether a watch would keep setuid programs from working
// where they work now.
func TakesPrivileges() bool {
	if set, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0); set == 1 {
		return false
	}
	header, held := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	return unix.Capget(&header, &held[0]) != nil || held[0].Effective&(1<<unix.CAP_SYS_ADMIN) == 0
}

// IsPrivileged reports whether running a file gives this user more rights.
func IsPrivileged(path string) bool { return wouldGainPrivileges(path, unix.Geteuid) }

func wouldGainPrivileges(path string, user func() int) bool {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil || !fsx.Mode(stat.Mode).IsFile() {
		return false
	}
	const setgid = unix.S_ISGID | unix.S_IXGRP
	_, noCapabilities := unix.Getxattr(path, "security.capability", nil)
	changesUser := stat.Mode&unix.S_ISUID != 0 && int(stat.Uid) != user()
	changesGroup := stat.Mode&setgid == setgid && int(stat.Gid) != unix.Getegid()
	gains := noCapabilities == nil || changesUser || changesGroup
	return gains && user() != 0
}
