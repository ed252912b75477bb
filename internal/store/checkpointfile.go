package store

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"maps"
	"os"
	"slices"
	"sort"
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
	file *os.File
	// index is in the order of the keys. Its offsets are from start.
	index []byte
	// start is the offset of the first folder, and end that of the first update.
	start, end int
	damaged    atomic.Bool
}

func (s *snapshot) close() {
	s.file.Close() // it may be nil
	s.file = nil
	s.index = nil
}

func folderKey(dir string) uint64 {
	sum := fnv.New64a()
	sum.Write([]byte(dir))
	return sum.Sum64()
}

func (s *snapshot) readIndex() (ok bool) {
	payload, ok := readFrame(readStart(s.file))
	d := decoderOf(payload)
	if !ok || d.number() != Format {
		return false
	}
	s.start = frameHeaderSize + len(payload)
	if s.end = s.start + int(d.number()); s.end < s.start {
		return false
	}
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
	offset, size := binary.LittleEndian.Uint32(row[8:]), binary.LittleEndian.Uint32(row[12:])
	payload, ok := readFrame(readAt(s.file, s.start+int(offset), int(size)))
	if !ok {
		s.damaged.Store(true)
		return "", "", false
	}
	d := decoderOf(payload)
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
	var err error
	c.snapshot.file, err = fsx.OpenFile(fsx.Cwd, path, unix.O_RDONLY)
	if err != nil || !c.snapshot.readIndex() || !c.readUpdates() {
		c.Reset()
	}
	c.saved = c.Totals
	return c
}

// readUpdates stops at a damaged frame: one after it would describe folders as they never were together.
func (c *Checkpoint) readUpdates() (ok bool) {
	data, _ := readFrom(c.snapshot.file, c.snapshot.end)
	c.size = c.snapshot.end + len(data)
	for len(data) > 0 {
		payload, isWhole := readFrame(data)
		if !isWhole {
			c.size = 0
			break
		}
		d := decoderOf(payload)
		c.Totals = decodeTotals(&d)
		for d.more() {
			dir := d.text()
			c.updated[dir] = folderUpdate{isListed: d.number() != 0, listing: Listing(d.text())}
		}
		if d.failed {
			return false
		}
		ok = true
		data = data[frameHeaderSize+len(payload):]
	}
	return ok
}

func decodeTotals(d *decoder) Totals {
	return Totals{
		Entries: d.number(), Copied: d.number(), Bytes: d.number(), Newest: d.text(), Rules: d.text(), Monitor: d.text(),
		Slow: d.number(), SlowFor: d.number(), SlowAt: d.number(), Locations: d.text(),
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
	e.text(c.Locations)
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
