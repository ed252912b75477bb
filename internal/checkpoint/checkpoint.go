// Package checkpoint brings the recorded state of a project up to date, and says what has
// changed. It only reads the project, needs no privilege, and works on every system.
//
// A scan compares each entry's status with the last one's, copies the files that differ
// for as long as its budget and its time allow, and knows the rest by their status alone.
package checkpoint

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/regen"
	"safesh/internal/store"
)

// A Budget bounds a checkpoint.
type Budget struct {
	// Files and Bytes are for what is copied. Entries is for what is known at all.
	Files, Bytes, Entries int64
}

// The budgets.
var (
	repositoryBudget = Budget{Files: 200_000, Bytes: 2 << 30, Entries: 300_000}
	folderBudget     = Budget{Files: 10_000, Bytes: 256 << 20, Entries: 50_000}
	namedBudget      = Budget{Files: 2_000, Bytes: 32 << 20, Entries: 10_000}
)

// Options say how a scan goes about it.
type Options struct {
	// Deadline is when it stops. The next scan carries on.
	Deadline time.Time
	// AfterStep is set if a step has run since the last scan. A folder that has meanwhile
	// come to look like a tool's is then still listed, in case the step took work from it.
	AfterStep bool
	// Only, unless it is nil, says which folders matter now. Any other that has not changed
	// itself is left to the next scan, with all below it.
	Only func(dir string) bool
	// First has the paths that are copied before all others.
	First []string
	// KeepsAll is set if nothing may be released from the store to make room.
	KeepsAll bool
	// Progress is called now and then with the number of files copied, and may be nil.
	Progress func(copied int64)
}

// A Result is what a scan has found.
type Result struct {
	// Changes are in the order of their paths, and form one batch.
	Changes []store.Change
	// Replaced has the folders that have given way to others, as when a tool makes its own anew. That
	// counts only if the old one was not listed, and is found elsewhere.
	Replaced []store.Change
	// Opened has the folders that were there before, and whose entries are known only from now on.
	Opened []string
	// LinkedIn has the folders in which a file has been given a second name.
	LinkedIn []string
	// Incomplete is set if time ran out before every folder was looked at.
	Incomplete bool
	// IsFirst is set if there was no earlier state to compare with.
	IsFirst bool
	// Copied counts the files that were read.
	Copied int
	// Checked is how long it took to find what has changed.
	Checked time.Duration
}

// Project brings a project's checkpoint up to date. The caller saves it.
func Project(s *store.Store, c *store.Checkpoint, project string, options Options) Result {
	return projectScan(s, c, project, options).run([]string{project})
}

func projectScan(s *store.Store, c *store.Checkpoint, project string, options Options) *scan {
	sc := &scan{Options: options, store: s, checkpoint: c, budget: folderBudget, project: project}
	if sc.isRepository = fsx.Exists(fsx.Join(project, ".git")); sc.isRepository {
		sc.budget = repositoryBudget
	}
	sc.room = sync.OnceValue(func() store.Room { return s.CheckpointRoom(project) })
	return sc
}

// Named does so for some paths that a step names, none of which lies in another. Their
// content is scratch of that step. Without roots it goes by those that the checkpoint has.
func Named(s *store.Store, c *store.Checkpoint, step string, roots []string, options Options) Result {
	if roots == nil {
		for _, root := range c.Entries("") {
			roots = append(roots, root.Name)
		}
	}
	return (&scan{Options: options, store: s, checkpoint: c, budget: namedBudget, scratchOf: step}).run(roots)
}

// Reaches reports whether a checkpoint goes as far as a path and into it, which it does not for a
// mount or past its budget. Of a tool's folder, its being there is enough.
func Reaches(c *store.Checkpoint, path string) bool {
	e, isKnown := c.Lookup(path)
	return isKnown && (!e.Whole || regen.Folder(fsx.Cwd, path))
}

// systemFolders hold no project themselves, and nor does any folder in one of the second kind.
var (
	systemFolders = [...]string{
		"/", "/bin", "/boot", "/etc", "/home", "/lib", "/lib64", "/media", "/mnt", "/opt", "/root", "/run", "/sbin", "/srv",
		"/usr", "/usr/bin", "/usr/lib", "/usr/local", "/usr/sbin", "/usr/share", "/var", "/var/lib", "/var/log",
		"/Applications", "/Library", "/Users", "/Volumes", "/private", "/private/etc", "/private/var",
	}
	kernelFolders = [...]string{"/proc", "/sys", "/dev", "/System"}
)

// IsBroad reports whether a folder is too general to be anybody's project: home or one
// above it, or a system or temporary folder.
func IsBroad(line places.Line, dir string) bool {
	if fsx.Within(line.RealHome(), dir) || slices.Contains(systemFolders[:], dir) || slices.Contains(line.Temps(), dir) {
		return true
	}
	inKernel := slices.ContainsFunc(kernelFolders[:], func(top string) bool { return fsx.Within(dir, top) })
	return inKernel && !strings.HasPrefix(dir, "/dev/shm/")
}

// isGitObject reports whether a path is that of a loose object or a pack, which git never writes to.
func isGitObject(path string) bool {
	_, rest, found := strings.Cut(path, "/.git/")
	if !found || strings.HasPrefix(filepath.Base(path), "tmp_") {
		return false
	}
	above, rest, found := strings.Cut("/"+rest, "/objects/")
	isOfRef := strings.Contains(above+"/", "/refs/") // a branch may have any name
	return found && !isOfRef && !strings.HasPrefix(rest, "info/") && !strings.HasSuffix(rest, "multi-pack-index")
}

// Why an entry was left as it is. They are stored, so their values are fixed.
const (
	notLeft uint8 = iota
	leftRoutine
	leftMount
	leftOverBudget
	leftTooLarge
	leftSkipped
	leftUnreadable
	leftLate
	leftFailed
	leftPlaceholder
	leftNoRoom
)

// reasons complete "it could not be kept: ".
var reasons = [...]string{
	notLeft:         "no checkpoint had its content",
	leftRoutine:     "a tool makes it again",
	leftMount:       "it is on another mount",
	leftOverBudget:  "it would have put a checkpoint over the budget",
	leftTooLarge:    store.ErrAboveCopyMax.Error(),
	leftSkipped:     "it matches checkpoint_skip",
	leftUnreadable:  "it could not be read",
	leftLate:        store.ErrLate.Error(),
	leftFailed:      "the store could not take it: its disk is full, or the file is on a tmpfs, FUSE or encrypted disk with no place for a copy",
	leftNoRoom:      store.ErrNoRoom.Error(),
	leftPlaceholder: "its content was not on this machine",
}
