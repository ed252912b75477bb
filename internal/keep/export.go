package keep

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// export puts copies of the chosen changes in a folder. A path that was named has
// its own name there. Other files keep their path from the project, or else from the
// folder that they share. Nothing that was there before is replaced.
func (u *undoing) export(line *Line, chosen []*Change, sel Selection) {
	chosen = slices.DeleteFunc(slices.Clone(chosen), func(c *Change) bool {
		return !c.Kept() && c.kind != remake && (c.kind != moveBack || !c.stored)
	})
	shared := line.Project
	if len(chosen) > 0 && slices.ContainsFunc(chosen, func(c *Change) bool { return !fsx.Within(fsx.Parent(c.Path), shared) }) {
		shared = fsx.Parent(chosen[0].Path)
		for _, c := range chosen {
			shared = fsx.Common(shared, fsx.Parent(c.Path))
		}
	}
	named := fsx.PathSet{}
	for _, path := range sel.Paths {
		named[path] = true
	}
	ours, told := fsx.PathSet{}, fsx.PathSet{}
	var cursor fsx.Cursor
	defer cursor.Close()
	for _, c := range chosen {
		top := shared
		if path, ok := named.Covering(c.Path); ok {
			top = fsx.Parent(path)
		} else if !fsx.Within(c.Path, top) {
			top = fsx.Parent(c.Path)
		}
		target := fsx.Rebase(c.Path, top, u.options.To)
		var err error
		if !u.options.DryRun {
			err = exportOne(c, &cursor, target, ours.Covers(target))
		} else if fsx.Exists(target) && c.kind != remake {
			err = fs.ErrExist
		}
		if err != nil {
			u.Left = append(u.Left, Obstacle{Path: target, KeptAt: c.source, Cause: err})
			continue
		}
		if c.kind != remake {
			ours[target] = true
		}
		if !told.Covers(target) {
			told[target], u.Done = true, append(u.Done, Done{Verb: c.Verb, Path: target, From: c.Path})
		}
		if u.done++; u.options.Progress != nil && u.done%256 == 0 {
			u.options.Progress(u.done)
		}
	}
}

// exportOne may replace what this export has itself put there: a file of a kept tree
// that had been written to before the tree went.
func exportOne(c *Change, cursor *fsx.Cursor, target string, ours bool) error {
	dir, name, err := cursor.At(target)
	if errors.Is(err, unix.ENOENT) {
		if err = makeAll(fsx.Parent(target)); err == nil {
			dir, name, err = cursor.At(target)
		}
	}
	if err != nil {
		return err
	}
	if c.kind == remake {
		if err := unix.Mkdirat(dir, name, c.op.stat.Mode.Perm()&0o777|0o700); !errors.Is(err, unix.EEXIST) {
			return err
		}
		return nil
	}
	source, err := c.Open()
	if err != nil {
		return err
	}
	if ours {
		err = fsx.EraseAt(dir, name, target)
	}
	if err == nil {
		err = copyNew(source, fsx.Entry{Dir: dir, Name: name}, draftPrefix+filepath.Base(c.op.id))
	}
	if fsx.IsOccupied(err) {
		return fs.ErrExist
	}
	return err
}

// makeAll is os.MkdirAll for a path that must have no link in it.
func makeAll(path string) error {
	var cursor fsx.Cursor
	defer cursor.Close()
	for _, folder := range fsx.Lineage(path)[1:] {
		dir, name, err := cursor.At(folder)
		if err != nil {
			return err
		}
		if _, err := fsx.StatAt(dir, name); fsx.IsMissing(err) {
			if err := unix.Mkdirat(dir, name, 0o777); err != nil {
				return &os.PathError{Op: "mkdir", Path: folder, Err: err}
			}
		}
	}
	return nil
}
