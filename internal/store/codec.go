package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"
	"unsafe"

	"github.com/pierrec/lz4/v4"

	"safesh/internal/fsx"
)

// Every file of an area is a series of frames: a mark, the payload's length and its
// checksum, and the payload. A reader finds its way past a damaged frame by the next mark.
const (
	frameMark       = "\xf3\x5a"
	frameHeaderSize = len(frameMark) + 4 + 4
)

func appendFrame(buffer, payload []byte) []byte {
	buffer = append(buffer, frameMark...)
	buffer = binary.LittleEndian.AppendUint32(buffer, uint32(len(payload)))
	buffer = binary.LittleEndian.AppendUint32(buffer, crc32.ChecksumIEEE(payload))
	return append(buffer, payload...)
}

// jsonFrame is for a value that has only strings, numbers and times, and so cannot fail to encode.
func jsonFrame[T Start | Header | Expired | usage](value T) []byte {
	payload, _ := json.Marshal(value)
	return appendFrame(nil, payload)
}

// frameSize returns the size that the frame at the start of data claims to have, or 0.
func frameSize(data []byte) int {
	if len(data) < frameHeaderSize || string(data[:len(frameMark)]) != frameMark {
		return 0
	}
	return frameHeaderSize + int(binary.LittleEndian.Uint32(data[len(frameMark):]))
}

// readFrame returns the payload of the frame at the start of data, if that is whole.
func readFrame(data []byte) (payload []byte, ok bool) {
	size := frameSize(data)
	if size <= frameHeaderSize || size > len(data) {
		return nil, false
	}
	payload = data[frameHeaderSize:size]
	return payload, crc32.ChecksumIEEE(payload) == binary.LittleEndian.Uint32(data[frameHeaderSize-4:])
}

// frames yields the offset and the payload of each whole frame of data.
func frames(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for offset := 0; offset < len(data); {
			if payload, ok := readFrame(data[offset:]); ok {
				if !yield(offset, payload) {
					return
				}
				offset += frameHeaderSize + len(payload)
			} else if next := bytes.Index(data[offset+1:], []byte(frameMark)); next >= 0 {
				offset += 1 + next
			} else {
				return
			}
		}
	}
}

// An encoder builds a payload of numbers and texts.
type encoder struct{ data []byte }

func (e *encoder) number(n int64) { e.data = binary.AppendVarint(e.data, n) }

func (e *encoder) text(text string) {
	e.number(int64(len(text)))
	e.data = append(e.data, text...)
}

// The bits that say which parts a version has.
const (
	hasWhole = 1 << iota
	hasLinked
	hasPacked
	hasHash
	hasTexts
	hasKeptBirth
)

func bitIf(set bool, bit int64) int64 {
	if set {
		return bit
	}
	return 0
}

func (e *encoder) version(v Version) {
	e.number(int64(v.Mode))
	if !v.Exists() {
		return
	}
	hasAnyText := v.Item != "" || v.Target != "" || v.Attributes != ""
	e.number(bitIf(v.Whole, hasWhole) | bitIf(v.Linked, hasLinked) | bitIf(v.Packed, hasPacked) |
		bitIf(v.IsHashed(), hasHash) | bitIf(hasAnyText, hasTexts) | bitIf(v.KeepsBirth, hasKeptBirth))
	for _, n := range [...]int64{
		int64(v.Owner), int64(v.Group), v.Modified, v.Born - v.Modified, int64(v.Inode), v.Size, v.Disk, v.Files,
	} {
		e.number(n)
	}
	if v.IsHashed() {
		e.data = append(e.data, v.Hash[:]...)
	}
	if hasAnyText {
		e.text(v.Item)
		e.text(v.Target)
		e.text(v.Attributes)
	}
}

func (e *encoder) change(c Change) {
	e.text(c.Path)
	e.version(c.Before)
	e.version(c.After)
	e.number(int64(c.Flags))
	e.text(c.Missed)
}

// A decoder reads what an encoder wrote. Its texts share the memory of its data.
type decoder struct {
	data string
	// failed is set once the data has ended too soon. Every later value is zero.
	failed bool
}

// decoderOf takes over a payload, which nothing may write to again.
func decoderOf(payload []byte) decoder {
	return decoder{data: unsafe.String(unsafe.SliceData(payload), len(payload))}
}

func (d *decoder) more() bool { return len(d.data) > 0 }

func (d *decoder) take(n int64) string {
	if n < 0 || n > int64(len(d.data)) {
		d.data = ""
		d.failed = true
		return ""
	}
	taken := d.data[:n]
	d.data = d.data[n:]
	return taken
}

func (d *decoder) number() int64 {
	n, size := binary.Varint([]byte(d.data[:min(len(d.data), binary.MaxVarintLen64)]))
	if size <= 0 {
		size = -1
	}
	d.take(int64(size))
	return n
}

func (d *decoder) text() string { return d.take(d.number()) }

func (d *decoder) version() (v Version) {
	v.Mode = fsx.Mode(d.number())
	if !v.Exists() {
		return v
	}
	has := d.number()
	v.Whole = has&hasWhole != 0
	v.Linked = has&hasLinked != 0
	v.KeepsBirth = has&hasKeptBirth != 0
	v.Packed = has&hasPacked != 0
	v.Owner = int(d.number())
	v.Group = int(d.number())
	v.Modified = d.number()
	v.Born = v.Modified + d.number()
	v.Inode = uint64(d.number())
	v.Size = d.number()
	v.Disk = d.number()
	v.Files = d.number()
	if has&hasHash != 0 {
		copy(v.Hash[:], d.take(int64(len(v.Hash))))
	}
	if has&hasTexts != 0 {
		v.Item = d.text()
		v.Target = d.text()
		v.Attributes = d.text()
	}
	return v
}

func (d *decoder) change() Change {
	return Change{Path: d.text(), Before: d.version(), After: d.version(), Flags: Flags(d.number()), Missed: d.text()}
}

// A blob is stored as its hash, its length in four bytes, and one block of LZ4. Other compressors
// build tables when the program starts, which every line would wait for.
const (
	blobHeaderSize = len(Hash{}) + 4
	// maxBlobSize bounds what a damaged or forged frame can make a reader allocate.
	maxBlobSize = 64 << 20
)

func appendBlob(payload []byte, hash Hash, data []byte) ([]byte, error) {
	payload = binary.LittleEndian.AppendUint32(append(payload, hash[:]...), uint32(len(data)))
	payload = slices.Grow(payload, lz4.CompressBlockBound(len(data)))
	size, err := lz4.CompressBlock(data, payload[len(payload):cap(payload)], nil)
	if err != nil {
		return nil, fmt.Errorf("compress: %w", err)
	}
	return payload[:len(payload)+size], nil
}

// appendDecoded appends a blob's bytes, if they have its hash.
func appendDecoded(content, payload []byte) (_ []byte, ok bool) {
	if len(payload) < blobHeaderSize {
		return content, false
	}
	size := int(binary.LittleEndian.Uint32(payload[len(Hash{}):]))
	if size > maxBlobSize {
		return content, false
	}
	longer := slices.Grow(content, size)[:len(content)+size]
	data := longer[len(content):]
	if _, err := lz4.UncompressBlock(payload[blobHeaderSize:], data); err != nil || sha256.Sum256(data) != Hash(payload) {
		return content, false
	}
	return longer, true
}
