package guard

import "syscall"

// endWithParent makes a signal that ends the guard end the real rm too.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
