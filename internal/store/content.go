package store

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/restic/chunker"
	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// A small file is one blob. A larger one is cut where its content says, so that an edit
// leaves most chunks as they were, and its Hash is that of a blob which lists theirs.
// These figures are part of the format: with others, the same file would have another Hash.
const (
	maxSingleBlob = 512 << 10
	minChunk      = 128 << 10
	maxChunk      = 512 << 10
	chunkBits     = 16
	// polynomial is irreducible and of degree 53, as the chunker needs.
	polynomial = chunker.Pol(0x29a47ca088de59)
)

// errUnsteady says that a file kept shrinking while it was read.
var errUnsteady = errors.New("it was changing while it was copied")

// A sink takes the blobs of a file. It must not keep data.
type sink func(hash Hash, data []byte) error

func discard(Hash, []byte) error { return nil }

// buffers spares a checkpoint the allocation of twice all that it copies.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// borrow returns one of the buffers, with a length.
func borrow(length int) *[]byte {
	buffer := buffers.Get().(*[]byte)
	*buffer = slices.Grow((*buffer)[:0], length)[:length]
	return buffer
}

// split gives size bytes to a sink, and returns their Hash.
func split(source io.Reader, size int64, put sink) (Hash, error) {
	if size <= maxSingleBlob {
		buffer := borrow(int(size))
		defer buffers.Put(buffer)
		data := *buffer
		if _, err := io.ReadFull(source, data); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return Hash{}, errUnsteady
		} else if err != nil {
			return Hash{}, err
		}
		hash := sha256.Sum256(data)
		return hash, put(hash, data)
	}
	chunks := chunker.NewWithBoundaries(io.LimitReader(source, size), polynomial, minChunk, maxChunk)
	chunks.SetAverageBits(chunkBits)
	var hashes []byte
	buffer := make([]byte, maxChunk)
	for size > 0 {
		chunk, err := chunks.Next(buffer)
		if errors.Is(err, io.EOF) {
			return Hash{}, errUnsteady
		} else if err != nil {
			return Hash{}, err
		}
		hash := sha256.Sum256(chunk.Data)
		if err := put(hash, chunk.Data); err != nil {
			return Hash{}, err
		}
		hashes = append(hashes, hash[:]...)
		size -= int64(len(chunk.Data))
	}
	hash := sha256.Sum256(hashes)
	return hash, put(hash, hashes)
}

// readVersion gives a regular file's content to a sink. It reads again a file that changes
// meanwhile, and settles for the last reading. The Stat is from before that reading.
func readVersion(e fsx.Entry, put sink) (v Version, stat fsx.Stat, err error) {
	const tries = 3
	file, err := fsx.OpenFile(e.Dir, e.Name, unix.O_RDONLY)
	if err != nil {
		return v, stat, err
	}
	defer file.Close()
	fd := int(file.Fd())
	for range tries {
		if e.Stat, err = fsx.StatAt(fd, ""); err != nil {
			break
		}
		v = VersionOf(e)
		v.Hash, err = split(io.NewSectionReader(file, 0, v.Size), v.Size, put)
		if err != nil && !errors.Is(err, errUnsteady) {
			break
		}
		if now, _ := fsx.StatAt(fd, ""); err == nil && now.Changed == e.Stat.Changed && now.Size == e.Stat.Size {
			break
		}
	}
	v.Attributes = fsx.Attributes(fd)
	return v, e.Stat, err
}

// pack keeps the content of a regular file in an area.
func (s *Store) pack(a area, e fsx.Entry) (Version, error) {
	p, err := s.packsOf(a)
	if err != nil {
		return Version{}, err
	}
	v, _, err := readVersion(e, p.put)
	v.Packed = true
	return v, cmp.Or(err, p.flush())
}

// PutBytes keeps content that is not in any file, and returns like with that content.
func (s *Store) PutBytes(path string, like Version, content []byte) (Version, error) {
	dir := fsx.Parent(path)
	a, err := s.contentArea(s.place(dir, volumeOf(dir), nil))
	if err != nil {
		return like, err
	}
	p, err := s.packsOf(a)
	if err != nil {
		return like, err
	}
	like.Item = ""
	like.Packed = true
	like.Size = int64(len(content))
	like.Disk = like.Size
	like.Hash, err = split(bytes.NewReader(content), like.Size, p.put)
	return like, cmp.Or(err, p.flush())
}

// Hashed is VersionOf, with the Hash of a regular file that can be read.
func Hashed(e fsx.Entry) Version {
	if e.Stat.Mode.IsFile() {
		if v, _, err := readVersion(e, discard); err == nil {
			return v
		}
	}
	return VersionOf(e)
}

// appendTo appends the bytes of a blob, from whichever area.
func (s *Store) appendTo(content []byte, hash Hash) (_ []byte, ok bool) {
	s.opening.Lock()
	all := s.allPacks()
	s.opening.Unlock()
	for _, p := range all {
		if content, ok = p.appendTo(content, hash); ok {
			break
		}
		p.refresh() // another process may just have put it
		if content, ok = p.appendTo(content, hash); ok {
			break
		}
	}
	return content, ok
}

// blobsOf lists the hashes of a packed file's blobs, in the order of its content.
func (s *Store) blobsOf(v Version) (hashes []Hash, ok bool) {
	if v.Size <= maxSingleBlob {
		return []Hash{v.Hash}, true
	}
	listing, ok := s.appendTo(nil, v.Hash)
	return hashesIn(listing), ok && len(listing)%len(Hash{}) == 0
}

func hashesIn(listing []byte) (hashes []Hash) {
	for ; len(listing) >= len(Hash{}); listing = listing[len(Hash{}):] {
		hashes = append(hashes, Hash(listing))
	}
	return hashes
}

// eachBlob visits a file's content, from the packs. visit must not keep data.
func (s *Store) eachBlob(v Version, visit func(data []byte) error) error {
	if v.Size == 0 {
		return nil
	}
	hashes, ok := s.blobsOf(v)
	if !ok {
		return ErrLost
	}
	left := v.Size
	buffer := borrow(0)
	defer buffers.Put(buffer)
	for _, hash := range hashes {
		data, ok := s.appendTo((*buffer)[:0], hash)
		*buffer = data
		left -= int64(len(data))
		if !ok || left < 0 {
			return ErrLost
		}
		if err := visit(data); err != nil {
			return err
		}
	}
	if left != 0 {
		return ErrLost
	}
	return nil
}

// HasContent reports whether the packs have all of a file's content. Before it says no
// for the first time, it looks through the packs themselves.
func (s *Store) HasContent(v Version) bool {
	if v.Size == 0 || s.hasBlobs(v, (*packs).has) {
		return true
	}
	return v.Packed && s.reindex() && s.hasBlobs(v, (*packs).has)
}

// reindex makes each index again from the packs, and reports whether this is the first time.
func (s *Store) reindex() bool {
	if s.reindexed {
		return false
	}
	s.reindexed = true
	for _, p := range s.allPacks() {
		_ = p.reindex() // the old index then stays
	}
	return true
}

// hasBlobs reports whether each of a file's blobs passes a test in the packs of some area.
func (s *Store) hasBlobs(v Version, has func(*packs, Hash) bool) bool {
	hashes, ok := s.blobsOf(v)
	for _, p := range s.allPacks() {
		isThere := func(hash Hash) bool { return has(p, hash) }
		if hashes = slices.DeleteFunc(hashes, isThere); len(hashes) > 0 {
			p.refresh() // another process may just have put them
			hashes = slices.DeleteFunc(hashes, isThere)
		}
	}
	return ok && v.IsHashed() && len(hashes) == 0
}

// WriteContent gives an empty file the content of a packed version. A version that took
// less room than its length gets holes again.
func (s *Store) WriteContent(file *os.File, v Version) error {
	var offset int64
	isHole := false
	err := s.eachBlob(v, func(data []byte) (err error) {
		isHole = v.Disk < v.Size && bytes.Count(data, []byte{0}) == len(data)
		if !isHole {
			_, err = file.WriteAt(data, offset)
		}
		offset += int64(len(data))
		return err
	})
	if err != nil || !isHole {
		return err
	}
	return file.Truncate(v.Size)
}

// ReadContent returns the content of a file, from an item or the packs. The caller bounds its size.
func (s *Store) ReadContent(v Version) ([]byte, error) {
	if e, err := s.Item(v); err == nil {
		return readFile(e.Path)
	}
	content := make([]byte, 0, v.Size)
	err := s.eachBlob(v, func(data []byte) error {
		content = append(content, data...)
		return nil
	})
	return content, err
}
