package approval

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

const (
	// staleAfter is how long a request can still be asked about after its end.
	staleAfter = time.Hour
	// grantLife allows for a line that runs long before it deletes.
	grantLife = 24 * time.Hour
	// memoLife is ample for the hooks of one event.
	memoLife   = 5 * time.Minute
	sweepEvery = time.Minute
	// sweptName is the file whose date is that of the last sweep.
	sweptName = ".swept"
)

// retire leaves of a request that is over only what it takes to say how it ended.
func (s store) retire(r *request) error {
	r.lineText = lineText{}
	r.Roots = nil
	r.Expires = time.Time{} // so that no change of the clock revives it
	s.dropListing(r.ID)
	return s.save(r)
}

// Sweep clears away what is over in each store that can be found from workDir. It waits for
// no lock: the caller may be the watch, for which the holder is waiting.
func Sweep(workDir string) {
	for _, dir := range state.RequestDirs(workDir) {
		if s := store(dir); s.isSweepDue() {
			s.sweepUnlessLocked()
		}
	}
}

func (s store) sweepUnlessLocked() {
	dir, err := os.Open(string(s))
	if err != nil {
		return
	}
	defer dir.Close()
	if fsx.LockWithin(int(dir.Fd()), syscall.LOCK_EX, 0) == nil {
		s.sweep()
	}
}

func (s store) isSweepDue() bool {
	info, err := os.Stat(s.path(sweptName))
	return err != nil || time.Since(info.ModTime()).Abs() >= sweepEvery
}

// sweep removes old files and retires requests, at most once a minute. The caller holds the lock.
func (s store) sweep() {
	if !s.isSweepDue() {
		return
	}
	_ = state.WriteFile(s.path(sweptName), nil)
	s.removeOld()
	for _, r := range s.all() {
		if !r.live() && !r.retired() {
			_ = s.retire(r) // the next sweep tries again
		}
	}
}

func (s store) removeOld() {
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries { // sorted, so requests come before the links to them
		name := entry.Name()
		if info, err := os.Stat(s.path(name)); err == nil && time.Since(info.ModTime()) < lifeOf(name) {
			continue
		}
		if id := ID(strings.TrimSuffix(name, filepath.Ext(name))); id.valid() || entry.Type() == fs.ModeSymlink {
			r, err := readRecord[request](s.path(strings.Replace(name, ".list", ".json", 1)))
			if err == nil && r.live() {
				continue
			}
		}
		_ = os.Remove(s.path(name))
	}
}

func lifeOf(name string) time.Duration {
	switch {
	case strings.HasSuffix(name, ".grant"):
		return grantLife
	case strings.HasPrefix(name, state.MemoPrefix):
		return memoLife
	}
	return staleAfter
}

// Purge erases the requests of each store that can be found from workDir, and counts those that
// were still live. Grants stay: they hold no line's text, and a running line may need its own.
func Purge(workDir string) (live int, failures []error) {
	for _, dir := range state.RequestDirs(workDir) {
		s := store(dir)
		err := s.locked(func() error {
			for _, r := range s.all() {
				if r.live() {
					live++
				}
			}
			return s.removeAllButGrants()
		})
		if err != nil {
			failures = append(failures, err)
		}
	}
	return live, failures
}

func (s store) removeAllButGrants() error {
	entries, failures := os.ReadDir(string(s))
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".grant") {
			continue
		}
		if err := os.Remove(s.path(entry.Name())); !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}
