package keep

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// bring moves what a step has in the store to a free name.
func (r *restorer) bring(st *step, path string) error {
	from, cursor := st.source, &r.from
	if st.kind == moveBack {
		from = st.op.staged.slotPath()
	} else if st.isWhole() {
		cursor = r.shelves.For(from)
	}
	source, err := r.entryAt(cursor, from)
	if err == nil && st.kind == bringBack && st.isWhole() && r.isAltered(st, source.Stat) {
		source, err = r.entryAt(&r.from, st.source)
	}
	if err != nil {
		return err
	}
	dir, name, err := r.to.At(path)
	if err != nil {
		return err
	}
	target := fsx.Entry{Dir: dir, Name: name, Path: path, Stat: source.Stat}
	var noted *Op
	if st.kind == moveBack && !st.stored {
		target.Path, r.moved[path] = transit(st), true
		noted = r.record(r.line).Move(target, path, 0)
	} else {
		noted = r.notePlace(target)
	}
	if err = unix.EXDEV; !st.borrowed {
		err = fsx.RenameNew(source.Dir, source.Name, dir, name)
	}
	if errors.Is(err, unix.EXDEV) || errors.Is(err, unix.EROFS) {
		err = r.bringCopy(st, source, fsx.Entry{Dir: dir, Name: name, Path: path})
	}
	if err != nil {
		r.unnote(noted)
	}
	if fsx.IsOccupied(err) {
		return fs.ErrExist
	}
	return err
}

// bringCopy copies across volumes. The name is whole or missing, and the slot goes last.
func (r *restorer) bringCopy(st *step, source, target fsx.Entry) error {
	was := st.op.stat
	file := version{was.Inode, was.Born, was.Modified, was.Size}
	linkable := st.kind == bringBack && st.isWhole() && was.Mode.IsFile() && was.Born != 0
	if first := r.copies[file]; !linkable || first == "" || !linkIfSame(first, source, target) {
		if err := copyNew(source, target, draftPrefix+strings.ReplaceAll(st.op.id, "/", "-")); err != nil {
			return err
		}
	}
	if linkable {
		r.copies[file] = target.Path
	}
	if st.isWhole() {
		_ = st.op.part.append(st.op.appendMark(nil, markBack))
	}
	if st.borrowed {
		source.Path = st.op.slotPath()
	}
	_ = discardSlot(st.op.part, source.Path) // a store that is read-only here goes on holding it
	return nil
}

// A version is one state of one file, under whatever name.
type version struct {
	inode                uint64
	born, modified, size int64
}

// linkIfSame makes target another name of the file at first, if that has source's content.
func linkIfSame(first string, source, target fsx.Entry) bool {
	var cursor fsx.Cursor
	defer cursor.Close()
	dir, name, err := cursor.At(first)
	if err != nil {
		return false
	}
	stat, err := fsx.StatAt(dir, name)
	return err == nil && fsx.SameContent(source, fsx.Entry{Dir: dir, Name: name, Stat: stat}) &&
		unix.Linkat(dir, name, target.Dir, target.Name, 0) == nil
}

// copyNew copies to a name that must not exist, by way of a draft beside it.
func copyNew(source, target fsx.Entry, draft string) error {
	err := cmp.Or(fsx.EraseAt(target.Dir, draft, draft), fsx.Copy(source, target.Dir, draft))
	if err == nil {
		err = fsx.RenameNew(target.Dir, draft, target.Dir, target.Name)
	}
	if err != nil {
		_ = fsx.EraseAt(target.Dir, draft, draft)
	}
	return err
}

// isAltered notices a kept link that has been written to by another name. If a later
// line has a copy from before that, the step takes the copy, and the result is true.
func (r *restorer) isAltered(st *step, now fsx.Stat) bool {
	was := st.op.stat
	if !was.Mode.IsFile() || st.op.part.area.legacy || now.Modified == was.Modified && now.Size == was.Size {
		return false
	}
	isCopy := func(op *Op) bool {
		return op.kind == opWrite && op.fate == 0 && op.reason == "" && op.stat.Inode == was.Inode && op.stat.Born == was.Born
	}
	if slices.ContainsFunc(r.line.ops, isCopy) {
		return false // this undo puts the content back too
	}
	for later := range r.store.All() {
		if later.Time.Before(r.line.Time) {
			break
		}
		for _, op := range later.ops {
			if isCopy(op) && op.stat.Modified == was.Modified && op.part.reaches(st.Path) {
				borrowed := *st.Change
				borrowed.source = op.slotPath()
				st.Change, st.borrowed = &borrowed, true
				return true
			}
		}
	}
	r.Altered = append(r.Altered, st.Path)
	return false
}

// rewrite gives a file its old content in place, so that its other names and those
// who have it open see that too. If another file has taken its name, they are swapped.
func (r *restorer) rewrite(st *step, path string) error {
	file, err := r.entryAt(&r.to, path)
	if errors.Is(err, unix.ENOENT) {
		if err = r.makeParents(st); err == nil {
			err = r.bring(st, path)
		}
		return err
	}
	if err != nil {
		return err
	}
	if file.Stat.Mode.IsFile() && file.Stat.Inode == st.op.stat.Inode {
		if err := r.overwrite(st, file); !errors.Is(err, unix.ETXTBSY) {
			return err
		}
	}
	if err := r.keepAside(file, st); err != nil {
		return err
	}
	if st.occupied {
		r.Displaced = append(r.Displaced, path)
	}
	return r.bring(st, path)
}

func (r *restorer) overwrite(st *step, file fsx.Entry) error {
	kept, err := r.entryAt(&r.from, st.source)
	if err != nil {
		return err
	}
	source, err := fsx.OpenFile(kept.Dir, kept.Name, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := fsx.OpenFile(file.Dir, file.Name, unix.O_WRONLY)
	if errors.Is(err, unix.EACCES) && fsx.Chmod(file.Dir, file.Name, file.Stat.Mode.Perm()|0o600) == nil {
		target, err = fsx.OpenFile(file.Dir, file.Name, unix.O_WRONLY)
	}
	if err != nil {
		return err
	}
	defer target.Close()
	var flags Flags
	if st.ByGit {
		flags = Routine
	}
	if file.Stat.Links > 1 && r.hasPlaced(file.Path) {
		flags |= shared
	}
	if op := r.record(r.line).Copy(file, flags); op.reason != "" {
		r.recorder.Void(op)
		return errors.New("what is there now cannot be kept: " + op.reason)
	}
	if st.occupied {
		r.Displaced = append(r.Displaced, file.Path)
	}
	_ = st.op.part.append((&Op{kind: markStaged, id: st.op.id, order: fsx.Uptime()}).appendTo(nil))
	if err := cmp.Or(target.Truncate(0), fsx.Fill(target, source)); err != nil {
		return err
	}
	was := st.op.stat
	was.Owner, was.Group = file.Stat.Owner, file.Stat.Group
	_ = fsx.SetMetadata(file.Dir, file.Name, was) // one may write to a file that is another user's
	_ = st.op.part.append(st.op.appendMark(nil, markBack))
	return unix.Unlinkat(kept.Dir, kept.Name, 0)
}
