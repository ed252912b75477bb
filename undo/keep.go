package undo

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/text"
)

// Why a root is not kept, besides what the system says.
var (
	ErrTurnedOff  = errors.New(`undo is turned off (keep = "0s")`)
	errTooLarge   = errors.New("it is larger than keep_max")
	errNearlyFull = errors.New("the disk is nearly full")
	errNoArea     = errors.New("its file system has no writable place for a holding area")
	errImmovable  = errors.New("its file system cannot move it without copying (as with a folder from a container's image)")
)

// A keeping moves the roots of one rm call into holding areas.
type keeping struct {
	store Store
	id    string
	until time.Time
	// doomed are all the roots of the call. No area is made inside one.
	doomed pathSet

	fillings []*filling
	byParent map[string]*filling
	kept     []string
	bytes    int64
}

// A filling is a bundle that still takes roots.
type filling struct {
	*held
	record *os.File
	lines  int
	moved  []item
	torn   error // of a line that was cut short, which would spoil the next
}

func (s Store) newKeeping(id string, keep time.Duration, doomed pathSet) *keeping {
	return &keeping{store: s, id: id, until: time.Now().Add(keep), doomed: doomed, byParent: map[string]*filling{}}
}

// keep moves one root. On a full disk it releases older deletions until the
// record fits.
func (k *keeping) keep(path string, bytes int64) error {
	for {
		f, err := k.fillingFor(filepath.Dir(path))
		if err == nil {
			err = f.take(path, bytes)
		}
		if err == nil {
			k.kept, k.bytes = append(k.kept, path), k.bytes+bytes
		}
		if !isFull(err) {
			return err
		}
		if _, released := k.store.releaseOldest(filepath.Dir(path), k.id); !released {
			return err
		}
	}
}

func (f *filling) take(path string, bytes int64) error {
	if f.torn != nil {
		if _, err := f.record.WriteString("\n"); err != nil {
			return err
		}
	}
	f.lines++
	parent, _ := lstat(filepath.Dir(path))
	it := item{text.Raw(slotName(f.lines, path)), text.Raw(path), bytes, fs.FileMode(parent.mode).Perm()}
	if f.torn = appendLine(f.record, it); f.torn != nil {
		return f.torn
	}
	if err := retry(func() error { return unix.Renameat(unix.AT_FDCWD, path, f.dir, string(it.Slot)) }); err != nil {
		return moveError(path, err)
	}
	f.moved = append(f.moved, it)
	return nil
}

func moveError(path string, err error) error {
	if errors.Is(err, unix.EXDEV) {
		err = errImmovable
	}
	return &fs.PathError{Op: "safesh cannot keep", Path: path, Err: err}
}

// rehearse finds out whether keep would work, and moves nothing. It renames the
// root onto the bundle itself, which is locked and holds a record. The kernel
// makes every other check before it refuses to replace a folder that is not empty.
func (k *keeping) rehearse(path string) error {
	f, err := k.fillingFor(filepath.Dir(path))
	if err != nil {
		return err
	}
	err = retry(func() error { return unix.Rename(path, f.path()) })
	if isOccupied(err) || errors.Is(err, unix.EISDIR) || isMissing(err) {
		return nil
	}
	if err == nil { // a file system that imitates rename has let it through
		err = cmp.Or(unix.Rename(f.path(), path), errImmovable)
	}
	return moveError(path, err)
}

// fillingFor returns the bundle for the entries of a folder.
func (k *keeping) fillingFor(dir string) (*filling, error) {
	if f, ok := k.byParent[dir]; ok {
		return f, nil
	}
	for _, area := range k.store.placesFor(dir) {
		if _, doomed := k.doomed.covering(area); doomed {
			continue
		}
		i := slices.IndexFunc(k.fillings, func(f *filling) bool { return f.area == area })
		if i < 0 {
			f, err := k.begin(area)
			if isFull(err) {
				return nil, &fs.PathError{Op: "safesh cannot keep files from", Path: dir, Err: unix.ENOSPC}
			}
			if err != nil {
				continue
			}
			i, k.fillings = len(k.fillings), append(k.fillings, f)
		}
		k.byParent[dir] = k.fillings[i]
		return k.fillings[i], nil
	}
	return nil, &fs.PathError{Op: "safesh cannot keep files from", Path: dir, Err: errNoArea}
}

// begin makes a bundle with an empty record.
func (k *keeping) begin(area string) (*filling, error) {
	// A caller's umask must not lock us out of our own files.
	defer unix.Umask(unix.Umask(0o077))
	h, err := k.makeBundle(area)
	if err != nil {
		k.store.tidy(area)
		return nil, err
	}
	f := &filling{held: h}
	err = cmp.Or(k.store.register(area), os.WriteFile(filepath.Join(h.path(), ignoreName), []byte("*\n"), 0o600))
	if err == nil {
		f.record, err = os.OpenFile(filepath.Join(h.path(), recordName), os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if err == nil {
		err = appendLine(f.record, header{recordVersion, text.Raw(area), k.until.UTC()})
	}
	if err != nil {
		f.record.Close()
		k.store.settle(h)
		return nil, err
	}
	return f, nil
}

// makeBundle tries again when another process tidies the empty area, or the
// empty bundle, away before it is locked.
func (k *keeping) makeBundle(area string) (h *held, err error) {
	for range 1000 {
		b := bundle{area: area, made: time.Now(), id: k.id, session: digest(k.store.Session), bytes: unsealed}
		if err = makeArea(area); err == nil {
			err = os.Mkdir(b.path(), 0o700)
		}
		if err == nil {
			h, err = b.holdAsNamed(wait)
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return h, err
}

// putBack returns every root to its place, the last first.
func (k *keeping) putBack() (failures error) {
	for _, f := range slices.Backward(k.fillings) {
		for _, it := range slices.Backward(f.moved) {
			if err := renameToNew(f.dir, string(it.Slot), string(it.Path)); err != nil {
				failures = errors.Join(failures, &fs.PathError{Op: "put back", Path: string(it.Path), Err: err})
			}
		}
		f.moved = nil
	}
	k.kept, k.bytes = nil, 0
	return failures
}

// end seals the bundles and lets go of them.
func (k *keeping) end() {
	for _, f := range k.fillings {
		f.record.Close()
		if len(f.moved) == 0 {
			k.store.settle(f.held)
			continue
		}
		f.seal(contents{items: f.moved}.bytes())
		f.close()
	}
	k.fillings, k.byParent = nil, nil
}
