package store

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// MakeWay moves the areas out of the git folders that are about to go with root, and sees
// that none is made there again. It reports whether one had to move.
func (r *Recorder) MakeWay(root string) (moved bool) {
	s := r.store
	clear(r.folders)
	top := root
	if above, isGit := strings.CutSuffix(root, "/.git"); isGit {
		top = cmp.Or(above, "/")
	}
	if fsx.Exists(fsx.Join(top, ".git")) {
		s.avoided[s.gitArea(top).root] = true
	}
	for _, a := range append(s.registeredAreas(), s.gitArea(top)) {
		if a.site != InGitFolder || !fsx.Within(a.root, root) || !fsx.Exists(a.root) || !s.isSearched(a) {
			continue
		}
		s.avoided[a.root] = true
		to := s.areaIn(a.anchor())
		if fsx.Within(to.root, root) {
			to = s.areaIn(fsx.Parent(root))
		}
		if s.place(a.anchor(), volumeOf(a.root), nil).mayCopy {
			_ = s.copyToStateFolder(a) // what is left moves instead
		}
		s.Release()
		s.removeIfEmpty(a)
		if !fsx.Exists(a.root) || s.moveArea(a, to) == nil {
			moved = true
		}
	}
	return moved
}

// copyToStateFolder copies what an area holds to the state folder, so that it need not come to lie
// among the project's files. Each thing is erased only once its copy is whole.
func (s *Store) copyToStateFolder(a area) error {
	home := s.homeArea()
	if err := s.use(home); err != nil {
		return err
	}
	for r := range s.Records() {
		if len(r.copies) > 0 && r.copies[0] == a {
			changes, err := r.ReadChanges() // which are only those that the area may speak for
			r.copies = slices.Insert(r.copies, 0, home)
			if err == nil {
				err = s.write(r, changes, true)
			}
			if err != nil {
				return err
			}
		}
	}
	left := int64(maxCopiedTree)
	for _, item := range list(a.path(itemsDir)) {
		e, err := fsx.EntryAt(a.path(itemsDir, item))
		left -= s.Weigh(e).Disk
		if err != nil || left < 0 {
			return cmp.Or(err, ErrImmovable)
		}
		if err := copyItem(e, home.path(itemsDir, item), fsx.Copy); err != nil {
			return err
		}
		_ = fsx.Erase(e, nil) // the state folder's copy comes first
	}
	if err := s.copyPacks(a, home); err != nil {
		return err
	}
	for _, name := range list(a.path(packsDir)) {
		_ = unix.Unlink(a.path(packsDir, name))
	}
	return nil
}

// moveArea gives all that one area holds to another of its volume.
func (s *Store) moveArea(from, to area) error {
	defer s.Release()
	if fsx.RenameNew(fsx.Cwd, from.root, fsx.Cwd, to.root) == nil {
		s.unregister(from)
		return errors.Join(hideFromGit(to), s.register(to))
	}
	if err := s.use(to); err != nil {
		return err
	}
	if err := s.copyPacks(from, to); err != nil {
		return err
	}
	_ = erase(from.path(packsDir))
	for _, dir := range []string{itemsDir, stepsDir, openDir, checkpointsDir, scratchDir, trashDir} {
		if err := mergeFolder(from.path(dir), to.path(dir)); err != nil {
			return err
		}
	}
	_ = erase(from.history())
	if err := mergeFolder(from.root, to.root); err != nil { // an older format may be left
		return err
	}
	s.unregister(from)
	return erase(from.root)
}

func (s *Store) copyPacks(from, to area) error {
	source, err := openPacks(from.path(packsDir))
	if fsx.IsMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer source.close()
	_ = source.reindex() // what the index lacks would be erased with the packs
	target, err := s.packsOf(to)
	if err != nil {
		return err
	}
	sound := slices.DeleteFunc(slices.Collect(maps.Keys(source.index.all())), func(hash Hash) bool { return !source.has(hash) })
	if err := copyBlobs(source, target, sound); err != nil {
		return err
	}
	return target.sync()
}

// mergeFolder moves the entries of a folder to another. A file that is there already is the same.
func mergeFolder(from, to string) error {
	for _, name := range list(from) {
		err := fsx.RenameNew(fsx.Cwd, from+"/"+name, fsx.Cwd, to+"/"+name)
		if fsx.IsOccupied(err) {
			err = mergeFolder(from+"/"+name, to+"/"+name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
