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
// agent's sandbox, it is in the temporary directory, or else in the workspace.
func GuardDir() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	var failures error
	for _, place := range []func() (string, error){
		func() (string, error) { return DataDir(), nil },
		func() (string, error) { return TempDir(), MakePrivate(TempDir()) }, // anyone could have made this one
		func() (string, error) { return workspaceDir(WorkDir()) },
	} {
		base, err := place()
		if base == "" && err == nil || strings.Contains(base, ":") {
			continue // PATH cannot hold it
		}
		if err == nil {
			if err = placeLinks(base, self); err == nil {
				return filepath.Join(base, "bin"), nil
			}
		}
		failures = errors.Join(failures, err)
	}
	return "", errors.Join(errors.New("there is no folder for the rm guard"), failures)
}

func placeLinks(base, self string) error {
	dir := filepath.Join(base, "bin")
	if target, _ := os.Readlink(filepath.Join(dir, "rm")); target == self {
		return nil
	}
	if err := Claim(base); err != nil {
		return err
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
