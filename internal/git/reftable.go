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
	"strings"
)

// A repository may keep its refs and their logs in reftables, and not in a file each.
// The format is at https://git-scm.com/docs/reftable.
const (
	tableMagic = "REFT"
	// SHA-256 needs version 2, whose header ends with the name of the hash.
	sha256Mark = "s256"
	// The footer repeats the header. Five offsets follow, the fourth of which is that of the logs, and a checksum.
	footerExtraSize, logOffsetAt = 5*8 + 4, 3 * 8
	lastUpdateAt                 = 16

	refBlock, logBlock = 'r', 'g'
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

// A Reftable is one file of a Stack.
type Reftable struct {
	lastUpdate uint64
	// refs has values as loose refs have them, and "" for one that is deleted.
	refs map[string]string
	// peeled has the object that each annotated tag leads to, by the tag's.
	peeled map[string]string
	// logs has each ref's entries by the numbers of their updates. The zero entry is a deleted one.
	logs map[string]map[uint64]LogEntry
}

// ParseReftable reads one.
func ParseReftable(data []byte, format ObjectFormat) (*Reftable, error) {
	header := len(tableHeader(format, 0, 0))
	end := len(data) - header - footerExtraSize
	if end < header || !bytes.HasPrefix(data, tableHeader(format, 0, 0)[:len(tableMagic)+1]) {
		return nil, errReftable
	}
	footer := data[end:]
	if !bytes.Equal(footer, withChecksum(footer[:len(footer)-crc32.Size])) {
		return nil, errReftable
	}
	t := &Reftable{
		lastUpdate: binary.BigEndian.Uint64(data[lastUpdateAt:]),
		refs:       map[string]string{}, peeled: map[string]string{}, logs: map[string]map[uint64]LogEntry{},
	}
	r := tableReader{Reftable: t, data: data[:end], header: header, hashSize: format.newHash().Size()}
	logsAt := min(binary.BigEndian.Uint64(footer[header+logOffsetAt:]), uint64(end))
	if !r.readBlocks(0, refBlock, r.readRef) || !r.readBlocks(int(logsAt), logBlock, r.readLog) {
		return nil, errReftable
	}
	return t, nil
}

type tableReader struct {
	*Reftable
	// data lacks the footer.
	data             []byte
	header, hashSize int
}

// readBlocks reads all of one type from an offset on, and reports whether they are sound.
func (r tableReader) readBlocks(start int, blockType byte, read func(d *decoder, key string, kind int)) bool {
	for {
		head := max(start, r.header) // the first block counts the file's header as its own
		if head+blockHeadSize > len(r.data) || r.data[head] != blockType {
			return true
		}
		size := int(binary.BigEndian.Uint32(r.data[head:]) & maxBlockSize)
		stored := bytes.NewReader(r.data[head+blockHeadSize:])
		body, err := readBody(stored, start+size-head-blockHeadSize, blockType == logBlock)
		if err != nil || !readRecords(body, read) {
			return false
		}
		rest := r.data[len(r.data)-stored.Len():]
		start = len(r.data) - len(bytes.TrimLeft(rest, "\x00")) // which is padding
	}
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

func readRecords(body []byte, read func(d *decoder, key string, kind int)) bool {
	end := len(body) - restartCountSize
	if end >= 0 {
		end -= restartSize * int(binary.BigEndian.Uint16(body[end:]))
	}
	if end < 0 {
		return false
	}
	d := &decoder{rest: string(body[:end])}
	for key := ""; d.rest != "" && !d.failed; {
		shared, lengthAndKind := d.varint(), d.varint()
		if shared > len(key) {
			return false
		}
		key = key[:shared] + d.take(lengthAndKind>>kindBits)
		read(d, key, lengthAndKind&(1<<kindBits-1))
	}
	return !d.failed
}

func (r tableReader) object(d *decoder) string { return hex.EncodeToString([]byte(d.take(r.hashSize))) }

func (r tableReader) readRef(d *decoder, name string, kind int) {
	d.varint() // the number of its update
	switch kind {
	case deletedRecord:
		r.refs[name] = ""
	case plainRecord:
		r.refs[name] = r.object(d)
	case peeledRecord:
		r.refs[name] = r.object(d)
		r.peeled[r.refs[name]] = r.object(d)
	case symbolicRecord:
		r.refs[name] = symbolicPrefix + d.text()
	default:
		d.failed = true
	}
}

func (r tableReader) readLog(d *decoder, key string, kind int) {
	if len(key) < updateKeySize || kind > plainRecord {
		d.failed = true
		return
	}
	name := key[:len(key)-updateKeySize]
	update := ^binary.BigEndian.Uint64([]byte(key[len(name)+1:]))
	var e LogEntry
	if kind == plainRecord {
		e.Old = r.object(d)
		e.New = r.object(d)
		person, address, seconds, zone := d.text(), d.text(), d.varint(), int16(d.uint16())
		e.Signature = fmt.Sprintf("%s <%s> %d %+05d", person, address, seconds, zone)
		e.Message = strings.TrimSuffix(d.text(), "\n")
	}
	if r.logs[name] == nil {
		r.logs[name] = map[uint64]LogEntry{}
	}
	r.logs[name][update] = e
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
