package history

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"

	"safesh/internal/store"
)

// The format of SQLite's write-ahead log is at https://sqlite.org/fileformat.html.
const (
	walHeaderSize, frameHeaderSize = 32, 24
	// The last bit of the magic number says in which byte order the checksums are.
	walMagic = 0x377f0682

	smallestPage, largestPage = 512, 65536
)

// hashWithLog returns the hash of a database as it would be once its write-ahead log is played into it.
func hashWithLog(file, wal []byte) store.Hash {
	pages, pageSize, count := committedPages(wal)
	if len(pages) == 0 {
		return sha256.Sum256(file)
	}
	hash := sha256.New()
	for n := range min(count, len(file)/pageSize+len(pages)+1) { // one page is never written
		page, isLogged := pages[n+1]
		if !isLogged {
			page = file[min(n*pageSize, len(file)):min((n+1)*pageSize, len(file))]
		}
		hash.Write(page)
	}
	return store.Hash(hash.Sum(nil))
}

// committedPages returns the latest version of each page that a log's commits have, by
// number, and how many pages the database has after them.
func committedPages(wal []byte) (pages map[int][]byte, pageSize, count int) {
	if len(wal) < walHeaderSize || binary.BigEndian.Uint32(wal)&^1 != walMagic {
		return nil, 0, 0
	}
	sum := walChecksum{order: binary.LittleEndian}
	if wal[3]&1 == 1 {
		sum.order = binary.BigEndian
	}
	pageSize = int(binary.BigEndian.Uint32(wal[8:]))
	isPageSize := pageSize >= smallestPage && pageSize <= largestPage && pageSize%smallestPage == 0
	sum.add(wal[:24])
	if !isPageSize || !sum.is(wal[24:]) {
		return nil, 0, 0
	}
	pages = map[int][]byte{}
	pending := map[int][]byte{}
	salt := string(wal[16:24])
	for rest := wal[walHeaderSize:]; len(rest) >= frameHeaderSize+pageSize; rest = rest[frameHeaderSize+pageSize:] {
		page := rest[frameHeaderSize:][:pageSize]
		sum.add(rest[:8])
		sum.add(page)
		if string(rest[8:16]) != salt || !sum.is(rest[16:]) {
			break // the rest is left from earlier use, or was cut short
		}
		pending[int(binary.BigEndian.Uint32(rest))] = page
		if pagesAfter := int(binary.BigEndian.Uint32(rest[4:])); pagesAfter > 0 {
			maps.Copy(pages, pending)
			clear(pending)
			count = pagesAfter
		}
	}
	return pages, pageSize, count
}

type walChecksum struct {
	order binary.ByteOrder
	a, b  uint32
}

func (s *walChecksum) add(data []byte) {
	for ; len(data) >= 8; data = data[8:] {
		s.a += s.order.Uint32(data) + s.b
		s.b += s.order.Uint32(data[4:]) + s.a
	}
}

func (s *walChecksum) is(stored []byte) bool {
	return s.a == binary.BigEndian.Uint32(stored) && s.b == binary.BigEndian.Uint32(stored[4:])
}
