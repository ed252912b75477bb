package history

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// write puts a task's Want in its place, which is free or has a file that is kept.
func (a *applier) write(t *task) error {
	if !t.Want.Exists() {
		return nil
	}
	dir, name, err := a.enter(t.Path)
	switch {
	case err != nil:
		return err
	case t.Want.IsFolder():
		return a.makeFolder(t)
	case t.arrived && t.Want.Whole:
		return nil
	case t.arrived, t.isOnlyMode():
		return a.setMode(t, dir, name)
	}
	a.findTaken(t)
	now, err := fsx.StatAt(dir, name)
	if err == nil {
		switch {
		case !t.Now.Exists() && hasContent(t.Path, t.Want):
			return nil // it has come back by another path, as under a bind mount
		case !t.Now.Exists(), now.Mode.IsDir():
			return fs.ErrExist // it has been made since the plan, and is not kept
		}
		if t.renewsDate {
			t.Want.Modified = a.recorder.Began.UnixNano()
		}
		if t.inPlace && now.Mode.IsFile() {
			return a.overwrite(t, dir, name)
		}
		t.replaces = true
	}
	if t.Want.Whole {
		a.note(store.Placed, t, store.Version{}, "")
	} else if !t.replaces {
		a.note(store.Made, t, store.Version{}, "")
	}
	if t.Want.Item == "" && !a.hasLinks[t.Want.Inode] {
		return a.queue(t, dir)
	}
	return a.place(t, dir, name)
}

func (a *applier) setMode(t *task, dir int, name string) error {
	e, err := a.entry(t.Path)
	if err != nil {
		return err
	}
	if e.Stat.Mode == t.Want.Mode && e.Stat.Owner == t.Want.Owner && e.Stat.Group == t.Want.Group {
		return nil
	}
	if t.arrived {
		a.note(store.Kept, t, store.VersionOf(e), "")
	}
	return fsx.SetMetadata(dir, name, t.Want.Stat())
}

// place moves an item to a name, or else links or copies its version there.
func (a *applier) place(t *task, dir int, name string) error {
	if item, err := a.store.Item(t.Want); err == nil {
		err = a.store.MoveOut(t.Want, item, func() error {
			err := t.rename(item.Dir, item.Name, dir, name)
			if err == nil && !t.Want.Whole {
				_ = unix.Unlink(item.Path) // a rename onto another name of the same file leaves both
			}
			return err
		})
		if err == nil && item.Stat.Mode == t.Want.Mode && item.Stat.Owner == t.Want.Owner && item.Stat.Group == t.Want.Group {
			return nil // or another user's file would be an error
		}
		if err == nil && !t.Want.Whole {
			return fsx.SetMetadata(dir, name, store.Version{Mode: t.Want.Mode, Owner: t.Want.Owner, Group: t.Want.Group}.Stat())
		}
		if err == nil {
			return fsx.Chmod(dir, name, t.Want.Mode.Perm())
		}
		if !errors.Is(err, unix.EXDEV) {
			return err
		}
	}
	err := a.create(t, dir, a.otherName(t.Want))
	if err == nil && t.Want.Mode.IsFile() {
		a.linked[t.Want.Inode] = t.Action
	}
	return err
}

func (t *task) rename(dir int, name string, toDir int, toName string) error {
	if t.replaces {
		return unix.Renameat(dir, name, toDir, toName)
	}
	return fsx.RenameNew(dir, name, toDir, toName)
}

// create makes a task's Want under the temporary name, and gives it its own. It is a link to
// other, unless that is "".
func (a *applier) create(t *task, dir int, other string) (err error) {
	defer a.count()
	temp := fsx.Join(fsx.Parent(t.Path), store.TempName)
	_ = fsx.EraseAt(dir, store.TempName, temp)
	if other == "" || unix.Linkat(fsx.Cwd, other, dir, store.TempName, 0) != nil {
		err = a.store.Create(dir, store.TempName, t.Want)
	}
	if err == nil {
		err = t.rename(dir, store.TempName, dir, filepath.Base(t.Path))
	}
	if err != nil {
		_ = fsx.EraseAt(dir, store.TempName, temp)
	}
	return err
}

func hasContent(path string, want store.Version) bool {
	e, err := fsx.EntryAt(path)
	return err == nil && e.Stat.Size == want.Size && store.Hashed(e).Same(want)
}

// overwrite gives a file other content, and leaves it the file that it is.
func (a *applier) overwrite(t *task, dir int, name string) error {
	if unix.Faccessat(dir, name, unix.W_OK, unix.AT_EACCESS) != nil {
		_ = fsx.Chmod(dir, name, t.Now.Mode.Perm()|0o200)
	}
	file, err := fsx.OpenFile(dir, name, unix.O_WRONLY|unix.O_TRUNC)
	if err != nil {
		return err
	}
	if err := cmp.Or(a.fill(file, t.Want), file.Close()); err != nil {
		return err
	}
	if err := fsx.SetMetadata(dir, name, t.Want.Stat()); err != nil && t.Want.Mode != t.Now.Mode {
		return err // only its owner may set its date
	}
	return nil
}

func (a *applier) fill(file *os.File, want store.Version) error {
	item, err := a.store.Item(want)
	if err != nil {
		return a.store.WriteContent(file, want)
	}
	source, err := fsx.OpenFile(item.Dir, item.Name, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer source.Close()
	return fsx.Fill(file, source)
}
