package store

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// A checkpoint's file begins with a snapshot: a frame with an index, and a frame for each folder,
// which is read only when it is asked for. Each later frame has the totals, and the folders that
// one scan found changed. The file is only a shortcut to the next scan: once it is found
// damaged, the checkpoint starts again empty.

// indexRowSize is that of a row of the index: a folder's key, and the offset and size of its frame.
const indexRowSize = 8 + 4 + 4

// A snapshot is the first part of a checkpoint's file. The zero snapshot has no folders.
type snapshot struct {
	// mapped is the whole file. Whatever is to outlast the snapshot has to be copied out of it.
	mapped []byte
	// index is in the order of the keys. Its offsets are into folders.
	index, folders []byte
	// end is the offset of the first update.
	end     int
	damaged atomic.Bool
}

func (s *snapshot) close() {
	_ = unix.Munmap(s.mapped)
	s.mapped = nil
	s.folders = nil
	s.index = nil
}

func folderKey(dir string) uint64 {
	sum := fnv.New64a()
	sum.Write([]byte(dir))
	return sum.Sum64()
}

func (s *snapshot) readIndex() (ok bool) {
	payload, ok := readFrame(s.mapped)
	start := frameHeaderSize + len(payload)
	d := decoderOf(payload)
	if !ok || d.number() != Format {
		return false
	}
	if s.end = start + int(d.number()); s.end < start || s.end > len(s.mapped) {
		return false
	}
	s.folders = s.mapped[start:s.end]
	s.index = payload[len(payload)-len(d.data):]
	return len(s.index)%indexRowSize == 0
}

// rowsFrom returns the index from the first row with a key, if there is one.
func (s *snapshot) rowsFrom(key uint64) (rows []byte, found bool) {
	i, found := sort.Find(len(s.index)/indexRowSize, func(i int) int {
		return cmp.Compare(key, binary.LittleEndian.Uint64(s.index[i*indexRowSize:]))
	})
	return s.index[i*indexRowSize:], found
}

func (s *snapshot) folderAt(row []byte) (dir string, listing Listing, ok bool) {
	offset := int(binary.LittleEndian.Uint32(row[8:]))
	end := min(offset+int(binary.LittleEndian.Uint32(row[12:])), len(s.folders))
	payload, ok := readFrame(s.folders[min(offset, end):end])
	if !ok {
		s.damaged.Store(true)
		return "", "", false
	}
	d := decoder{data: string(payload)}
	dir = d.text()
	return dir, Listing(d.data), true
}

func (s *snapshot) listing(dir string) (Listing, bool) {
	key := folderKey(dir)
	rows, _ := s.rowsFrom(key)
	for row := range slices.Chunk(rows, indexRowSize) {
		if binary.LittleEndian.Uint64(row) != key {
			break
		}
		if other, listing, ok := s.folderAt(row); ok && other == dir {
			return listing, true
		}
	}
	return "", false
}

// readCheckpoint returns one that has to be closed. It is empty if there is no sound file.
func readCheckpoint(path string) *Checkpoint {
	c := NewCheckpoint()
	c.path = path
	if file, err := fsx.OpenFile(fsx.Cwd, path, unix.O_RDONLY); err == nil {
		c.snapshot.mapped = mapFile(file)
		file.Close()
	}
	if !c.snapshot.readIndex() || !c.readUpdates() {
		c.Reset()
	}
	c.saved = c.Totals
	return c
}

// readUpdates stops at a damaged frame: one after it would describe folders as they never were together.
func (c *Checkpoint) readUpdates() (ok bool) {
	c.size = len(c.snapshot.mapped)
	// Most updates are of the same few folders, so only the last of each is copied.
	latest := map[string]folderUpdate{}
	for data := c.snapshot.mapped[c.snapshot.end:]; len(data) > 0; {
		payload, isWhole := readFrame(data)
		if !isWhole {
			c.size = 0
			break
		}
		d := decoderOf(payload)
		c.Totals = decodeTotals(&d)
		for d.more() {
			dir := d.text()
			latest[dir] = folderUpdate{isListed: d.number() != 0, listing: Listing(d.text())}
		}
		ok = !d.failed
		data = data[frameHeaderSize+len(payload):]
	}
	for dir, u := range latest {
		c.updated[strings.Clone(dir)] = folderUpdate{Listing(strings.Clone(string(u.listing))), u.isListed}
	}
	return ok
}

func decodeTotals(d *decoder) Totals {
	text := func() string { return strings.Clone(d.text()) }
	return Totals{
		Entries: d.number(), Copied: d.number(), Bytes: d.number(), Newest: text(), Rules: text(), Monitor: text(),
		Slow: d.number(), SlowFor: d.number(), SlowAt: d.number(),
	}
}

func (c *Checkpoint) appendUpdate(data []byte, dirs []string) []byte {
	var e encoder
	e.number(c.Totals.Entries)
	e.number(c.Copied)
	e.number(c.Bytes)
	e.text(c.Newest)
	e.text(c.Rules)
	e.text(c.Monitor)
	e.number(c.Slow)
	e.number(c.SlowFor)
	e.number(c.SlowAt)
	for _, dir := range dirs {
		e.text(dir)
		e.number(bitIf(c.updated[dir].isListed, 1))
		e.text(string(c.updated[dir].listing))
	}
	return appendFrame(data, e.data)
}

// Save writes what has changed, all of it or none.
func (c *Checkpoint) Save() error {
	if len(c.unsaved) == 0 && c.Totals == c.saved && !c.IsDamaged() {
		return nil
	}
	if err := c.write(); err != nil {
		c.size = 0
		return fmt.Errorf("save the checkpoint: %w", err)
	}
	c.unsaved = nil
	c.saved = c.Totals
	return nil
}

func (c *Checkpoint) write() error {
	if c.path == "" {
		return errNoArea
	}
	// Each line reads all the updates, so they stay a small part of the file.
	room := c.snapshot.end + c.snapshot.end/64 + 32<<10 - c.size
	if c.size > 0 && !c.IsDamaged() {
		if update := c.appendUpdate(nil, c.unsaved); len(update) <= room {
			offset := c.size
			c.size += len(update)
			return writeAt(c.path, update, offset)
		}
	}
	c.Load()
	data := c.appendUpdate(c.encodeSnapshot(), nil)
	if err := replaceFile(c.path, data, false); err != nil {
		return err
	}
	c.snapshot.end = len(data)
	c.size = len(data)
	return nil
}

// Load takes all folders into memory, where they can be read even after Close. The next Save
// writes the file anew.
func (c *Checkpoint) Load() {
	for dir, listing := range c.listings() {
		c.updated[dir] = folderUpdate{listing, true}
	}
	if c.IsDamaged() {
		c.Reset()
	}
	maps.DeleteFunc(c.updated, func(_ string, u folderUpdate) bool { return !u.isListed })
	c.snapshot.close()
	c.snapshot = &snapshot{}
	c.size = 0
}

// encodeSnapshot follows Load.
func (c *Checkpoint) encodeSnapshot() []byte {
	dirs := slices.SortedFunc(maps.Keys(c.updated), func(a, b string) int { return cmp.Compare(folderKey(a), folderKey(b)) })
	var index []byte
	var name encoder
	size := 0
	for _, dir := range dirs {
		name.data = name.data[:0]
		name.text(dir)
		frame := frameHeaderSize + len(name.data) + len(c.updated[dir].listing)
		index = binary.LittleEndian.AppendUint64(index, folderKey(dir))
		index = binary.LittleEndian.AppendUint32(index, uint32(size))
		index = binary.LittleEndian.AppendUint32(index, uint32(frame))
		size += frame
	}
	var e encoder
	e.number(Format)
	e.number(int64(size))
	const roomForTotals = 4 << 10
	data := appendFrame(make([]byte, 0, len(index)+size+roomForTotals), append(e.data, index...))
	for _, dir := range dirs {
		e.data = e.data[:0]
		e.text(dir)
		e.data = append(e.data, c.updated[dir].listing...)
		data = appendFrame(data, e.data)
	}
	return data
}
