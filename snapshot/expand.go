package snapshot

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

//go:embed expand.bash
var expandScript string

// expandLimit bounds a pattern such as /*/*/*/*/*/*.
const expandLimit = 20 * time.Second

// A Shell is the part of a shell's state that decides what a word names.
type Shell struct {
	Bash       string
	Dir        string
	Env        []string // HOME and the locale
	GlobIgnore string
	Options    []string
}

// Expand has real bash expand words, because no library matches its globbing.
// The caller vouches that the words have no side effects.
func (s Shell) Expand(words []string) ([][]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), expandLimit)
	defer cancel()
	// -p keeps bash from reading BASH_ENV and from importing functions.
	args := append([]string{"--norc", "-p", "-c", expandScript, "bash", s.GlobIgnore}, s.Options...)
	cmd := exec.CommandContext(ctx, s.Bash, args...)
	cmd.Dir = s.Dir
	cmd.Env = append(slices.Clone(s.Env), "PWD="+s.Dir)
	cmd.Stdin = strings.NewReader(strings.Join(words, "\x00") + "\x00")
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, fmt.Errorf("the wildcards were not expanded within %v", expandLimit)
	}
	if err != nil {
		return nil, fmt.Errorf("expanding wildcards: %w", err)
	}
	fields := strings.Split(string(out), "\x00")
	expanded := make([][]string, len(words))
	for i := range expanded {
		n, err := strconv.Atoi(fields[0])
		if err != nil || n < 0 || n+1 >= len(fields) {
			return nil, errors.New("expanding wildcards: " + s.Bash + " did not answer as bash does")
		}
		expanded[i] = fields[1 : n+1]
		fields = fields[n+1:]
	}
	return expanded, nil
}

// Chdir returns the directory in which `cd target` would leave a shell that is
// in dir, if that cd would succeed now.
func Chdir(dir, target, cdpath string, physical bool) (string, bool) {
	first, _, _ := strings.Cut(target, "/")
	candidates := []string{target}
	anchored := first == "" || first == "." || first == ".."
	if cdpath != "" && !anchored {
		candidates = nil
		for base := range strings.SplitSeq(cdpath+":", ":") {
			candidates = append(candidates, filepath.Clean(base)+"/"+target)
		}
	}
	for _, path := range candidates {
		if !filepath.IsAbs(path) {
			if dir == "" {
				return "", false
			}
			path = dir + "/" + path
		}
		switch {
		case physical && canEnter(path):
			resolved, err := filepath.EvalSymlinks(path)
			return resolved, err == nil
		case !physical && canEnterLogically(path):
			return filepath.Clean(path), true
		}
	}
	return "", false
}

// canEnterLogically follows cd, for which .. takes the last name off the path,
// provided that the name is a folder.
func canEnterLogically(path string) bool {
	reached := "/"
	for name := range strings.SplitSeq(path, "/") {
		if name == ".." && !canEnter(reached) {
			return false
		}
		reached = filepath.Join(reached, name)
	}
	return canEnter(reached)
}

func canEnter(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && unix.Access(path, unix.X_OK) == nil
}
