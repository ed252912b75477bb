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

// ReadSome reads the next entries of an open folder, as a rule as many as fit in buffer.
// It returns none only at the end.
func ReadSome(dir int, buffer []byte) ([]Dirent, error) {
	const (
		lengthAt = unsafe.Offsetof(unix.Dirent{}.Reclen)
		typeAt   = unsafe.Offsetof(unix.Dirent{}.Type)
		nameAt   = int(unsafe.Offsetof(unix.Dirent{}.Name))
	)
	for {
		var records []byte
		err := Retry(func() (err error) {
			records, err = readDirents(dir, buffer)
			return err
		})
		n := len(records)
		if err != nil || n == 0 {
			return nil, err
		}
		entries := make([]Dirent, 0, n/(nameAt+5))
		for at := 0; at < n; {
			record := records[at:][:binary.NativeEndian.Uint16(records[at:][lengthAt:])]
			name := unix.ByteSliceToString(record[nameAt:])
			if name != "." && name != ".." {
				entries = append(entries, Dirent{name, record[typeAt]})
			}
			at += len(record)
		}
		if len(entries) > 0 {
			return entries, nil
		}
	}
}
