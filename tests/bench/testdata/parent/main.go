// Parent is the least that a Go program in front of bash can do. With "exec" it becomes the
// program that follows, and with "wait" it runs that as its child.
package main

import (
	"os"
	"syscall"
)

func main() {
	argv := os.Args[2:]
	if os.Args[1] == "exec" {
		panic(syscall.Exec(argv[0], argv, os.Environ()))
	}
	pid, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err == nil {
		_, err = syscall.Wait4(pid, nil, 0, nil)
	}
	if err != nil {
		panic(err)
	}
}
