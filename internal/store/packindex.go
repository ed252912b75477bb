package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"sort"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// The index of an area's packs is a file of entries of one size. The first says how many
// of the others are sorted. Those after them were appended, and the last for a hash
// counts. It has no checksums: each blob has, and the index can be made again from the packs.
const (
	indexFileName = "index"
	indexMark     = "safesh pack index 3\n"
	entrySize     = len(Hash{}) + 3*4
	// maxUnsorted bounds what each process has to read.
	maxUnsorted = 1024
)

// A location is where a blob's frame lies.
type location struct{ pack, offset, size uint32 }

func appendEntry(buffer []byte, hash Hash, at location) []byte {
	buffer = append(buffer, hash[:]...)
	for _, n := range [...]uint32{at.pack, at.offset, at.size} {
		buffer = binary.LittleEndian.AppendUint32(buffer, n)
	}
	return buffer
}

func readEntry(entry []byte) (Hash, location) {
	numbers, order := entry[len(Hash{}):], binary.LittleEndian
	return Hash(entry), location{order.Uint32(numbers), order.Uint32(numbers[4:]), order.Uint32(numbers[8:])}
}

// A packIndex is that file, as far as it has been read.
type packIndex struct {
	path string
	file *os.File
	// mapped has the first entry and the sorted ones.
	mapped   []byte
	unsorted map[Hash]location
	// end is where the last whole entry ended.
	end int64
}

// refresh reads what other processes have added.
func (x *packIndex) refresh() error {
	if x.file == nil || !hasName(x.file) {
		x.close()
		if err := x.open(); err != nil {
			return err
		}
	}
	added, err := readFrom(x.file, int(x.end))
	if err != nil {
		return err
	}
	x.note(added[:len(added)/entrySize*entrySize])
	return nil
}

func (x *packIndex) open() (err error) {
	if x.file, err = fsx.OpenFile(fsx.Cwd, x.path, unix.O_RDWR|unix.O_CREAT); err != nil {
		if x.file, err = fsx.OpenFile(fsx.Cwd, x.path, unix.O_RDONLY); err != nil {
			return fmt.Errorf("open %s: %w", x.path, err)
		}
	}
	var first [entrySize]byte
	if _, err := x.file.ReadAt(first[:], 0); err != nil || !bytes.HasPrefix(first[:], []byte(indexMark)) {
		return nil // nothing in it is sorted
	}
	_, counts := readEntry(first[:])
	size := (int64(counts.size) + 1) * int64(entrySize)
	if stat, _ := fsx.StatAt(int(x.file.Fd()), ""); size > stat.Size {
		return nil
	}
	if mapped, err := unix.Mmap(int(x.file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_PRIVATE); err == nil {
		x.mapped = mapped
		x.end = size
	}
	return nil
}

func (x *packIndex) note(entries []byte) {
	if x.unsorted == nil {
		x.unsorted = make(map[Hash]location, len(entries)/entrySize)
	}
	for entry := range slices.Chunk(entries, entrySize) {
		hash, at := readEntry(entry)
		x.unsorted[hash] = at
	}
	x.end += int64(len(entries))
}

func (x *packIndex) sorted() []byte { return x.mapped[min(entrySize, len(x.mapped)):] }

func (x *packIndex) find(hash Hash) (at location, found bool) {
	if at, found := x.unsorted[hash]; found {
		return at, true
	}
	// The mapping faults if someone cuts the file short, or its disk goes. The hash is then not found.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { found = recover() == nil && found }()
	sorted := x.sorted()
	i, found := sort.Find(len(sorted)/entrySize, func(i int) int {
		return bytes.Compare(hash[:], sorted[i*entrySize:][:len(hash)])
	})
	if found {
		_, at = readEntry(sorted[i*entrySize:])
	}
	return at, found
}

// all returns every entry.
func (x *packIndex) all() map[Hash]location {
	all := make(map[Hash]location, len(x.sorted())/entrySize+len(x.unsorted))
	for entry := range slices.Chunk(x.sorted(), entrySize) {
		hash, at := readEntry(entry)
		all[hash] = at
	}
	maps.Copy(all, x.unsorted)
	return all
}

// add appends entries, over any that a full disk has torn. The caller holds the lock
// of the packs, and has refreshed.
func (x *packIndex) add(entries []byte) error {
	if _, err := x.file.WriteAt(entries, x.end); err != nil {
		return err
	}
	x.note(entries)
	return nil
}

// isUntidy reports whether it is worth sorting.
func (x *packIndex) isUntidy() bool {
	return len(x.unsorted) > max(maxUnsorted, len(x.sorted())/entrySize/32)
}

// replace makes the index hold just some entries. The caller holds the lock of the packs.
func (x *packIndex) replace(all map[Hash]location) error {
	var mark Hash
	copy(mark[:], indexMark)
	data := appendEntry(make([]byte, 0, (len(all)+1)*entrySize), mark, location{size: uint32(len(all))})
	for _, hash := range slices.SortedFunc(maps.Keys(all), func(a, b Hash) int { return bytes.Compare(a[:], b[:]) }) {
		data = appendEntry(data, hash, all[hash])
	}
	if err := replaceFile(x.path, data, false); err != nil {
		return err
	}
	return x.refresh()
}

func (x *packIndex) close() {
	_ = unix.Munmap(x.mapped) // either may be nil
	x.file.Close()
	*x = packIndex{path: x.path}
}
