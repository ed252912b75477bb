// Package oldformat imports the stores of formats 1 and 2.
//
// Format 1 lies in kept/ in the state directory, and in .safesh-kept-DIGEST elsewhere. It has a
// folder TIME-ID-SESSION-BYTES for each rm call and area, with record.jsonl and the roots, as
// 1-NAME. Its session, directory and command come from the log. Format 2 lies in lines/ in each
// area. It has a folder BEGAN-ID for each line, with record and the kept files, as OP-NAME.kept.
//
// Each line is imported in three stages: its record is saved and synced, its slots are
// renamed to the items that the record names, and its folders are erased. The names of the
// record and the items follow from the old line alone, so an import that was cut short is
// finished by the next.
//
// A line waits for a later import while an earlier release is writing it, its disk is away or
// full, or a sandbox makes its area read-only. One with a damaged record stays until it is purged.
package oldformat

import (
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// lockLimit is how long another import is waited for.
const lockLimit = time.Minute

var errReadOnly = errors.New("it is read-only here. Run `safesh list` outside the sandbox")

// Present reports whether anything of an older format is left to import.
func Present(s *store.Store) bool { return len(findAreas(s)) > 0 }

// Areas lists the folders of format 1. Format 2 lies in the store's own areas.
func Areas(s *store.Store) (dirs []string) {
	for _, a := range areasOfFormat1(s) {
		dirs = append(dirs, a.dir)
	}
	return dirs
}

// Import moves what older releases have kept into the store, and releases the store. A line
// that an older release is still at work on is left for a later call.
func Import(s *store.Store) (failures []error) {
	defer s.Release()
	areas := findAreas(s)
	var held locks
	defer held.release()
	for _, a := range areas {
		if !held.take(a.dir, lockLimit) {
			return []error{&fs.PathError{Op: "import", Path: a.dir, Err: fsx.ErrLocked}}
		}
		if !a.isWritable() && fsx.Exists(a.dir) { // or another import has finished it
			failures = append(failures, &fs.PathError{Op: "import", Path: a.dir, Err: errReadOnly})
		}
		a.eraseReleased() // which may make room
	}
	im := importer{store: s, saved: s.RecordCounts(), log: sync.OnceValue(func() *logIndex { return readLog(s.Session) })}
	for _, parts := range findLines(areas) {
		if err := im.importLine(parts); err != nil {
			failures = append(failures, &fs.PathError{Op: "import", Path: parts[0].path, Err: err})
		}
	}
	if im.hasSaved {
		s.MakeDue()
	}
	for _, a := range areas {
		a.removeIfEmpty(s)
	}
	return failures
}

// Purge erases what Import had to leave of the line with an ID, or with "", of every line. It
// spares what an older release has locked, and returns how many lines it erased.
func Purge(s *store.Store, id string) (erased int, failure error) {
	areas := findAreas(s)
	for _, parts := range findLines(areas) {
		if id != "" && id != parts[0].id {
			continue
		}
		var held locks
		if held.takeParts(parts) {
			erased++
			failure = errors.Join(failure, erase(parts))
		}
		held.release()
	}
	for _, a := range areas {
		a.removeIfEmpty(s)
	}
	return erased, failure
}

// locks are the descriptors of some files and folders, which are held exclusively.
type locks []int

// take reports false only if another holds path: what is gone, or on a disk without locks, has no holder.
func (l *locks) take(path string, limit time.Duration) bool {
	fd, err := fsx.Open(fsx.Cwd, path, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err == nil {
		*l = append(*l, fd)
		err = fsx.LockWithin(fd, unix.LOCK_EX, limit)
	}
	return !errors.Is(err, fsx.ErrLocked)
}

// takeParts takes the locks that the older releases hold while they fill a part or undo it.
// A part that is gone by then has been released by its last holder.
func (l *locks) takeParts(parts []*part) (isIdle bool) {
	for _, p := range parts {
		if !l.take(p.path, 0) || !l.take(p.recordPath(), 0) || !fsx.Exists(p.path) {
			return false
		}
	}
	return true
}

func (l *locks) release() {
	for _, fd := range slices.Backward(*l) {
		unix.Close(fd)
	}
}
