package state

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Home returns $HOME, or else the account's home, or else "".
func Home() string {
	if home := os.Getenv("HOME"); filepath.IsAbs(home) {
		return home
	}
	_, home := Account()
	return home
}

// Account returns this user's name and home from /etc/passwd, or empty strings.
// os/user would link the C library, which slows down every command.
func Account() (name, home string) {
	data, _ := os.ReadFile("/etc/passwd")
	uid := strconv.Itoa(os.Getuid())
	for entry := range strings.Lines(string(data)) {
		if fields := strings.Split(entry, ":"); len(fields) >= 7 && fields[2] == uid {
			return fields[0], fields[5]
		}
	}
	return "", ""
}

// WorkDir returns the working directory as bash would name it: $PWD if that
// leads here. If the directory is gone it returns the last known name.
func WorkDir() string {
	if dir, err := os.Getwd(); err == nil {
		return dir
	}
	return os.Getenv("PWD")
}

// LiveDir is WorkDir for resolving operands: a directory that has been removed
// must not be taken for a new one of the same name.
func LiveDir() string {
	if dir, err := os.Getwd(); err == nil {
		return dir
	}
	return WorkDir() + " (deleted)"
}
