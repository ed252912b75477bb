package guard

import "syscall"

// endWithParent has no means on macOS to tie the real rm to the guard.
func endWithParent() *syscall.SysProcAttr { return nil }
