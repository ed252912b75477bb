// Fileop does one file operation, as a static program: fileop OPERATION A B.
// fileop.py does the same in Python.
package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"unsafe"
)

func main() {
	if err := do(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		var errno syscall.Errno
		errors.As(err, &errno)
		fmt.Println("errno", int(errno))
		os.Exit(1)
	}
}

func do(operation, a, b string) error {
	switch operation {
	case "unlink":
		return syscall.Unlink(a)
	case "rmdir":
		return syscall.Rmdir(a)
	case "rmtree":
		return os.RemoveAll(a)
	case "rename":
		return syscall.Rename(a, b)
	case "write":
		return os.WriteFile(a, []byte(b), 0o644)
	case "patch":
		file, err := os.OpenFile(a, os.O_RDWR, 0)
		if err != nil {
			return err
		}
		_, err = file.WriteAt([]byte(b), 1)
		return errors.Join(err, file.Close())
	case "append":
		file, err := os.OpenFile(a, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
		if err != nil {
			return err
		}
		_, err = file.WriteString(b)
		return errors.Join(err, file.Close())
	case "chmod":
		return os.Chmod(a, 0o751)
	case "ring":
		const setUpRing = 425
		var parameters [120]byte
		if _, _, errno := syscall.Syscall(setUpRing, 1, uintptr(unsafe.Pointer(&parameters)), 0); errno != 0 {
			return errno
		}
		return nil
	case "truncate":
		return os.Truncate(a, 2)
	case "replace":
		if err := os.WriteFile(a+".new", []byte(b), 0o644); err != nil {
			return err
		}
		return syscall.Rename(a+".new", a)
	case "link":
		return os.Link(a, b)
	case "symlink":
		return os.Symlink(a, b)
	case "mkdir":
		return os.Mkdir(a, 0o755)
	}
	panic("no such operation: " + operation)
}
