package keep

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// A look with `git status`, as a prompt or an editor takes all the time, writes the
// index anew. That is no change as long as it stages the same things. So a record
// has a digest of what a line left staged.

// maxGitFile bounds what is read of one of git's own files.
const maxGitFile = 64 << 20

func isGitIndex(path string) bool { return strings.HasSuffix(path, "/index") && isInGitFolder(path) }

// readGitFile returns nil for what is missing, too large, or no regular file.
func readGitFile(e fsx.Entry) []byte {
	file, err := fsx.OpenFile(e.Dir, e.Name, unix.O_RDONLY)
	if err != nil {
		return nil
	}
	defer file.Close()
	if e.Stat.Size > maxGitFile {
		return nil
	}
	content := make([]byte, e.Stat.Size)
	if _, err := io.ReadFull(file, content); err != nil {
		return nil
	}
	return content
}

// stagedDigest stands for the names, modes and objects in an index. It is "" if the
// file cannot be read as one.
func stagedDigest(path string) string {
	e, err := fsx.EntryAt(path)
	if err != nil {
		return ""
	}
	index := readGitFile(e)
	for _, objectSize := range []int{sha1.Size, sha256.Size} {
		if digest := digestEntries(index, objectSize); digest != "" {
			return digest
		}
	}
	return ""
}

// digestEntries follows gitformat-index(5), and passes over each entry's times and inode.
func digestEntries(index []byte, objectSize int) string {
	const (
		headSize, modeAt, objectAt = 12, 24, 40
		extended, lengthMask       = 0x4000, 0xfff
		compressed                 = 4 // the version whose names leave out what they share
	)
	if len(index) < headSize || string(index[:4]) != "DIRC" {
		return ""
	}
	version, rest := binary.BigEndian.Uint32(index[4:]), index[headSize:]
	sum := sha256.New()
	for range binary.BigEndian.Uint32(index[8:]) {
		nameAt := objectAt + objectSize + 2
		if len(rest) < nameAt+2 {
			return ""
		}
		flags := binary.BigEndian.Uint16(rest[nameAt-2:])
		if flags&extended != 0 {
			nameAt += 2
		}
		if version == compressed {
			_, width := binary.Uvarint(rest[nameAt:])
			nameAt += max(width, 0)
		}
		length := bytes.IndexByte(rest[nameAt:], 0)
		size := nameAt + length + 1
		if version != compressed {
			size = (size + 7) &^ 7
		}
		stated := int(flags & lengthMask)
		if length < 0 || size > len(rest) || stated < min(length, lengthMask) || version != compressed && stated > length {
			return ""
		}
		sum.Write(rest[modeAt : modeAt+4])
		sum.Write(rest[objectAt:size])
		rest = rest[size:]
	}
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

// noteIndexes records what is staged now in each index that the writer saw replaced.
func (w *writer) noteIndexes() {
	for path := range w.indexes {
		if digest := stagedDigest(path); digest != "" {
			_ = w.write(&Op{kind: noteStaged, id: digest, order: fsx.Uptime(), path: path}, "") // without it, any look is a change
		}
	}
}

// stagesTheSame reports whether path is an index that stages what the line left in it.
func (l *Line) stagesTheSame(path string) bool {
	note := l.indexes[path]
	return note != nil && note.id == stagedDigest(path)
}
