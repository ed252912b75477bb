package state

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"safesh/internal/fsx"
)

// systemPath is searched after PATH, so that an odd PATH locks nobody out.
const systemPath = "/usr/bin:/bin:/usr/local/bin:/opt/homebrew/bin"

// Bash returns the real bash: $SAFESH_BASH, or else the first on PATH that is
// not safesh under that name.
func Bash() (string, error) {
	chosen := os.Getenv("SAFESH_BASH")
	if chosen == "" {
		if path, ok := Program("bash"); ok {
			return path, nil
		}
		return "", errors.New("bash was not found on PATH: install it, or name it in SAFESH_BASH")
	}
	if filepath.Base(chosen) == chosen {
		if path, ok := Program(chosen); ok {
			return path, nil
		}
	} else if path, err := filepath.Abs(chosen); err == nil && isRealProgram(path) {
		return path, nil
	}
	return "", fmt.Errorf("SAFESH_BASH names %s, which is not a bash that can be run", chosen)
}

// Program finds name on PATH or in the system's folders. It passes over
// relative folders, and over any safesh that stands in for the program.
func Program(name string) (path string, found bool) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH") + ":" + systemPath) {
		if path := filepath.Join(dir, name); filepath.IsAbs(dir) && isRealProgram(path) {
			return path, true
		}
	}
	return "", false
}

func isRealProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o111 != 0 && !IsSafesh(path)
}

// IsSafesh reports whether path is this program, or a link to any copy of it.
// Two copies that took each other for the real rm would call each other forever.
func IsSafesh(path string) bool {
	if target, err := os.Readlink(path); err == nil {
		sibling, _ := os.Readlink(filepath.Join(filepath.Dir(path), "validate_rm"))
		if filepath.Base(target) == "safesh" || sibling == target {
			return true
		}
	}
	self, err := os.Executable()
	if err != nil {
		return false
	}
	mine, err := os.Stat(self)
	theirs, err2 := os.Stat(path)
	return err == nil && err2 == nil && os.SameFile(mine, theirs)
}

// InstalledProgram returns the path by which a shell or an agent is to call this program. One on
// PATH is best: where it is a link, a package manager keeps it across an upgrade.
func InstalledProgram() (path string, isOnPath bool) {
	self, err := os.Executable()
	if err != nil {
		return "safesh", true
	}
	self = fsx.Physical(self)
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path := filepath.Join(dir, "safesh")
		// The guard's own folder is state, which may be cleared at any time.
		isGuardDir := path != self && IsSafesh(filepath.Join(dir, "rm"))
		if filepath.IsAbs(dir) && !isGuardDir && fsx.Physical(path) == self {
			return path, true
		}
	}
	return self, false
}

// CheckLasts fails for a program that `go run` has built.
func CheckLasts(program string) error {
	if _, rest, found := strings.Cut(program, "/go-build"); found && strings.HasPrefix(strings.TrimLeft(rest, "0123456789"), "/") {
		return errors.New("this safesh is a temporary build: run `go install .`, then set up with the installed one")
	}
	return nil
}

// LeadsToSafesh reports whether a script that runs name gets safesh.
func LeadsToSafesh(name string) bool {
	path, err := exec.LookPath(name)
	return err == nil && IsSafesh(path)
}
