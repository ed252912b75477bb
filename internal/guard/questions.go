package guard

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"safesh/internal/fsx"
)

// asksOnce reports whether the call's last word on questions is -I, which busybox lacks.
func (g guard) asksOnce() bool { return g.Call.Interactive && g.Call.Once && !isBusybox() }

// withoutQuestions leaves out -f, -i and -I, after which rm asks as it does under -I
// once it has had its yes.
func withoutQuestions(flags []string) (rest []string) {
	for _, flag := range flags {
		if flag[1] != '-' {
			flag = strings.NewReplacer("f", "", "i", "", "I", "").Replace(flag)
		}
		if flag != "-" && !strings.HasPrefix(flag, "--i") && !strings.HasPrefix(flag, "--f") {
			rest = append(rest, flag)
		}
	}
	return rest
}

// askOnce has the real rm put the one question of -I, in its own words, about as
// many stand-ins as there are operands. proceed is false if it did not get a yes.
func askOnce(name string, recursive bool, operands int) (proceed bool, status int, err error) {
	dir, err := os.MkdirTemp("", "safesh-")
	if err != nil {
		return false, 0, err
	}
	defer os.RemoveAll(dir)
	argv := []string{name, "-I"}
	if recursive {
		argv = append(argv, "-r")
	}
	for i := range operands {
		argv = append(argv, strconv.Itoa(i))
		if err := os.Symlink("x", filepath.Join(dir, strconv.Itoa(i))); err != nil {
			return false, 0, err
		}
	}
	status, err = execute(&exec.Cmd{Args: argv, Dir: dir, Env: handledEnv(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
	return !fsx.Exists(filepath.Join(dir, "0")), status, err
}
