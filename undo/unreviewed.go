package undo

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"safesh/internal/journal"
	"safesh/internal/state"
	"safesh/snapshot"
)

// clockLag bounds how far the clock that stamps files runs behind the real one.
const clockLag = 20 * time.Millisecond

// A removal is an unreviewed call in progress. It takes the operands in order,
// as rm does, because removing one can change what the next one names.
type removal struct {
	Guard
	*keeping
	dir     string // the working directory, with links resolved
	here    status
	asks    bool
	pending []string // operands for the real rm
	status  int
	roomy   pathSet
	warned  bool
}

// Remove deletes as rm would, with rm's output and status, and keeps what was
// there before the line began. Whatever it does not keep goes to the real rm,
// which thus reports every failure itself.
func (g Guard) Remove() (Outcome, error) {
	r := removal{Guard: g, roomy: pathSet{}}
	r.here, _ = lstat(".")
	if r.dir, _ = unix.Getwd(); !filepath.IsAbs(r.dir) {
		last := state.WorkDir()
		r.dir = filepath.Join(snapshot.Physical(filepath.Dir(last)), filepath.Base(last))
	}
	r.asks = !g.Call.Force && (term.IsTerminal(0) || r.hasFlag("---p"))
	doomed := pathSet{}
	for _, operand := range g.Call.Operands {
		if root, err := r.resolve(operand); err == nil || errors.Is(err, snapshot.ErrLinkSlash) {
			doomed[root.Path] = true
		}
	}
	r.keeping = g.Store.newKeeping(g.lineID(), g.Settings.Keep, doomed)
	var err error
	for _, operand := range g.Call.Operands {
		if err = r.remove(operand); err != nil || r.status >= 128 {
			break
		}
	}
	outcome := Outcome{Kept: g.conclude(r.keeping, "")}
	if err == nil && len(r.pending) > 0 && r.status == 0 {
		err = BecomeRm(slices.Concat([]string{g.Name}, g.Call.Flags, []string{"--"}, r.pending))
	}
	if err == nil || errors.Is(err, unix.E2BIG) {
		err = r.flush()
	}
	outcome.Status = r.status
	return outcome, err
}

func (r *removal) hasFlag(prefix string) bool {
	return slices.ContainsFunc(r.Call.Flags, func(flag string) bool { return strings.HasPrefix(flag, prefix) })
}

// flush runs the real rm on what waits for it.
func (r *removal) flush() error {
	if len(r.pending) == 0 {
		return nil
	}
	status, err := r.runRm(r.pending)
	r.pending, r.status = nil, max(r.status, status)
	return err
}

// resolve finds the root that the kernel would give rm for an operand.
func (r *removal) resolve(operand string) (snapshot.Root, error) {
	actual, err := lstat(operand)
	if err != nil {
		return snapshot.Root{}, err
	}
	// `..` still works from a folder that has been removed, but not by its path.
	dir, rest := r.dir, operand
	for strings.HasPrefix(rest, "../") && strings.Trim(rest[3:], "/") != "" {
		dir, rest = filepath.Dir(dir), strings.TrimLeft(rest[3:], "/")
	}
	root, err := snapshot.Resolve(dir, rest)
	if errors.Is(err, snapshot.ErrDotName) || root.Identity.Ino == actual.inode {
		return root, err
	}
	return snapshot.Root{}, errNoPath
}

var errNoPath = errors.New("it has no absolute path to be put back to")

// examine resolves and surveys an operand.
func (r *removal) examine(operand string) (path string, s survey, err error) {
	root, err := r.resolve(operand)
	behindLink := errors.Is(err, snapshot.ErrLinkSlash) && !isBusybox()
	if err != nil && !behindLink {
		return "", s, err
	}
	s = survey{since: ownSince(root.Path, r.Origin.Began), asks: r.asks, listing: r.Call.Verbose, workDir: r.here}
	s.walk(root.Path, behindLink)
	return root.Path, s, nil
}

// ownSince returns the time from which the entries of a root are the work of a
// line that began at the given time.
func ownSince(path string, began time.Time) time.Time {
	if isScratch(path) {
		began = began.Add(-clockLag)
	}
	if oldest := time.Now().Add(-lineSpan); began.Before(oldest) {
		return oldest
	}
	return began
}

// isScratch reports whether path looks like mktemp's work. Only that gets the
// benefit of the doubt if it is stamped a moment before the line began.
func isScratch(path string) bool {
	stat, err := lstat(path)
	name := filepath.Base(path)
	return err == nil && stat.mode&0o077 == 0 && (len(name) == len("tmp.XXXXXXXXXX") && strings.HasPrefix(name, "tmp.") ||
		slices.Contains([]string{snapshot.Physical(os.TempDir()), snapshot.Physical("/tmp")}, filepath.Dir(path)))
}

func (r *removal) remove(operand string) error {
	path, s, err := r.examine(operand)
	if s.old && len(s.pieces) > 0 && len(r.pending) > 0 {
		if err := r.flush(); err != nil || r.status >= 128 {
			return err
		}
		path, s, err = r.examine(operand)
	}
	switch {
	case errors.Is(err, unix.ENOENT) && r.Call.Force && !r.hasFlag("--i"):
		return nil // only -f itself is silent about a missing name
	case errors.Is(err, errNoPath):
		r.giveUp(operand, 0, err)
	case s.old && len(s.pieces) > 0:
		if r.keepPieces(operand, path, s) && s.whole {
			return nil
		}
	}
	r.pending = append(r.pending, operand)
	return nil
}

// keepPieces keeps what rm would remove of a root, and reports whether it kept all of that.
func (r *removal) keepPieces(operand, path string, s survey) bool {
	var bytes, lost int64
	for _, p := range s.pieces {
		bytes += p.bytes
	}
	if err := r.admit(filepath.Dir(path+s.pieces[0].below), bytes); err != nil {
		r.giveUp(path, bytes, err)
		return false
	}
	var failure error
	for _, p := range s.pieces {
		err := r.keep(path+p.below, p.bytes)
		// A read-only folder cannot be moved, but rm removes it if it is empty.
		if err == nil || errors.Is(err, unix.EACCES) && unix.Rmdir(path+p.below) == nil {
			printRemoved(operand, s.entries[p.from:p.to])
		} else if _, statErr := lstat(path + p.below); !isMissing(statErr) {
			failure, lost = cmp.Or(failure, err), lost+p.bytes
		}
	}
	if failure != nil {
		r.giveUp(path, lost, failure)
	}
	return failure == nil
}

// admit says whether so many more bytes may be kept from a folder.
func (r *removal) admit(dir string, bytes int64) error {
	if err := withinLimits(r.Settings, r.bytes+bytes); err != nil {
		return err
	}
	if !r.roomy[dir] && !r.store.makeRoom(dir, r.id) {
		return errNearlyFull
	}
	r.roomy[dir] = true
	return nil
}

// giveUp records that a root is about to go for good.
func (r *removal) giveUp(path string, bytes int64, cause error) {
	if !r.warned {
		r.Unkept(cause)
		r.warned = true
	}
	r.log(journal.Entry{Event: journal.Removed, Reason: cause.Error(), Bytes: bytes}, []string{path})
}
