package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

const (
	backupSuffix    = ".before-safesh"
	maxSettingsSize = 16 << 20
)

// readSettings returns nil for a file that does not exist.
func readSettings(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if target, err := os.Readlink(path); err == nil {
			return nil, fmt.Errorf("it is a link to %s, which does not exist", target)
		}
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxSettingsSize:
		return nil, errors.New("it is too large for a settings file")
	}
	return os.ReadFile(path)
}

// writeSettings replaces a file in one step. It keeps the mode and the owner,
// and writes through a link, as into a repository of dotfiles.
func writeSettings(path string, data []byte) error {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
		if err := unix.Access(path, unix.W_OK); err != nil {
			return fmt.Errorf("it cannot be written: %w", err)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return state.WriteFileWith(path, data, func(temp *os.File) error {
		old, err := fsx.Lstat(path)
		if err != nil {
			return temp.Sync()
		}
		_ = temp.Chown(old.Owner, old.Group) // only root may give a file away
		return errors.Join(temp.Chmod(fs.FileMode(old.Mode).Perm()), temp.Sync())
	})
}

// removeWithFolder removes a file if it is there, and its folder if nothing else is in it.
func removeWithFolder(path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = os.Remove(filepath.Dir(path))
	return nil
}

// placeLink makes or replaces a link in one step, and replaces nothing else.
func placeLink(link, target string) error {
	if info, err := os.Lstat(link); err == nil && info.Mode()&fs.ModeSymlink == 0 {
		return fmt.Errorf("%s exists and is not a link", link)
	}
	if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
		return err
	}
	return fsx.ReplaceLink(target, link)
}

// isLoginShell reports whether an account logs in with path. $SHELL speaks for
// accounts that are not in /etc/passwd.
func isLoginShell(path string) bool {
	accounts, _ := os.ReadFile("/etc/passwd")
	return strings.Contains(string(accounts)+"\n", ":"+path+"\n") || os.Getenv("SHELL") == path
}
