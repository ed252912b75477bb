package state

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"safesh/internal/fsx"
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
		if (base == "" && err == nil) || strings.Contains(base, ":") {
			continue // PATH cannot hold it
		}
		dir := linkDir(base, self)
		if err == nil {
			err = placeLinks(base, dir, self)
		}
		if err == nil {
			recordOwner(dir)
			return dir, nil
		}
		failures = errors.Join(failures, err)
	}
	return "", errors.Join(errors.New("there is no folder for the rm guard"), failures)
}

// linkDir returns the folder for the links of one copy of safesh. The usual one
// stays with the copy that has it for as long as that copy exists, because
// running shells have it on their PATH.
func linkDir(base, self string) string {
	dir := filepath.Join(base, "bin")
	if target, err := os.Readlink(filepath.Join(dir, "rm")); err != nil || target == self || dangles(dir) {
		return dir
	}
	sum := fnv.New32a()
	sum.Write([]byte(self))
	return filepath.Join(dir, fmt.Sprintf("copy-%08x", sum.Sum32()))
}

// dangles reports whether the copy that a folder's links lead to is gone.
func dangles(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "rm"))
	return errors.Is(err, fs.ErrNotExist)
}

func placeLinks(base, dir, self string) error {
	if target, _ := os.Readlink(filepath.Join(dir, "rm")); target == self {
		return nil
	}
	if err := Claim(base); err != nil {
		return err
	}
	dropDeadCopies(filepath.Join(base, "bin"))
	if err := MakePrivate(dir); err != nil {
		return err
	}
	for _, name := range linkNames {
		if err := fsx.ReplaceLink(self, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// dropDeadCopies clears away the folders of copies that no longer exist.
func dropDeadCopies(bin string) {
	names, _ := fsx.List(fsx.Cwd, bin)
	for _, name := range names {
		// Without its rm, a folder is still being filled.
		dir := filepath.Join(bin, name)
		if strings.HasPrefix(name, "copy-") && fsx.Exists(dir+"/rm") && dangles(dir) {
			_ = os.RemoveAll(dir)
		}
	}
}
