package store

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/agent/agents"
	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/regen"
)

// Young is how long a file that a line made counts as its scratch work.
const Young = 10 * time.Second

// What a tool makes again, besides what package regen knows.
var (
	// outputFolders are routine where git ignores them.
	outputFolders = [...]string{"build", "dist", "out", "target", "coverage", "htmlcov", ".hypothesis"}
	// homeCaches are relative to home.
	homeCaches = [...]string{
		".cache", ".ccache", ".npm", ".pnpm-store", ".yarn/berry", ".bun/install/cache", ".cargo/registry", ".cargo/git",
		".cargo/.global-cache", ".cargo/.package-cache", ".gradle/caches", ".gradle/daemon", ".m2/repository", "go/pkg",
		".config/go/telemetry", ".local/share/pnpm/store", ".local/share/zoxide", ".local/share/atuin", "Library/Caches",
		".local/state/nvim", ".viminfo", ".lesshst", ".wget-hsts", ".bash_history", ".python_history",
		".node_repl_history", ".sqlite_history", ".psql_history",
	}
	runtimeFolders = [...]string{"/dev/shm", "/var/cache"}
)

// A classifier tells routine files from work. The class decides order and noise,
// never whether a file is kept.
type classifier struct {
	line    *places.Line
	folders map[string]folderClass
	churn   *agents.Churn
}

type folderClass struct {
	// isEnvironment is set if it is routine only as a virtual environment. It may have had more in it.
	isRoutine, isEnvironment bool
}

// routine reports whether a tool makes an entry again, or the line has only just made it.
func (c *classifier) routine(e fsx.Entry) bool {
	if e.Stat.Mode.IsDir() {
		return c.routineFolder(e.Path) || c.isChurn(e.Path)
	}
	if c.isInRoutineFolder(e.Path) {
		return true
	}
	isGitLock := filepath.Ext(e.Path) == ".lock" && strings.Contains(e.Path, "/.git/")
	hasNoData := isGitLock || isIdleSidecar(e) || e.Stat.Mode.Type() == unix.S_IFSOCK
	if hasNoData || regen.File(e.Path) {
		return true
	}
	return c.isCache(e.Path) || c.isChurn(e.Path) || c.justBorn(e)
}

// justBorn reports whether a file's times say that it is seconds old, and of this line.
func (c *classifier) justBorn(e fsx.Entry) bool {
	since := max(c.line.Began.UnixNano(), time.Now().Add(-Young).UnixNano())
	return !c.line.Began.IsZero() && e.Stat.Born > since && e.Stat.Modified > since && fsx.KnowsBirths(fsx.Parent(e.Path))
}

func (c *classifier) routineFolder(dir string) bool { return c.classOf(dir).isRoutine }

func (c *classifier) isInRoutineFolder(path string) bool {
	class := c.classOf(fsx.Parent(path))
	isForeign := class.isEnvironment && regen.IsForeign(filepath.Base(path))
	return class.isRoutine && !isForeign
}

// classOf is asked before anything in the folder goes, and remembers: the
// files that it goes by may be the next.
func (c *classifier) classOf(dir string) folderClass {
	class, known := c.folders[dir]
	if known {
		return class
	}
	switch {
	case fsx.Within(c.line.Project, dir): // whatever the project lies in, it is the project
	case c.isInRoutineFolder(dir):
		class.isRoutine = true
	case c.fillsItself(dir):
		class = folderClass{isRoutine: true, isEnvironment: regen.IsVisibleEnvironment(fsx.Cwd, dir)}
	}
	if c.folders == nil || len(c.folders) > maxRemembered {
		c.folders = map[string]folderClass{}
	}
	c.folders[dir] = class
	return class
}

func (c *classifier) fillsItself(dir string) bool {
	if c.isCache(dir) || regen.Folder(fsx.Cwd, dir) {
		return true
	}
	return IsOutputName(filepath.Base(dir)) && git.IgnoresFolder(places.Repository(fsx.Parent(dir)), dir)
}

// isCache reports whether a path is temporary, or one of the places that programs
// keep for themselves.
func (c *classifier) isCache(path string) bool {
	home := c.line.RealHome()
	if c.line.TempAround(path) != "" && !c.line.WorksInTemp() && !fsx.Within(home, path) {
		return true
	}
	if c.isProjects(path) {
		return false
	}
	if fsx.Parent(path) == "/run" {
		return path != "/run/media" // where removable disks are mounted
	}
	inHome, _ := strings.CutPrefix(path, home+"/")
	return slices.Contains(homeCaches[:], inHome) || slices.Contains(runtimeFolders[:], path) ||
		path == os.Getenv("XDG_CACHE_HOME") || path == c.line.StateDir
}

// isChurn reports whether a path is an agent's own. Unlike a cache, such a folder
// does not speak for what is in it: memories lie among the logs.
func (c *classifier) isChurn(path string) bool {
	if c.isProjects(path) || fsx.Within(c.line.Project, path) {
		return false
	}
	if c.churn == nil {
		c.churn = new(agents.FindChurn(c.line.RealHome(), os.Getenv))
	}
	return c.churn.Holds(path)
}

// isProjects reports whether a path lies in the project, unless home does too.
func (c *classifier) isProjects(path string) bool {
	return fsx.Within(path, c.line.Project) && !fsx.Within(c.line.RealHome(), c.line.Project)
}

// isIdleSidecar reports whether a file is one that SQLite keeps beside a database, with no data in it.
func isIdleSidecar(e fsx.Entry) bool {
	const indexUnit = 32 << 10
	if strings.HasSuffix(e.Path, "-shm") {
		return e.Stat.Size%indexUnit == 0
	}
	return e.Stat.Size == 0 && (strings.HasSuffix(e.Path, "-wal") || strings.HasSuffix(e.Path, "-journal"))
}

// IsRoutinePath reports whether a tool makes a version again, whenever that was made.
func (s *Store) IsRoutinePath(path string, v Version) bool {
	return s.class.routine(fsx.Entry{Path: path, Stat: fsx.Stat{Mode: v.Mode, Size: v.Size}})
}

// IsChurn reports whether a path is in one of the places that programs keep for themselves.
// A repository in a temporary folder is none.
func (s *Store) IsChurn(path string) bool {
	if s.TempAround(path) != "" && s.TempAround(places.Repository(fsx.Parent(path))) != "" {
		return false
	}
	for above := range fsx.Upwards(path) {
		if !fsx.Within(s.Project, above) && s.class.isCache(above) {
			return true
		}
	}
	return s.class.isChurn(path)
}

// IsOutputName reports whether a folder of this name is routine if git ignores it.
func IsOutputName(name string) bool { return slices.Contains(outputFolders[:], name) }
