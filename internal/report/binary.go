package report

import (
	"encoding/binary"
	"fmt"
	"hash/adler32"
	"math"
	"slices"
	"strings"

	"safesh/internal/git"
	"safesh/internal/store"
)

// gitDigits are those of git's base 85.
const gitDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"

// indexLine is what git needs to know where the patch of a binary file ends.
func indexLine(p FilePair) string {
	return "index " + blobName(p.Before, p.Old) + ".." + blobName(p.After, p.New) + "\n"
}

func blobName(v store.Version, content []byte) string {
	name := git.SHA1.BlobName(content)
	if !v.Exists() {
		return strings.Repeat("0", len(name))
	}
	return name
}

func literal(content []byte) string {
	const lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	var out strings.Builder
	fmt.Fprintf(&out, "literal %d\n", len(content))
	for line := range slices.Chunk(asZlib(content), len(lengths)) {
		out.WriteByte(lengths[len(line)-1])
		for group := range slices.Chunk(line, 4) { // four bytes make five digits
			var padded [4]byte
			copy(padded[:], group)
			value := binary.BigEndian.Uint32(padded[:])
			for place := uint32(85 * 85 * 85 * 85); place > 0; place /= 85 {
				out.WriteByte(gitDigits[value/place%85])
			}
		}
		out.WriteByte('\n')
	}
	return out.String() + "\n"
}

// asZlib frames content without compressing it. Package zlib would build its tables at the
// start of every line.
func asZlib(content []byte) []byte {
	const header, lastBlock = "\x78\x01", "\x01\x00\x00\xff\xff"
	stream := []byte(header)
	for block := range slices.Chunk(content, math.MaxUint16) {
		stream = binary.LittleEndian.AppendUint16(append(stream, 0), uint16(len(block)))
		stream = binary.LittleEndian.AppendUint16(stream, ^uint16(len(block)))
		stream = append(stream, block...)
	}
	return binary.BigEndian.AppendUint32(append(stream, lastBlock...), adler32.Checksum(content))
}
