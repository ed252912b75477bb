package fsx

import (
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Dirent is an entry as its folder lists it.
type Dirent struct {
	Name string
	// Type is a DT_ constant, or 0 if the file system does not say.
	Type uint8
}

// readNames returns the names in an open folder. listed is a Visitor's, and may be nil.
func readNames(dir int, listed func(int, []Dirent) ([]Dirent, bool)) (names []string, err error) {
	var buffer [16 << 10]byte
	for going := true; going; {
		var records []byte
		err := Retry(func() (err error) {
			records, err = readDirents(dir, buffer[:])
			return err
		})
		if err != nil || len(records) == 0 {
			return names, err
		}
		entries := parseDirents(records)
		if listed != nil && len(entries) > 0 {
			entries, going = listed(dir, entries)
		}
		for _, entry := range entries {
			names = append(names, entry.Name)
		}
	}
	return names, nil
}

func parseDirents(records []byte) []Dirent {
	const (
		lengthAt = unsafe.Offsetof(unix.Dirent{}.Reclen)
		typeAt   = unsafe.Offsetof(unix.Dirent{}.Type)
		nameAt   = int(unsafe.Offsetof(unix.Dirent{}.Name))
	)
	entries := make([]Dirent, 0, len(records)/(nameAt+5))
	for len(records) > 0 {
		record := records[:binary.NativeEndian.Uint16(records[lengthAt:])]
		if name := unix.ByteSliceToString(record[nameAt:]); name != "." && name != ".." {
			entries = append(entries, Dirent{name, record[typeAt]})
		}
		records = records[len(record):]
	}
	return entries
}
