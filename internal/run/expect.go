package run

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/store"
)

// An agent's hook runs before a tool, in another process. So it keeps beforehand what it
// expects to go, and a later command finds out what became of that.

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
		case !e.Stat.Mode.IsFile(), e.Stat.Owner == me:
		// Another user's file may have to be copied.
		case unix.Faccessat(e.Dir, e.Name, unix.R_OK, unix.AT_EACCESS) != nil:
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

// ExpectRemoval keeps the trees that an approved line is about to remove. Where CanExpect
// says no, that is no error: it records them as missed.
func ExpectRemoval(line places.Line, roots []string) (kept bool, err error) {
	const flags = store.Recursive | store.Announced | store.Named
	st := Join(line, store.Line)
	defer st.store.Release()
	r := st.recorder
	defer r.Close()
	roots = fsx.Outermost(roots)
	r.Promised = true
	r.Doomed = fsx.PathSet{}
	for _, root := range roots {
		r.Doomed[root] = true
	}
	unkeepable := CanExpect(roots)
	for _, root := range roots {
		top, missing := fsx.EntryAt(root)
		switch {
		case missing != nil, err != nil:
		case unkeepable != nil:
			r.ExpectMiss(top, flags, unkeepable)
		default:
			err = expectTree(r, top, flags)
		}
	}
	return unkeepable == nil && err == nil, err
}

func expectTree(r *store.Recorder, top fsx.Entry, flags store.Flags) (failure error) {
	r.MakeWay(top.Path)
	fsx.Walk(top, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool {
		if e.Stat.Mode == 0 || e.Stat.Volume.Mount != top.Stat.Volume.Mount {
			return true
		}
		if err := r.Expect(e, store.Removed, flags); err != nil && !fsx.IsMissing(err) {
			failure = &fs.PathError{Op: "keep", Path: e.Path, Err: err}
		}
		return failure == nil
	}})
	return failure
}

// ExpectEdit keeps the files that an agent's tool is about to write to or delete.
func ExpectEdit(line places.Line, paths []string) {
	st := Join(line, store.Edit)
	defer Tidy(st.store)
	r := st.recorder
	defer r.Close()
	if r.Exists() {
		return // another hook was shown the same use of the tool
	}
	recoverSteps(st.store)
	for _, path := range physicalNames(paths) {
		e, err := fsx.EntryAt(path)
		if err != nil || e.Stat.Mode.IsDir() {
			continue
		}
		if err := r.Expect(e, store.Emptied, store.Named); err != nil {
			r.ExpectMiss(e, store.Named, err)
		}
	}
}
