package fsx

import (
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxOpen bounds the folders that a walk holds open, so that a tree may be
// deeper than the limit on open files.
const maxOpen = 8

// An Entry is a name in an open folder.
type Entry struct {
	// Dir may be Cwd, and Name then a path.
	Dir  int
	Name string
	// Path is absolute, and may be too long for the kernel.
	Path string
	Stat Stat
}

// EntryAt returns the entry at an absolute path.
func EntryAt(path string) (Entry, error) {
	stat, err := Lstat(path)
	return Entry{Dir: Cwd, Name: path, Path: path, Stat: stat}, err
}

// A Visitor is told of each entry of a tree. All of its functions but Visit may be nil.
type Visitor struct {
	// Enter comes before a folder's entries, which are passed over if it says no.
	Enter func(folder Entry) bool
	// Listed gets the entries of an open folder in batches, before any is stat'ed, and
	// returns those that the walk is to go on with. The others cost neither a system
	// call nor memory. Returning false ends the listing of that folder.
	Listed func(dir int, entries []Dirent) (rest []Dirent, going bool)
	// Order may sort the names of an open folder.
	Order func(dir int, names []string)
	// Visit comes for every entry, and for a folder after its entries. err says
	// why an entry, or what is in it, could not be seen. Returning false ends the walk.
	Visit func(entry Entry, err error) bool
}

// Walk visits a tree, and reports whether it got to the end. It enters no other
// mount: that is an entry with the error EBUSY.
func Walk(top Entry, visitor Visitor) bool {
	w := walk{Visitor: visitor, mount: top.Stat.Volume.Mount}
	return w.entry(&top, 0)
}

type walk struct {
	Visitor
	mount uint64
}

// entry may close the folder that e is in. It then opens it again, and updates e.
func (w *walk) entry(e *Entry, depth int) bool {
	var err error
	switch {
	case e.Stat.Volume.Mount != w.mount:
		err = unix.EBUSY
	case e.Stat.Mode.IsDir() && (w.Enter == nil || w.Enter(*e)):
		var going bool
		going, err = w.folder(e, depth)
		if !going {
			return false
		}
	}
	return w.Visit(*e, err)
}

func (w *walk) folder(e *Entry, depth int) (going bool, err error) {
	dir, err := OpenDir(e.Dir, e.Name)
	if err != nil {
		return true, err
	}
	defer func() { unix.Close(dir) }()
	names, err := readNames(dir, w.Listed)
	if w.Order != nil {
		w.Order(dir, names)
	}
	var parent Stat
	closesParent := depth >= maxOpen && len(names) > 0 && unix.Faccessat(dir, "..", unix.R_OK, unix.AT_EACCESS) == nil
	if closesParent {
		parent, _ = StatAt(e.Dir, "")
		unix.Close(e.Dir)
		e.Dir = -1
	}
	for _, name := range names {
		child := Entry{Dir: dir, Name: name, Path: Join(e.Path, name)}
		var statErr error
		switch child.Stat, statErr = StatAt(dir, name); {
		case IsMissing(statErr):
			continue
		case statErr != nil:
			going = w.Visit(child, statErr)
		default:
			going = w.entry(&child, depth+1)
		}
		dir = child.Dir
		if !going {
			return false, nil
		}
	}
	if closesParent {
		e.Dir, _ = OpenDir(dir, "..")
		if again, statErr := StatAt(e.Dir, ""); statErr != nil || !again.Same(parent) {
			return false, nil // the folder was moved meanwhile
		}
	}
	return true, err
}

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
