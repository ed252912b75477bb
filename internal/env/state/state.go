// Package state knows where safesh keeps things on this machine, and what it
// tells its children through their environment.
package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"safesh/internal/fsx"
)

// DirVar moves all state: requests, the log, kept files and the guard's links.
const DirVar = "SAFESH_STATE_DIR"

// DataDir returns the folder for what outlives a reboot: the log, kept files
// and the guard's links. It may not exist yet, and it is "" without a home.
func DataDir() string {
	if dir := os.Getenv(DirVar); dir != "" {
		if abs, err := filepath.Abs(dir); err == nil {
			return abs
		}
		return dir
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "safesh")
	}
	if home := Home(); home != "" {
		return filepath.Join(home, ".local", "state", "safesh")
	}
	return ""
}

// TempDir returns this user's folder in the temporary directory. It may not
// exist yet.
func TempDir() string {
	return filepath.Join(os.TempDir(), "safesh-"+strconv.Itoa(os.Geteuid()))
}

// MakePrivate creates dir if need be, and makes sure that it is a real folder
// that belongs to this user and that nobody else can enter.
func MakePrivate(dir string) error {
	info, err := os.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(dir, 0o700); err == nil {
			info, err = os.Lstat(dir)
		}
	}
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder", dir)
	case !Owned(info):
		return fmt.Errorf("%s belongs to another user", dir)
	case info.Mode().Perm()&0o077 != 0:
		return os.Chmod(dir, info.Mode().Perm()&0o700)
	}
	return nil
}

// Owned reports whether a file belongs to this user.
func Owned(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

// WriteFile replaces a private file in one step: a reader, or a crash of this
// process, finds the old content or the new.
func WriteFile(path string, data []byte) error {
	return WriteFileWith(path, data, func(*os.File) error { return nil })
}

// WriteFileWith is WriteFile with something to do to the new file before it gets its name.
func WriteFileWith(path string, data []byte, finish func(*os.File) error) error {
	temp, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, finish(temp), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// Lock takes an exclusive lock on a file or folder, across processes. The
// kernel releases it if the process dies.
func Lock(path string) (unlock func(), err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := fsx.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		file.Close()
		return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	return func() { file.Close() }, nil
}
