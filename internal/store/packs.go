package store

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

const (
	packSuffix = ".pack"
	// These bound the size from which a pack takes no more.
	minPackSize, maxPackSize = 64 << 10, 8 << 20
	// bufferSize is how much waits in memory to be written.
	bufferSize = 1 << 20
	// maxOpenPacks bounds the descriptors that are held for reading.
	maxOpenPacks = 32
)

// ErrLost says that content is not in the store, or is damaged there.
var ErrLost = errors.New("its copy in the store is missing or damaged")

// packs is a folder of numbered packs, and their index. A pack is a series of frames,
// each with one blob. Its methods may be called at once.
type packs struct {
	dir string
	// size is that from which a pack takes no more. Compaction has the live part of one twice.
	size int64

	mu    sync.Mutex
	lock  int // the folder, open
	index packIndex
	// buffer has the frames that are not written yet, and buffered their places in it.
	buffer   []byte
	buffered map[Hash]location
	readers  map[uint32]*os.File
	// current is the pack that was last written to, and unsynced are all that were.
	current  uint32
	unsynced map[uint32]bool
	// added is how many bytes this process has put. count is told of each write, and may be nil.
	added atomic.Int64
	count func(bytes int64)
}

func openPacks(dir string) (*packs, error) {
	lock, err := fsx.OpenDir(fsx.Cwd, dir)
	if err != nil {
		return nil, fsx.PathError("open", dir, err)
	}
	p := &packs{
		dir: dir, size: maxPackSize, lock: lock, index: packIndex{path: dir + "/" + indexFileName},
		buffered: map[Hash]location{}, readers: map[uint32]*os.File{}, unsynced: map[uint32]bool{},
	}
	if err := p.index.refresh(); err != nil {
		unix.Close(lock)
		return nil, err
	}
	return p, nil
}

func (p *packs) path(number uint32) string {
	return fmt.Sprintf("%s/%06d%s", p.dir, number, packSuffix)
}

// numbers lists the packs in order.
func (p *packs) numbers() (numbers []uint32) {
	for _, name := range list(p.dir) {
		digits, isPack := strings.CutSuffix(name, packSuffix)
		if n, err := strconv.ParseUint(digits, 10, 32); isPack && err == nil {
			numbers = append(numbers, uint32(n))
		}
	}
	slices.Sort(numbers)
	return numbers
}

// put adds a blob, unless a sound copy of it is there. It is not safe until flush has returned.
func (p *packs) put(hash Hash, data []byte) error {
	if p.has(hash) {
		return nil
	}
	buffer := borrow(0)
	defer buffers.Put(buffer)
	var err error
	if *buffer, err = appendBlob(*buffer, hash, data); err != nil {
		return err
	}
	return p.putPayload(*buffer)
}

func (p *packs) putPayload(payload []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	hash := Hash(payload)
	if _, again := p.buffered[hash]; again {
		return nil
	}
	// What cannot be written stays in the buffer, so that flush fails too.
	if int64(len(p.buffer)) >= min(bufferSize, p.size) {
		if err := p.write(); err != nil {
			return err
		}
	}
	start := len(p.buffer)
	p.buffer = appendFrame(p.buffer, payload)
	p.buffered[hash] = location{offset: uint32(start), size: uint32(len(p.buffer) - start)}
	p.added.Add(int64(len(p.buffer) - start))
	return nil
}

// flush writes what has been put. If that fails, the blobs that were waiting are dropped,
// and nothing that was put since the last flush may be counted on.
func (p *packs) flush() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	err := p.write()
	p.buffer = p.buffer[:0]
	clear(p.buffered)
	if err == nil && p.index.isUntidy() {
		_ = p.locked(func() error { return p.index.replace(p.index.all()) }) // or it only gets slower
	}
	return err
}

func (p *packs) write() error {
	if len(p.buffer) == 0 {
		return nil
	}
	return p.locked(func() error {
		file, start, err := p.openLast()
		if err != nil {
			return err
		}
		defer file.Close()
		var entries []byte
		for hash, at := range p.buffered {
			entries = appendEntry(entries, hash, location{p.current, uint32(start) + at.offset, at.size})
		}
		if _, err = file.WriteAt(p.buffer, start); err == nil {
			err = p.index.add(entries)
		}
		if err != nil {
			_ = file.Truncate(start) // to give the room back
			return err
		}
		if p.count != nil {
			p.count(int64(len(p.buffer) + len(entries)))
		}
		p.unsynced[p.current] = true
		p.buffer = p.buffer[:0]
		clear(p.buffered)
		return nil
	})
}

// locked runs work while no other process appends, with the index up to date.
func (p *packs) locked(work func() error) error {
	if err := fsx.LockWithin(p.lock, unix.LOCK_EX, lockLimit); err != nil {
		return fsx.PathError("lock", p.dir, err)
	}
	defer func() { _ = fsx.Flock(p.lock, unix.LOCK_UN) }()
	if err := p.index.refresh(); err != nil {
		return err
	}
	return work()
}

// openLast opens the pack to append to, and returns its size. Only the last one grows.
func (p *packs) openLast() (*os.File, int64, error) {
	if p.current == 0 || !fsx.Exists(p.path(p.current)) || fsx.Exists(p.path(p.current+1)) {
		p.current = slices.Max(append(p.numbers(), 1))
	}
	for ; ; p.current++ {
		file, err := createFile(p.path(p.current), unix.O_WRONLY)
		if err != nil {
			return nil, 0, err
		}
		stat, err := fsx.StatAt(int(file.Fd()), "")
		if err == nil && stat.Size < p.size {
			return file, stat.Size, nil
		}
		file.Close()
		if err != nil {
			return nil, 0, err
		}
	}
}

// sync puts on the disk all that this process has written.
func (p *packs) sync() error {
	if err := p.flush(); err != nil || len(p.unsynced) == 0 {
		return err
	}
	for number := range p.unsynced {
		file, err := fsx.OpenFile(fsx.Cwd, p.path(number), unix.O_RDONLY)
		if err == nil {
			err = errors.Join(file.Sync(), file.Close())
		}
		if err != nil {
			return fsx.PathError("sync", p.path(number), err)
		}
	}
	clear(p.unsynced)
	return syncFolder(p.dir)
}

func (p *packs) has(hash Hash) bool {
	buffer := borrow(0)
	defer buffers.Put(buffer)
	_, ok := p.payload(hash, buffer)
	return ok
}

func (p *packs) isIndexed(hash Hash) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, ok := p.index.find(hash)
	return ok
}

// payload returns a blob as it is stored, if its checksum holds. It is read into a buffer.
func (p *packs) payload(hash Hash, buffer *[]byte) ([]byte, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at, ok := p.buffered[hash]; ok {
		return slices.Clone(p.buffer[at.offset:][frameHeaderSize:at.size]), true
	}
	at, ok := p.index.find(hash)
	if !ok || at.size > maxBlobSize {
		return nil, false
	}
	file := p.reader(at.pack)
	if file == nil {
		return nil, false
	}
	*buffer = slices.Grow((*buffer)[:0], int(at.size))[:at.size]
	n, _ := file.ReadAt(*buffer, int64(at.offset))
	payload, ok := readFrame((*buffer)[:n])
	return payload, ok && len(payload) > len(hash) && Hash(payload) == hash
}

func (p *packs) reader(number uint32) *os.File {
	if p.readers[number] == nil {
		if len(p.readers) >= maxOpenPacks {
			p.closeReaders()
		}
		if file, err := fsx.OpenFile(fsx.Cwd, p.path(number), unix.O_RDONLY); err == nil {
			p.readers[number] = file
		}
	}
	return p.readers[number]
}

// appendTo appends a blob's bytes, which are sure to have that hash.
func (p *packs) appendTo(content []byte, hash Hash) ([]byte, bool) {
	buffer := borrow(0)
	defer buffers.Put(buffer)
	payload, ok := p.payload(hash, buffer)
	if !ok {
		return content, false
	}
	return appendDecoded(content, payload)
}

// refresh learns of what other processes have put.
func (p *packs) refresh() {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.index.refresh() // what it knew still holds
}

// reindex makes the index again from the packs.
func (p *packs) reindex() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.locked(func() error {
		all := map[Hash]location{}
		for _, number := range p.numbers() {
			data, err := readFile(p.path(number))
			if err != nil {
				return err
			}
			for offset, payload := range frames(data) {
				if len(payload) > len(Hash{}) {
					all[Hash(payload)] = location{number, uint32(offset), uint32(frameHeaderSize + len(payload))}
				}
			}
		}
		return p.index.replace(all)
	})
}

func (p *packs) closeReaders() {
	for _, file := range p.readers {
		file.Close()
	}
	clear(p.readers)
}

func (p *packs) close() {
	p.closeReaders()
	p.index.close()
	unix.Close(p.lock)
}
