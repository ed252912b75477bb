package main

import "golang.org/x/sys/unix"

var olderCalls = []uint32{unix.SYS_UNLINK, unix.SYS_RMDIR, unix.SYS_MKDIR, unix.SYS_RENAME}
