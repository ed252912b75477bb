package run

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"safesh/internal/checkpoint"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/regen"
	"safesh/internal/store"
	"safesh/internal/text"
	"safesh/internal/watch"
)

// mostVisited bounds the folders that a line is followed to.
const mostVisited = 16

// Scope says what a line's text shows of where it will write.
func (r *Reading) Scope() watch.Scope {
	if r.WritesNothing() && !r.Trace.UsesOpenFile() {
		return watch.Scope{}
	}
	scope := watch.Scope{
		MayWrite: true, UsesOpenFile: r.Trace.UsesOpenFile(), MayDiscard: r.hasDiscardingGit(), HasSudo: r.hasSudo(),
		Names: text.Raws(r.Names()), Dirs: text.Raws(r.Dirs()), Shredded: text.Raws(r.Shredded()),
		Targets: text.Raws(r.Targets()), JobTargets: text.Raws(r.JobTargets()), Searched: text.Raws(r.Searched()),
	}
	jobs := r.resumedJobs()
	for _, job := range jobs {
		dir := cmp.Or(job.Dir(), r.Trace.Dir)
		names := text.Raws(Read(text.ShowAll(job.Arguments()), dir, nil, r.getenv, nil).Names())
		scope.Dirs = append(scope.Dirs, text.Raw(dir))
		if len(jobs) == 1 {
			scope.Names = append(scope.Names, names...)
		} else { // which of them it resumes is not known, so their changes are doubtful
			scope.Searched = append(scope.Searched, names...)
		}
	}
	return scope
}

// resumedJobs returns those that the line may bring to the foreground. It goes on with their work.
func (r *Reading) resumedJobs() []session.Process {
	resumes := func(name string) bool { return name == "fg" || strings.HasPrefix(name, "%") }
	if r.shell == 0 || !slices.ContainsFunc(r.Programs(), resumes) {
		return nil
	}
	return session.StoppedJobs(r.shell)
}

// physicalNames gives each name as the disk has it: the link itself, if it is one, and what that leads to.
func physicalNames(names []string) (paths []string) {
	parents := map[string]string{}
	var speller fsx.Speller
	for _, name := range names {
		dir := filepath.Dir(name)
		if _, known := parents[dir]; !known {
			parents[dir] = fsx.Physical(dir)
		}
		path := speller.Spell(filepath.Join(parents[dir], filepath.Base(name)))
		paths = append(paths, path)
		if stat, err := fsx.Lstat(path); err == nil && stat.Mode.IsLink() {
			paths = append(paths, fsx.Physical(path), targetOf(path))
		}
	}
	slices.SortFunc(paths, fsx.ComparePaths)
	return slices.Compact(paths)
}

// targetOf returns where a link leads, also if nothing is there yet.
func targetOf(link string) string {
	target, _ := fsx.ReadLink(fsx.Cwd, link)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	return fsx.Physical(target)
}

// pointedAt leaves out the names that say nothing of which files are meant, such as the project's own.
func pointedAt(s *store.Store, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(path string) bool {
		return fsx.Within(s.Project, path) || checkpoint.IsBroad(s.Line, path)
	})
}

// projectsOf returns the line's own project and those of some folders. Each comes before any that it
// lies in, and all processes lock them in that one order.
func projectsOf(s *store.Store, dirs []string) (projects []string) {
	candidates := []string{s.Project}
	visited := []string{s.RealDir()}
	for _, dir := range dirs {
		dir = fsx.Physical(dir)
		if stat, err := fsx.Lstat(dir); err == nil && stat.Mode.IsDir() && len(candidates) <= mostVisited {
			candidates = append(candidates, places.ProjectOf(dir))
			visited = append(visited, dir)
		}
	}
	// Where home is a repository, a folder in it is still a project of its own.
	if checkpoint.IsBroad(s.Line, s.Project) {
		candidates[0] = s.RealDir()
	}
	for _, candidate := range candidates {
		// A linked worktree and a submodule have git's state elsewhere.
		if _, common := git.Folders(candidate); common != "" {
			candidates = append(candidates, common)
		}
	}
	candidates = append(candidates, visited...) // which may be on other mounts than their repositories
	slices.SortFunc(candidates, fsx.ComparePaths)
	chosen := fsx.PathSet{}
	for _, dir := range slices.Compact(candidates) {
		outer, isInside := chosen.Covering(dir)
		if (!isInside || needsOwnCheckpoint(dir, outer)) && canHaveCheckpoint(s, dir) {
			chosen[dir] = true
			projects = slices.Insert(projects, 0, dir)
		}
	}
	return projects
}

func canHaveCheckpoint(s *store.Store, dir string) bool {
	if checkpoint.IsBroad(s.Line, dir) || s.Owns(dir) {
		return false
	}
	isInReach := dir == s.Project || fsx.Within(dir, s.Reach())
	return isInReach && s.IsOutOfSight(dir)
}

// needsOwnCheckpoint reports whether the checkpoint of a project may not reach a folder in it. It stays
// on its mount. For a repository, it may have only a plain folder's budget, and it goes into no tool's folder.
func needsOwnCheckpoint(dir, outer string) bool {
	isRepository := func(dir string) bool { return fsx.Exists(fsx.Join(dir, ".git")) }
	isInToolsFolder := func() bool { return regen.Inside(dir, map[string]bool{}) }
	if isRepository(dir) && (!isRepository(outer) || isInToolsFolder()) {
		return true
	}
	inner, _ := fsx.Lstat(dir)
	around, _ := fsx.Lstat(outer)
	return inner.Volume != around.Volume && !isInToolsFolder() && !regen.Folder(fsx.Cwd, dir)
}

// namedRoots returns those of a line's names that it could change.
func namedRoots(s *store.Store, names []string, hasSudo bool) (roots []string) {
	reach := sync.OnceValue(s.Reach)
	for _, path := range names {
		// The line may make the folders above it too.
		for path != "/" && !fsx.Exists(fsx.Parent(path)) {
			path = fsx.Parent(path)
		}
		if isWorthScanning(s, path) && mayChange(path, hasSudo) && fsx.Within(path, reach()) {
			roots = append(roots, path)
		}
	}
	return fsx.Outermost(roots)
}

func isWorthScanning(s *store.Store, path string) bool {
	if s.Owns(path) || (checkpoint.IsBroad(s.Line, path) && path != s.RealHome()) {
		return false
	}
	stat, err := fsx.Lstat(path)
	return err != nil || !stat.Mode.IsDir() || !holdsInstalledPrograms(path)
}

// mayChange is also true of the user's own read-only file, which an editor can make writable. With sudo it is true
// of any file that can be copied, but of no more folders: what changes in those is likelier a daemon's doing.
func mayChange(path string, hasSudo bool) bool {
	may := func(path string, mode uint32) bool {
		return unix.Faccessat(fsx.Cwd, path, mode, unix.AT_EACCESS) == nil
	}
	if may(path, unix.W_OK) || may(fsx.Parent(path), unix.W_OK) {
		return true
	}
	stat, err := fsx.Lstat(path)
	if err == nil && stat.Owner == os.Geteuid() {
		return true
	}
	return hasSudo && stat.Mode.IsFile() && may(path, unix.R_OK)
}

// holdsInstalledPrograms is false for such folders as /usr/src/app, where containers have their work.
func holdsInstalledPrograms(dir string) bool {
	return fsx.Within(dir, "/usr") && !fsx.Within(dir, "/usr/src") && !fsx.Within(dir, "/usr/local/src")
}
