package keep

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

const (
	// shelfSize slots share a folder. That is quicker than one large folder.
	shelfSize   = 64
	shelfSuffix = ".shelf"
)

// A writer adds to one part.
type writer struct {
	*part
	dir, record int
	// shelf is the open folder for the next slot, which shelfName begins with.
	shelf     int
	shelfName string
	slots     int
	// added is what has been written, and flushed how much of it the tally has.
	added   summary
	flushed load
	// openAt is where the open listing is, in the catalogue whose inode is openIn.
	openAt int64
	openIn uint64
	// held is what the area held at the last look, and free the room on its disk then.
	held, free int64
	looked     time.Time
	// passing is set if the part is to move on to the state folder.
	passing bool
	// capped is set if the user has set keep_max.
	capped bool
	// noted holds the folders that the record describes.
	noted map[string]bool
	// indexes holds the paths of git's indexes that operations have named.
	indexes fsx.PathSet
	row     []byte
}

// openWriter makes the area and the part if need be. It tries again when another
// process tidies either away while it is still empty.
func (r *Recorder) openWriter(a area) (w *writer, err error) {
	for range 100 {
		if err = r.store.makeArea(a); err == nil {
			w, err = r.openPart(a)
		}
		if !fsx.IsMissing(err) {
			break
		}
	}
	if err != nil {
		r.store.removeIfEmpty(a)
	}
	return w, err
}

func (r *Recorder) openPart(a area) (*writer, error) {
	p := &part{Header: *r.header(), area: a, path: a.lines() + "/" + r.head.folder()}
	p.Header.area = a.root
	w := &writer{part: p, dir: -1, record: -1, noted: map[string]bool{}, indexes: fsx.PathSet{}}
	w.capped = r.store.Settings.Capped
	w.added.listing = listingFor(&p.Header, listedMore)
	err := r.store.announce(w)
	if err == nil && r.Brief {
		if err = fsx.Flock(w.dir, unix.LOCK_SH); errors.Is(err, unix.ENOLCK) {
			err = nil
		}
	}
	if err == nil {
		err = w.openRecord()
	}
	if err != nil {
		w.closeFiles()
		_ = unix.Rmdir(p.path)
		return nil, err
	}
	w.shelf = w.dir
	return w, nil
}

// announce lists a part as open, and makes its folder.
func (s *Store) announce(w *writer) error {
	c, err := lockCatalogue(w.area)
	if err != nil {
		return err
	}
	if c.fresh && !holdsNoLine(w.area) { // the catalogue was lost
		s.relist(w.area, c)
		if c.close(); !c.fresh {
			return unix.ENOENT // to begin again
		}
		return unix.ENOSPC
	}
	defer c.close()
	if !fsx.Exists(w.path) {
		c.lines++
	}
	open := w.added.listing
	open.state, open.traits, open.covers = listedOpen, open.traits|anyTraits, []string{"/"}
	if w.openAt, err = c.add(&open); err == nil {
		err = makeFolder(fsx.Cwd, w.path)
	}
	if err == nil {
		w.dir, err = fsx.OpenDir(fsx.Cwd, w.path)
	}
	w.openIn, w.held = c.stat.Inode, c.work+c.routine
	return err
}

func holdsNoLine(a area) bool { return len(keysIn(a)) == 0 }

func keysIn(a area) (keys []Key) {
	names, _ := fsx.List(fsx.Cwd, a.lines())
	for _, name := range names {
		if key, ok := parseKey(name); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// checkInPlace fails if the part was released while we waited.
func (w *writer) checkInPlace() error {
	now, err := fsx.Lstat(w.path)
	if open, _ := fsx.StatAt(w.dir, ""); err == nil && !open.Same(now) {
		return unix.ENOENT
	}
	return err
}

// openRecord holds a shared lock on the record, which is what holdOffWriters looks for.
func (w *writer) openRecord() (err error) {
	if err := w.checkInPlace(); err != nil {
		return err
	}
	if w.record, err = openOwnFile(w.dir, recordName, unix.O_WRONLY|unix.O_APPEND); err != nil {
		return &fs.PathError{Op: "open", Path: w.path, Err: err}
	}
	_ = fsx.Flock(w.record, unix.LOCK_SH) // a disk without locks still keeps files
	if err := w.checkInPlace(); err != nil {
		return err
	}
	if stat, _ := fsx.StatAt(w.record, ""); stat.Size > 0 {
		return nil
	}
	if err = fsx.Write(w.record, w.appendTo(nil)); err != nil {
		_ = unix.Unlinkat(w.dir, recordName, 0)
	}
	return err
}

// alive is false once the part has been released, undone or moved away.
func (w *writer) alive() bool {
	stat, err := fsx.StatAt(w.record, "")
	return err == nil && stat.Links > 0
}

// newSlot names a slot, and returns the open folder and the name to fill it by.
// The file's own name is in it, so that a person can find it without the record.
func (w *writer) newSlot(op *Op) (dir int, name string, err error) {
	if w.slots > 0 && w.slots%shelfSize == 0 {
		shelfName := op.id + shelfSuffix
		shelf := -1
		if err = makeFolder(w.dir, shelfName); err == nil {
			shelf, err = fsx.OpenDir(w.dir, shelfName)
		}
		if err != nil {
			return -1, "", err
		}
		w.closeShelf()
		w.shelf, w.shelfName = shelf, shelfName+"/"
	}
	w.slots++
	own := filepath.Base(op.path)
	name = op.id + "-" + strings.ToValidUTF8(own[:min(len(own), 60)], "") + slotSuffix
	op.slot = w.shelfName + name
	return w.shelf, name, nil
}

// write appends an operation, after a note on each folder above it that has none.
func (w *writer) write(op *Op, home string) error {
	op.part, w.row = w.part, w.row[:0]
	if len(w.noted) > maxRemembered {
		clear(w.noted)
	}
	if op.kind.isOp() && op.kind != opPlace && op.path != "" {
		w.noteFolders(fsx.Parent(op.path), home)
	}
	if op.kind.isOp() && isGitIndex(op.path) {
		w.indexes[op.path] = true
	}
	w.row = op.appendTo(w.row)
	return fsx.Write(w.record, w.row)
}

// noteFolders stops at home, which will be there whenever undo is.
func (w *writer) noteFolders(dir, home string) {
	var below *Op
	for path := range fsx.Upwards(dir) {
		done := w.noted[path] || fsx.Within(home, path)
		if done && below == nil {
			return
		}
		stat, err := fsx.Lstat(path)
		if below != nil {
			if err == nil && stat.Volume.Mount != below.stat.Volume.Mount {
				below.flags = mountTop
			}
			w.row, below = below.appendTo(w.row), nil
		}
		if done {
			return
		}
		if w.noted[path] = true; err == nil && path != "/" {
			below = &Op{kind: noteFolder, path: path, stat: stat}
		}
	}
}

// room returns the free bytes on the area's disk. It looks again now and then, and
// whenever there are few.
func (w *writer) room() int64 {
	if w.free < 2*plenty || time.Since(w.looked) > time.Second {
		space, err := fsx.SpaceAt(w.path)
		if w.free, w.looked = space.Free, time.Now(); err != nil || space.Size == 0 {
			w.free = 2 * plenty // it does not say
		}
	}
	return w.free
}

// unflushed returns what the tally does not know of yet.
func (w *writer) unflushed() load {
	return load{w.added.work - w.flushed.work, w.added.routine + w.added.git - w.flushed.routine}
}

// flush brings the tally up to date. The last one also lists what was added.
func (w *writer) flush(last bool) {
	c, err := lockCatalogue(w.area)
	if err != nil {
		return
	}
	defer c.close()
	if c.fresh {
		return // the next reader makes it again
	}
	more := w.unflushed()
	w.flushed = w.flushed.plus(more)
	c.work, c.routine = c.work+more.work, c.routine+more.routine
	c.expect(min(w.keep, RoutineSpan))
	w.held = c.work + c.routine
	if !last {
		_ = c.saveTally()
		return
	}
	w.raiseGauge(w.capped || w.added.copied > 0)
	added := w.added
	added.conclude()
	if _, err := c.add(&added.listing); err == nil && c.stat.Inode == w.openIn && c.isOpenAt(w.openAt, w.Key) {
		_, _ = unix.Pwrite(c.fd, []byte{listedCancelled}, w.openAt)
	}
}

// isOpenAt guards against a new catalogue that has the inode number of an old one.
func (c *catalogue) isOpenAt(at int64, key Key) bool {
	row := make(rawListing, fixedSize)
	n, _ := unix.Pread(c.fd, row, at)
	return n == fixedSize && row[0] == listedOpen && row.key() == key
}

func (w *writer) closeShelf() {
	if w.shelfName != "" {
		unix.Close(w.shelf)
	}
}

func (w *writer) closeFiles() {
	w.closeShelf()
	if w.record >= 0 {
		unlockAndClose(w.record)
	}
	if w.dir >= 0 {
		unix.Close(w.dir)
	}
}

func base36(n uint64) string { return strconv.FormatUint(n, 36) }
