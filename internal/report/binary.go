package report

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"safesh/internal/git"
	"safesh/internal/store"
)

// gitDigits are those of git's base 85.
const gitDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"

// indexLine is what git needs to know where the patch of a binary file ends.
func indexLine(p FilePair) string {
	return "index " + blobName(p.Format, p.Before, p.Old) + ".." + blobName(p.Format, p.After, p.New) + "\n"
}

func blobName(format git.ObjectFormat, v store.Version, content []byte) string {
	name := format.BlobName(content)
	if !v.Exists() {
		return strings.Repeat("0", len(name))
	}
	return name
}

func literal(content []byte) string {
	const lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	var out strings.Builder
	fmt.Fprintf(&out, "literal %d\n", len(content))
	for line := range slices.Chunk(git.Deflated(content), len(lengths)) {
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
