// Package config reads the user's settings and a project's. Reading never
// fails: nothing of a broken file applies, and the fault is part of the result.
package config

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

// Guard says which rm calls are reviewed.
type Guard string

// The values of the guard setting, from the loosest to the tightest.
const (
	GuardFinal          Guard = "final"
	GuardRecursiveForce Guard = "recursive-force"
	GuardRecursive      Guard = "recursive"
)

// Approve says who approves a request.
type Approve string

// The values of the approve setting, from the loosest to the tightest.
const (
	ApproveRetry  Approve = "retry"
	ApproveAsk    Approve = "ask"
	ApprovePerson Approve = "person"
)

// Dynamic says what happens to a call whose targets are known only at run time.
type Dynamic string

// The values of the dynamic setting.
const (
	DynamicDeny    Dynamic = "deny"
	DynamicRuntime Dynamic = "runtime"
)

// Watch says which lines run under the watch.
type Watch string

// The values of the watch setting.
const (
	WatchOff  Watch = "off"
	WatchAuto Watch = "auto"
	WatchOn   Watch = "on"
)

// Notice says when a loss is announced.
type Notice string

// The values of the notice setting.
const (
	NoticeNever  Notice = "never"
	NoticeAuto   Notice = "auto"
	NoticeAlways Notice = "always"
)

// Settings are the values in force for one directory.
type Settings struct {
	TTL        time.Duration
	MaxEntries int64
	Guard      Guard
	Approve    Approve
	Dynamic    Dynamic
	Strict     bool
	Protect    []string // absolute paths
	SkipReview []string // path patterns
	Keep       time.Duration
	KeepMax    int64 // bytes
	// Capped is set if KeepMax is the user's own word, and so a hard cap.
	Capped         bool
	Watch          Watch
	CopyMax        int64 // bytes of one file
	Notice         Notice
	Checkpoint     bool
	CheckpointSkip []string // path patterns that are never copied; see Covers
	Packs          []string // some of PackNames
	Rules          []Rule
	// Fault is what is wrong with a settings file. While there is one, every recursive
	// rm is refused, Packs has them all, Checkpoint is off, and Keep and KeepMax are
	// not the user's word.
	Fault error
	// Ignored are the entries of a project's file that would have loosened.
	Ignored []*Fault

	home    string
	visited map[string]bool
}

// A Fault is a wrong entry in a settings file.
type Fault struct {
	Path  string
	Line  int // 0 if the whole file is at fault
	Cause string
}

func (f *Fault) Error() string {
	if f.Line == 0 {
		return f.Path + ": " + f.Cause
	}
	return fmt.Sprintf("%s:%d: %s", f.Path, f.Line, f.Cause)
}

// projectFile is the name of a project's settings.
const projectFile = ".safesh.toml"

const (
	// PathVar names the user's settings file.
	PathVar = state.ConfigVar
	// LinePathVar and LineHomeVar carry a front end's Path, and the home that ~
	// in it stands for, to the rm guard, because a script may change HOME.
	LinePathVar = "SAFESH_LINE_CONFIG"
	LineHomeVar = "SAFESH_LINE_HOME"
)

// Path returns where the user's settings are, whether or not they exist.
func Path() string { return state.ConfigPath() }

// Load returns the user's settings, tightened by the project files at and above dir.
func Load(dir string) Settings {
	return LoadFrom(Path(), state.Home(), dir)
}

// LoadFrom is Load for the settings at path, in which ~ stands for home.
func LoadFrom(path, home, dir string) Settings {
	settings := Settings{
		TTL: 5 * time.Minute, MaxEntries: 10_000, Guard: GuardRecursiveForce, Approve: ApproveRetry, Dynamic: DynamicDeny,
		Keep: 7 * 24 * time.Hour, KeepMax: 10 << 30, Watch: WatchAuto, CopyMax: 1 << 30, Notice: NoticeAuto,
		Checkpoint: true, home: home,
	}
	settings.read(path, false)
	settings.Tighten(dir)
	return settings
}

// Tighten applies the project files at and above dir that it has not yet seen.
func (s *Settings) Tighten(dir string) {
	if s.visited == nil {
		s.visited = map[string]bool{}
	}
	for dir := range fsx.Upwards(filepath.Clean(dir)) {
		if s.visited[dir] {
			return
		}
		s.visited[dir] = true
		path := filepath.Join(dir, projectFile)
		if info, err := os.Lstat(path); err == nil && !isFromStranger(info, dir) {
			s.read(path, true)
		}
	}
}

// isFromStranger reports whether another user left a file in a folder open to all, such as /tmp.
func isFromStranger(file fs.FileInfo, dir string) bool {
	info, err := os.Stat(dir)
	return !state.Owned(file) && (err != nil || info.Mode()&fs.ModeSticky != 0)
}

// read applies one file, whole or not at all.
func (s *Settings) read(path string, project bool) {
	content, err := readText(path)
	if fsx.IsMissing(err) {
		if err = danglingLink(path); err == nil {
			return
		}
	}
	if err != nil {
		s.fail(&Fault{Path: path, Cause: fsx.Cause(err).Error()})
		return
	}
	f := file{path: path, project: project, settings: *s}
	if fault := f.apply(content); fault != nil {
		s.fail(fault)
		return
	}
	*s = f.settings
}

// fail marks the settings as broken. The file may have asked for any pack, and may have
// named secrets in checkpoint_skip.
func (s *Settings) fail(fault *Fault) {
	if s.Fault == nil {
		s.Fault = fault
	}
	s.Packs = PackNames()
	s.Checkpoint = false
}

// danglingLink returns an error if a missing path is missing because of a link.
// Settings were there once, then, as in a dotfiles folder that has moved.
func danglingLink(path string) error {
	absolute, _ := filepath.Abs(path)
	for path := range fsx.Upwards(absolute) {
		if _, err := os.Stat(path); err == nil {
			return nil
		}
		if target, err := os.Readlink(path); err == nil {
			return fmt.Errorf("%s is a link to %s, which does not exist", filepath.Base(path), target)
		}
	}
	return nil
}
