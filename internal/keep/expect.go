package keep

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// A hook runs before an agent's tool, and learns nothing of what the tool then
// does. So it keeps beforehand what it expects to go. Such an operation counts
// once its file is found to have gone or changed.

// maxExpected is as many entries as can be linked well within a hook's time.
const maxExpected = 100_000

var errTooManyExpected = errors.New("a hook cannot keep more than 100,000 files beforehand")

// CanExpect says why ExpectRemoval could not keep all of some trees, or returns nil.
func CanExpect(roots []string) (err error) {
	entries, me := 0, os.Geteuid()
	check := func(e fsx.Entry, _ error) bool {
		entries++
		switch {
		case entries > maxExpected:
			err = errTooManyExpected
		case e.Stat.Mode == 0, e.Stat.Mode.IsDir(), e.Stat.Owner == me:
		// Another user's file may have to be copied.
		case e.Stat.Mode.IsFile() && unix.Faccessat(e.Dir, e.Name, unix.R_OK, unix.AT_EACCESS) != nil:
			err = &fs.PathError{Op: "a hook cannot keep", Path: e.Path, Err: unix.EACCES}
		}
		return err == nil
	}
	for _, root := range roots {
		if top, missing := fsx.EntryAt(root); missing == nil && err == nil {
			fsx.Walk(top, fsx.Visitor{Visit: check})
		}
	}
	return err
}

// ExpectRemoval keeps all the trees that an approved line is about to remove, or
// none. Where CanExpect says no, that is no error: it records them as missed.
func (s *Store) ExpectRemoval(roots []string) (kept bool, err error) {
	const flags = ByHook | Recursive | Announced
	r := s.Record(Typed)
	r.Promised, r.Brief, r.Doomed = true, true, fsx.PathSet{}
	for _, root := range roots {
		r.Doomed[root] = true
	}
	defer s.Tidy(r.Key())
	defer r.Close()
	unkeepable := CanExpect(roots)
	var ops []*Op
	for _, root := range roots {
		top, err := fsx.EntryAt(root)
		switch {
		case err != nil: // then there is nothing to lose
		case unkeepable != nil:
			r.Miss(top, Weight{}, flags, unkeepable)
		default:
			ops = append(ops, r.LinkTree(top, flags)...)
		}
	}
	failed := slices.IndexFunc(ops, func(op *Op) bool { return op.reason != "" })
	if failed < 0 {
		return unkeepable == nil, nil
	}
	for _, op := range slices.Backward(ops) {
		r.Void(op)
	}
	return false, &fs.PathError{Op: "keep", Path: ops[failed].path, Err: errors.New(ops[failed].reason)}
}

// ExpectEdit keeps the files that a tool is about to write to, and those that it
// is about to delete. What cannot be kept is recorded as missed.
func (s *Store) ExpectEdit(written, deleted []string) {
	// An agent edits all the time, and a bare undo is for its latest deletion.
	r := s.Record(Unattended)
	r.Brief = true
	if len(s.partsOf(s.areas(nearby), r.Key())) > 0 {
		return // another hook was shown the same use of the tool
	}
	seen := fsx.PathSet{}
	for _, path := range written {
		e, err := fsx.EntryAt(fsx.Physical(path))
		if err == nil && e.Stat.Mode.IsFile() && !seen[e.Path] {
			seen[e.Path] = true
			r.Copy(e, ByHook)
		}
	}
	clear(seen)
	for _, path := range deleted {
		e, err := fsx.EntryAt(fsx.Rebase(path, fsx.Parent(path), fsx.Physical(fsx.Parent(path))))
		if err == nil && !e.Stat.Mode.IsDir() && !seen[e.Path] {
			seen[e.Path] = true
			r.Link(e, ByHook)
		}
	}
	used := r.Used()
	r.Close()
	if used {
		s.Tidy(r.Key())
	}
}

// Withdraw lets go of what a hook has kept for a request at and below roots,
// because the guard is about to keep them whole.
func (s *Store) Withdraw(request string, roots fsx.PathSet) {
	for _, p := range s.partsOf(s.areas(nearby), Key{ID: request}) {
		var marks []byte
		var slots []string
		before := p.read(func(op *Op) {
			if op.kind.isOp() && op.fate == 0 && op.flags.Has(ByHook) && roots.Covers(op.path) {
				marks = op.appendMark(marks, markVoid)
				if op.slot != "" {
					slots = append(slots, op.slotPath())
				}
			}
		})
		if len(marks) == 0 || !fsx.CanChange(fsx.Cwd, p.path) {
			continue // a sandbox may not; then dropExpected passes over them
		}
		// The files are still in their places, so an empty slot says what its mark will.
		for _, slot := range slots {
			_ = unix.Unlink(slot)
		}
		_ = p.append(marks)
		after := p.summarise()
		s.retally(p, before, &after)
		if after.ops == 0 {
			s.dropIfEmpty(p)
		}
	}
}

// dropExpected passes over what a hook has kept of a tree that the guard then took.
func (l *Line) dropExpected() {
	taken := fsx.PathSet{}
	for _, op := range l.ops {
		if op.flags.Has(ByGuard) && op.kind == opRemove && op.reason == "" {
			taken[op.path] = true
		}
	}
	if len(taken) > 0 {
		l.ops = slices.DeleteFunc(l.ops, func(op *Op) bool { return op.flags.Has(ByHook) && taken.Covers(op.path) })
	}
}
