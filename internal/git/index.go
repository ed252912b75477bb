package git

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"os"
	"slices"
	"strings"
	"time"
	"unsafe"

	"safesh/internal/fsx"
)

// The format is that of gitformat-index(5), in versions 2 to 4.
const (
	indexSignature  = "DIRC"
	indexHeaderSize = 12
	// An entry begins with ten numbers from stat(2). These are the offsets of some.
	statSize, modifiedAt, modeAt, sizeAt = 40, 8, 24, 36

	nameLengthBits   = 0x0fff
	stageBits        = 0x3000
	extendedBit      = 0x4000
	skipWorktreeBit  = 0x4000
	submoduleMode    = 0o160000
	sparseExtension  = "sdir"
	extensionHeadLen = 8
)

// ErrIndexFormat is for an index that is damaged, or that has its entries in another file.
var ErrIndexFormat = errors.New("the index is in a form that only git can read")

// An Index is what is staged. The zero Index is an empty one.
type Index struct {
	// Entries are in the order of their paths. A path in conflict has several.
	Entries []IndexEntry
	sparse  bool
}

// An IndexEntry is one staged file.
type IndexEntry struct {
	Path string
	staged
	// stat is "" if git is to read the file again.
	stat string
}

// staged is what counts of an entry. The rest is a cache, which git status renews.
type staged struct {
	object          string
	mode            uint32
	flags, extended uint16
}

// Object returns the name of an entry's blob.
func (e IndexEntry) Object() string { return hex.EncodeToString([]byte(e.object)) }

// NeedsObject reports whether a sound repository has the entry's object.
func (e IndexEntry) NeedsObject() bool {
	return e.mode != submoduleMode && e.extended&skipWorktreeBit == 0
}

func (e IndexEntry) number(at int) uint32 {
	if e.stat == "" {
		return 0
	}
	return binary.BigEndian.Uint32([]byte(e.stat[at : at+4]))
}

// Seen returns the date of the file in which git last saw the entry's content.
func (e IndexEntry) Seen() time.Time {
	return time.Unix(int64(e.number(modifiedAt)), int64(e.number(modifiedAt+4)))
}

// Describes reports whether git last saw the entry's content in a file of this date and size.
func (e IndexEntry) Describes(modified time.Time, size int64) bool {
	return e.Seen().Equal(modified) && e.number(sizeAt) == uint32(size)
}

// ReadIndex returns the index in a git folder, and its date. One that cannot be read here counts as empty.
func ReadIndex(folder string, format ObjectFormat) (index Index, modified int64) {
	stat, _ := fsx.Lstat(folder + "/index")
	if stat.Mode.IsFile() {
		data, _ := os.ReadFile(folder + "/index")
		index, _ = ParseIndex(data, format)
	}
	return index, stat.Modified
}

// ParseIndex reads an index file. No data is an empty index. The index takes data over, as a large
// project's has megabytes: the caller must not change it.
func ParseIndex(data []byte, format ObjectFormat) (index Index, err error) {
	if len(data) == 0 {
		return index, nil
	}
	hashSize := format.newHash().Size()
	if len(data) < indexHeaderSize+hashSize || string(data[:4]) != indexSignature {
		return index, ErrIndexFormat
	}
	body := unsafe.String(&data[0], len(data)-hashSize)[indexHeaderSize:]
	r := indexReader{version: binary.BigEndian.Uint32(data[4:]), hashSize: hashSize, decoder: decoder{rest: body}}
	count := int(binary.BigEndian.Uint32(data[8:]))
	r.failed = r.version < 2 || r.version > 4
	index.Entries = make([]IndexEntry, 0, min(count, len(data)/statSize))
	for len(index.Entries) < count && !r.failed {
		index.Entries = append(index.Entries, r.entry())
	}
	for r.rest != "" && !r.failed {
		head := r.take(extensionHeadLen)
		r.take(int(binary.BigEndian.Uint32([]byte(head[4:]))))
		if head[:4] == sparseExtension {
			index.sparse = true
		} else if isOptional := head[0] >= 'A' && head[0] <= 'Z'; !isOptional {
			r.failed = true
		}
	}
	if r.failed {
		return Index{}, ErrIndexFormat
	}
	return index, nil
}

type indexReader struct {
	decoder
	version  uint32
	hashSize int
	lastPath string
}

func (r *indexReader) entry() (e IndexEntry) {
	left := len(r.rest)
	e.stat = r.take(statSize)
	e.mode = e.number(modeAt)
	e.object = r.take(r.hashSize)
	flags := r.uint16()
	e.flags = flags &^ (nameLengthBits | extendedBit)
	if flags&extendedBit != 0 {
		e.extended = r.uint16()
	}
	if r.version == 4 {
		e.Path = r.sharedPrefix()
	}
	e.Path += r.take(strings.IndexByte(r.rest, 0))
	r.lastPath = e.Path
	if r.version == 4 {
		r.take(1)
	} else {
		r.take(paddingAfter(left - len(r.rest)))
	}
	return e
}

func paddingAfter(size int) int { return 8 - size%8 }

// sharedPrefix reads how much of the last path is dropped, and returns the rest of it.
func (r *indexReader) sharedPrefix() string {
	dropped := r.varint()
	if dropped > len(r.lastPath) {
		r.failed = true
		return ""
	}
	return r.lastPath[:len(r.lastPath)-dropped]
}

// Encode returns an index file, with none of the caches that git makes again.
func (x Index) Encode(format ObjectFormat) []byte {
	const version = 3
	data := binary.BigEndian.AppendUint32([]byte(indexSignature), version)
	data = binary.BigEndian.AppendUint32(data, uint32(len(x.Entries)))
	for _, e := range x.Entries {
		start := len(data)
		var stat [statSize]byte
		copy(stat[:], e.stat)
		binary.BigEndian.PutUint32(stat[modeAt:], e.mode)
		data = append(append(data, stat[:]...), e.object...)
		flags := e.flags | uint16(min(len(e.Path), nameLengthBits))
		if e.extended == 0 {
			data = binary.BigEndian.AppendUint16(data, flags)
		} else {
			data = binary.BigEndian.AppendUint16(data, flags|extendedBit)
			data = binary.BigEndian.AppendUint16(data, e.extended)
		}
		data = append(data, e.Path...)
		data = append(data, bytes.Repeat([]byte{0}, paddingAfter(len(data)-start))...)
	}
	if x.sparse {
		data = binary.BigEndian.AppendUint32(append(data, sparseExtension...), 0)
	}
	hash := format.newHash()
	hash.Write(data)
	return hash.Sum(data)
}

// from returns the entries from the place of a path on.
func (x Index) from(path string) []IndexEntry {
	i, _ := slices.BinarySearchFunc(x.Entries, path, func(e IndexEntry, path string) int { return cmp.Compare(e.Path, path) })
	return x.Entries[i:]
}

// leading splits off the first entries, as far as they are at a path.
func leading(entries []IndexEntry, path string) (at, rest []IndexEntry) {
	n := 0
	for n < len(entries) && entries[n].Path == path {
		n++
	}
	return entries[:n], entries[n:]
}

// At returns the entries at a path.
func (x Index) At(path string) []IndexEntry {
	at, _ := leading(x.from(path), path)
	return at
}

// IsInConflict reports whether a path has the entries of an unfinished merge.
func (x Index) IsInConflict(path string) bool {
	return slices.ContainsFunc(x.At(path), func(e IndexEntry) bool { return e.flags&stageBits != 0 })
}

// Among returns those of some objects that are staged at any path.
func (x Index) Among(objects []string) (found []string) {
	wanted := map[string]bool{}
	for _, object := range objects {
		raw, _ := hex.DecodeString(object) // or it is the name of none
		wanted[string(raw)] = true
	}
	for i := range x.Entries {
		if wanted[x.Entries[i].object] {
			found = append(found, x.Entries[i].Object())
		}
	}
	return found
}

// SameStaged reports whether the entries at a path mean the same in two indexes.
func SameStaged(a, b []IndexEntry) bool {
	return slices.EqualFunc(a, b, func(a, b IndexEntry) bool { return a.staged == b.staged })
}

// Diff lists the paths at which another index has something else staged.
func (x Index) Diff(other Index) (paths []string) {
	ours, theirs := x.Entries, other.Entries
	for len(ours)+len(theirs) > 0 {
		var path string
		if len(theirs) == 0 || (len(ours) > 0 && ours[0].Path < theirs[0].Path) {
			path = ours[0].Path
		} else {
			path = theirs[0].Path
		}
		var a, b []IndexEntry
		a, ours = leading(ours, path)
		b, theirs = leading(theirs, path)
		if !SameStaged(a, b) {
			paths = append(paths, path)
		}
	}
	return paths
}

// With returns the index with another's entries at some paths. Git will read those files again.
func (x Index) With(other Index, paths []string) Index {
	chosen := map[string]bool{}
	for _, path := range paths {
		chosen[path] = true
	}
	entries := slices.DeleteFunc(slices.Clone(x.Entries), func(e IndexEntry) bool { return chosen[e.Path] })
	for path := range chosen {
		for _, e := range other.At(path) {
			entries = append(entries, IndexEntry{Path: path, staged: e.staged})
		}
	}
	slices.SortFunc(entries, func(a, b IndexEntry) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.flags&stageBits, b.flags&stageBits))
	})
	return Index{Entries: entries, sparse: x.sparse || other.sparse}
}

// Clashes reports whether a path is staged, though a file above it or one below it is too.
func (x Index) Clashes(path string) bool {
	if len(x.At(path)) == 0 {
		return false
	}
	for i := range len(path) - 1 {
		if path[i] == '/' && len(x.At(path[:i]))+len(x.At(path[:i+1])) > 0 { // a sparse index has whole folders
			return true
		}
	}
	below := x.from(path + "/")
	return len(below) > 0 && strings.HasPrefix(below[0].Path, path+"/")
}
