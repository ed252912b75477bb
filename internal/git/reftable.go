package git

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"slices"
	"strings"
)

// A repository may keep its refs and their logs in reftables, and not in a file each.
// The format is at https://git-scm.com/docs/reftable.
const (
	tableMagic = "REFT"
	// SHA-256 needs version 2, whose header ends with the name of the hash.
	sha256Mark   = "s256"
	lastUpdateAt = 16
	// The footer repeats the header. Five offsets follow, of which these are some, and a checksum.
	footerExtraSize                = 5*8 + crc32.Size
	refIndexAt, logsAt, logIndexAt = 0, 3 * 8, 4 * 8

	refBlock, logBlock, indexBlock = 'r', 'g', 'i'
	// A block begins with a byte for its type, and three for its size.
	blockHeadSize, maxBlockSize = 4, 1<<24 - 1
	// A block ends with offsets at which a search may start, and their count.
	restartSize, restartCountSize = 3, 2
	// updateKeySize is that of what follows the ref's name in the key of a log's record.
	updateKeySize = 1 + 8
)

// The kinds of record, which take the lowest bits of a key's length. A log's is deleted or plain.
const (
	deletedRecord = iota
	plainRecord
	peeledRecord
	symbolicRecord
	kindBits = 3
)

var errReftable = errors.New("a reftable is damaged, or of a version that safesh does not know")

// A Reftable is one file of a Stack. It may have a million refs, so a block is decoded only when it is needed.
type Reftable struct {
	// data is the file up to its footer. offsets is the footer after its copy of the header.
	data, offsets    []byte
	header, hashSize int
	blocks           map[int]block
	isDamaged        bool
}

// A block has records of one type, in the order of their keys. Its type is 0 past the last.
type block struct {
	blockType byte
	records   []record
	next      int
}

// A record is a ref, an entry of a log, or an index's pointer to the block that ends with its key.
type record struct {
	key string
	// value is as a loose ref has it, and peeled is the object that an annotated tag leads to.
	value, peeled string
	entry         LogEntry
	offset        int
}

// OpenReftable checks the header and the footer of one. It takes data over.
func OpenReftable(data []byte, format ObjectFormat) (*Reftable, error) {
	header := tableHeader(format, 0, 0)
	end := len(data) - len(header) - footerExtraSize
	if end < len(header) || !bytes.HasPrefix(data, header[:len(tableMagic)+1]) {
		return nil, errReftable
	}
	footer := data[end:]
	if !bytes.Equal(footer, withChecksum(footer[:len(footer)-crc32.Size])) {
		return nil, errReftable
	}
	return &Reftable{
		data: data[:end], offsets: footer[len(header):], header: len(header), hashSize: format.newHash().Size(), blocks: map[int]block{},
	}, nil
}

func (t *Reftable) lastUpdate() uint64 { return binary.BigEndian.Uint64(t.data[lastUpdateAt:]) }

func (t *Reftable) offset(at int) int {
	return int(min(binary.BigEndian.Uint64(t.offsets[at:]), uint64(len(t.data))))
}

// withPrefix yields the refs, or the entries of logs, whose keys begin so.
func (t *Reftable) withPrefix(blockType byte, prefix string) iter.Seq[record] {
	return func(yield func(record) bool) {
		start, index := 0, t.offset(refIndexAt)
		if blockType == logBlock {
			start, index = t.offset(logsAt), t.offset(logIndexAt)
		}
		for index > 0 { // each level of an index lies before the one above it
			start = len(t.data)
			for pointer := range t.from(index, indexBlock, prefix) {
				start = min(pointer.offset, start)
				break
			}
			if start >= index || t.block(start).blockType != indexBlock {
				break
			}
			index = start
		}
		for r := range t.from(start, blockType, prefix) {
			if !strings.HasPrefix(r.key, prefix) || !yield(r) {
				return
			}
		}
	}
}

// from yields the records from a key on, of the blocks of one type that begin at an offset.
func (t *Reftable) from(offset int, blockType byte, key string) iter.Seq[record] {
	return func(yield func(record) bool) {
		for b := t.block(offset); b.blockType == blockType; b = t.block(b.next) {
			first, _ := slices.BinarySearchFunc(b.records, key, func(r record, key string) int { return strings.Compare(r.key, key) })
			for _, r := range b.records[first:] {
				if !yield(r) {
					return
				}
			}
		}
	}
}

func (t *Reftable) block(offset int) block {
	b, isRead := t.blocks[offset]
	head := max(offset, t.header) // the first block counts the file's header as its own
	if isRead || head+blockHeadSize > len(t.data) || !slices.Contains([]byte{refBlock, logBlock, indexBlock}, t.data[head]) {
		return b
	}
	b.blockType = t.data[head]
	size := int(binary.BigEndian.Uint32(t.data[head:]) & maxBlockSize)
	stored := bytes.NewReader(t.data[head+blockHeadSize:])
	body, err := readBody(stored, offset+size-head-blockHeadSize, b.blockType == logBlock)
	if err == nil {
		b.records, err = t.readRecords(body, b.blockType)
	}
	if err != nil {
		t.isDamaged = true
		return block{}
	}
	rest := t.data[len(t.data)-stored.Len():]
	b.next = len(t.data) - len(bytes.TrimLeft(rest, "\x00")) // which is padding
	t.blocks[offset] = b
	return b
}

// readBody takes no more from stored than belongs to the block.
func readBody(stored *bytes.Reader, size int, isCompressed bool) ([]byte, error) {
	if !isCompressed {
		body := make([]byte, max(size, 0))
		_, err := io.ReadFull(stored, body)
		return body, err
	}
	inflated, err := zlib.NewReader(stored)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(inflated, int64(size)+1)) // it has to come to its checksum
}

func (t *Reftable) readRecords(body []byte, blockType byte) (records []record, err error) {
	end := len(body) - restartCountSize
	if end >= 0 {
		end -= restartSize * int(binary.BigEndian.Uint16(body[end:]))
	}
	if end < 0 {
		return nil, errReftable
	}
	d := &decoder{rest: string(body[:end])}
	for key := ""; d.rest != ""; {
		shared, lengthAndKind := d.varint(), d.varint()
		if shared > len(key) {
			return nil, errReftable
		}
		key = key[:shared] + d.take(lengthAndKind>>kindBits)
		r := record{key: key}
		switch kind := lengthAndKind & (1<<kindBits - 1); {
		case blockType == indexBlock:
			r.offset = d.varint()
		case blockType == refBlock:
			t.readRef(d, &r, kind)
		case len(key) < updateKeySize, kind > plainRecord:
			d.failed = true
		case kind == plainRecord:
			r.entry = t.readLogEntry(d)
		}
		if d.failed {
			return nil, errReftable
		}
		records = append(records, r)
	}
	return records, nil
}

func (t *Reftable) object(d *decoder) string { return hex.EncodeToString([]byte(d.take(t.hashSize))) }

func (t *Reftable) readRef(d *decoder, r *record, kind int) {
	d.varint() // the number of its update
	switch kind {
	case deletedRecord:
	case plainRecord:
		r.value = t.object(d)
	case peeledRecord:
		r.value = t.object(d)
		r.peeled = t.object(d)
	case symbolicRecord:
		r.value = symbolicPrefix + d.text()
	default:
		d.failed = true
	}
}

func (t *Reftable) readLogEntry(d *decoder) (e LogEntry) {
	e.Old = t.object(d)
	e.New = t.object(d)
	person, address, seconds, zone := d.text(), d.text(), d.varint(), int16(d.uint16())
	e.Signature = fmt.Sprintf("%s <%s> %d %+05d", person, address, seconds, zone)
	e.Message = strings.TrimSuffix(d.text(), "\n")
	return e
}

// ref returns the record of one, which has no value if the ref is deleted.
func (t *Reftable) ref(name string) (r record, has bool) {
	for r := range t.withPrefix(refBlock, name) {
		return r, r.key == name
	}
	return r, false
}

// tableHeader is that of a table whose blocks have no padding.
func tableHeader(format ObjectFormat, firstUpdate, lastUpdate uint64) []byte {
	header := append([]byte(tableMagic), 1, 0, 0, 0)
	header = binary.BigEndian.AppendUint64(header, firstUpdate)
	header = binary.BigEndian.AppendUint64(header, lastUpdate)
	if format == SHA256 {
		header[len(tableMagic)] = 2
		header = append(header, sha256Mark...)
	}
	return header
}

func withChecksum(footer []byte) []byte {
	return binary.BigEndian.AppendUint32(bytes.Clone(footer), crc32.ChecksumIEEE(footer))
}
