package keep

import (
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

// survivors are the processes that were started since a line began, and are still there.
// A file that is unchanged at the line's end may yet be written to by one of them, with
// no further call that would have it copied.
type survivors struct {
	// writing has the files that they have open for writing.
	writing fsx.PathSet
	// stopped is set if one below the line's front end is stopped. A subshell may then
	// have yet to reach its >.
	stopped bool
}

func (s survivors) mayWrite(path string) bool { return s.stopped || s.writing[path] }

// survivorsOf finds none on a system without /proc. It asks no other file system,
// since one may be stalled.
func survivorsOf(line state.Origin) survivors {
	const tick = 10 * time.Millisecond // the unit of a process's start
	first := (time.Duration(fsx.Uptime()) - time.Since(line.Began)) / tick
	found := survivors{writing: fsx.PathSet{}}
	names, _ := fsx.List(fsx.Cwd, "/proc")
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err != nil || pid == os.Getpid() {
			continue
		}
		process, _ := session.Find(pid)
		if started, err := strconv.ParseInt(process.Started, 10, 64); err == nil && started >= int64(first) {
			found.add(pid, line.Owner)
		}
	}
	return found
}

func (s *survivors) add(pid, owner int) {
	descriptors, _ := fsx.List(fsx.Cwd, fsx.ProcFile(pid, "fd"))
	for _, fd := range descriptors {
		// The link's mode is how the file was opened.
		link := fsx.ProcFile(pid, "fd/"+fd)
		if stat, err := fsx.Lstat(link); err == nil && stat.Mode&unix.S_IWUSR != 0 {
			path, _ := fsx.ReadLink(fsx.Cwd, link)
			s.writing[path] = true
		}
	}
	if fsx.StatusField(fsx.Cwd, fsx.ProcFile(pid, "status"), "State") == "T (stopped)" {
		for above := range session.Lineage(pid) {
			s.stopped = s.stopped || above.PID == owner
		}
	}
}
