package fsx

import (
	"encoding/hex"
	"strings"

	"golang.org/x/sys/unix"
)

// Attributes returns the extended attributes of an open file, in the form that
// SetAttributes takes. It leaves out the SELinux label, which a new file gets by policy.
func Attributes(fd int) string {
	size, _ := unix.Flistxattr(fd, nil)
	if size <= 0 {
		return ""
	}
	names := make([]byte, size)
	size, _ = unix.Flistxattr(fd, names)
	var all strings.Builder
	for name := range strings.SplitSeq(string(names[:max(size, 0)]), "\x00") {
		if name == "" || name == "security.selinux" {
			continue
		}
		length, _ := unix.Fgetxattr(fd, name, nil)
		value := make([]byte, max(length, 1))
		if n, err := unix.Fgetxattr(fd, name, value); err == nil {
			all.WriteString(hex.EncodeToString(value[:n]) + "=" + name + "\x00")
		}
	}
	return all.String()
}

// SetAttributes sets those that it may: the file system may take none.
func SetAttributes(fd int, attributes string) {
	for attribute := range strings.SplitSeq(attributes, "\x00") {
		digits, name, found := strings.Cut(attribute, "=")
		if value, err := hex.DecodeString(digits); found && err == nil {
			_ = unix.Fsetxattr(fd, name, value, 0)
		}
	}
}
