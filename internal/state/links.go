package state

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// linkNames are the names that safesh answers to on a child's PATH. rm is made
// last, so that finding it proves the rest.
var linkNames = [...]string{"safesh", "validate_rm", "rm"}

// GuardDir returns a folder in which rm, validate_rm and safesh lead to this
// program, and creates it if need be. Its path is the same from run to run,
// because configure scripts record it. Where the home is read-only, as in an
// agent's sandbox, it is in the temporary directory.
func GuardDir() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	var failures error
	for _, base := range []string{DataDir(), TempDir()} {
		if base == "" || strings.Contains(base, ":") {
			continue // PATH cannot hold it
		}
		dir := filepath.Join(base, "bin")
		if base == TempDir() {
			// Anyone could have made this one.
			if err := MakePrivate(base); err != nil {
				return "", errors.Join(failures, err)
			}
		}
		err := placeLinks(dir, self)
		if err == nil {
			return dir, nil
		}
		failures = errors.Join(failures, err)
	}
	return "", errors.Join(errors.New("there is no folder for the rm guard"), failures)
}

func placeLinks(dir, self string) error {
	if target, _ := os.Readlink(filepath.Join(dir, "rm")); target == self {
		return nil
	}
	// Root with a user's HOME must not leave folders there that lock the user out.
	for parent := dir; ; parent = filepath.Dir(parent) {
		if info, err := os.Stat(parent); err == nil {
			if !Owned(info) && info.Mode().Perm()&0o002 == 0 {
				return errors.New(parent + " belongs to another user")
			}
			break
		}
		if parent == filepath.Dir(parent) {
			break
		}
	}
	if err := MakePrivate(dir); err != nil {
		return err
	}
	temp := filepath.Join(dir, ".new-"+strconv.Itoa(os.Getpid()))
	for _, name := range linkNames {
		_ = os.Remove(temp)
		if err := os.Symlink(self, temp); err != nil {
			return err
		}
		if err := os.Rename(temp, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
