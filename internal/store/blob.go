package store

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/pierrec/lz4/v4"
)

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
