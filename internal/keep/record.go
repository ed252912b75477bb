package keep

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
)

const (
	formatVersion = 2
	recordName    = "record"
	slotSuffix    = ".kept"
)

// A Key tells a line from all others. IDs alone are too short for that.
type Key struct {
	// Began is in Unix nanoseconds. It is 0 for a line that ran under a hook.
	Began int64
	ID    string
}

// folder is the name of the line's part in an area.
func (k Key) folder() string { return fmt.Sprintf("%016x-%s", uint64(k.Began), k.ID) }

func parseKey(name string) (Key, bool) {
	began, id, _ := strings.Cut(name, "-")
	nanos, err := strconv.ParseUint(began, 16, 64)
	return Key{int64(nanos), id}, err == nil && len(began) == 16 && places.IsID(id)
}

// A Kind says how a line came about.
type Kind uint8

// The kinds of line.
const (
	Typed Kind = iota
	// Unattended is work that nobody has just asked for: the later hours of a
	// server, or what happens between two commands. A bare undo passes it over.
	Unattended
	Undoing
	Redoing
)

// A Header is the first row of a record.
type Header struct {
	Key
	Kind Kind
	// Time is when the line began, or its first operation if that is not known.
	Time                           time.Time
	Session, Dir, Project, Command string

	keep      time.Duration // the setting at the time
	owner     int
	ownerMark string // tells the owner from a later process with its pid
	boot      string
	epoch     int64  // see currentEpoch
	projectID string // tells the project under any name
	area      string // where the part was made
	// Of is the ID of the line that an undo took back. Command is that line's.
	Of string
}

// A rowKind is the first field of a row.
type rowKind byte

// Operations.
const (
	opRemove rowKind = 'D' // Path goes; a folder without a slot was empty
	opWrite  rowKind = 'W' // Path is written in place; the slot is a copy
	opMove   rowKind = 'M' // Path becomes To
	opPlace  rowKind = 'P' // Path is put there, and goes again if the line is taken back
)

// Notes on the line.
const (
	noteHeader rowKind = '#'
	noteFolder rowKind = 'f' // a folder above an operation, as it was first seen
	noteLeft   rowKind = 'l' // what was at a path at the line's end
	noteMade   rowKind = 'm' // a folder that undo made, or found empty and filled
	noteEnd    rowKind = 'e' // Modified is the time
	noteAlias  rowKind = 'a' // ID is a request that the line spent
	noteUndone rowKind = 'u'
	noteStaged rowKind = 'i' // ID is a digest of what git's index staged
	noteBackup rowKind = 'k' // ID is a move that made way for another file of that name
	// noteReturned is for a path that has been put back before the rest of its line.
	noteReturned rowKind = 'n'
)

// Marks, whose ID is that of an earlier operation.
const (
	markVoid     rowKind = 'v' // it did not happen
	markBack     rowKind = 'b' // it was undone
	markReleased rowKind = 'r'
	markStaged   rowKind = 's' // undo is at work on it; a moved file waits in Slot
	markGoing    rowKind = 'g' // undo is about to put it back, and has done so if its slot is empty
	markHeld     rowKind = 'h' // that undo could not
	markWork     rowKind = 'w' // it took work, though from where files are routine
	markLess     rowKind = 'x' // so many files and bytes have been taken out of its tree
)

func (k rowKind) isOp() bool   { return 'A' <= k && k <= 'Z' }
func (k rowKind) isMark() bool { return strings.IndexByte("vbrsghwx", byte(k)) >= 0 }

// Flags are facts about an operation.
type Flags uint16

// The flags.
const (
	Routine   Flags = 1 << iota
	ByGit           // git did it, in its own folder
	Drop            // and it is part of dropping a stash, a branch or a worktree
	Forced          // and git was told to drop it whatever would be lost
	Fresh           // the line itself had made the name
	ByGuard         // the rm guard did it
	Recursive       // for a recursive rm
	Announced       // and has said so
	ByHook          // an agent's hook expected it
	copied          // the slot holds a copy
	afield          // which came to the state folder from another volume
	mountTop        // the folder is a mount point
	shared          // an undo put the file back and wrote to it, and it has other names
	stows           // a move takes work to where files are routine

	// Awaited is for a copy of a file that a job of the line has yet to write to, and for
	// a note on what the line left that was made while a job was recording.
	Awaited Flags = 1 << 15
)

// Has reports whether any of the other flags is set.
func (f Flags) Has(other Flags) bool { return f&other != 0 }

// An Op is one row of a record: an operation, or a note or mark in its form.
type Op struct {
	kind  rowKind
	id    string
	order int64 // by fsx.Uptime
	flags Flags
	// stat is the entry's, except that Size and Disk cover all of a tree.
	stat  fsx.Stat
	files int64
	// slot is relative to the part. reason is set if nothing could be kept.
	slot, path, to, reason string

	part   *part
	fate   rowKind // its latest mark other than markStaged
	fateAt int64
	staged *Op
	// going is set if an undo was killed after it had begun on the operation.
	going bool
}

// Missed returns why the operation's file was not kept, or "".
func (op *Op) Missed() string { return op.reason }

func (op *Op) slotPath() string { return op.part.path + "/" + op.slot }

// appendTo starts with a newline, so that a row that was cut short spoils no other.
func (op *Op) appendTo(row []byte) []byte {
	s := op.stat
	row = append(append(row, '\n', byte(op.kind), '\t'), op.id...)
	row = appendNumbers(row, op.order, int64(op.flags), int64(s.Mode), int64(s.Owner), int64(s.Group),
		int64(s.Inode), s.Born, s.Modified, s.Size, s.Disk, op.files)
	return appendTexts(row, op.slot, op.path, op.to, op.reason)
}

func (h *Header) appendTo(row []byte) []byte {
	row = appendNumbers(append(row, '\n', byte(noteHeader)),
		formatVersion, int64(h.Kind), h.Time.UnixNano(), int64(h.keep), int64(h.owner), h.epoch)
	return appendTexts(row, h.ownerMark, h.boot, h.projectID, h.Session, h.Dir, h.Project, h.area, h.Of, h.Command)
}

func appendNumbers(row []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		row = strconv.AppendInt(append(row, '\t'), n, 10)
	}
	return row
}

func appendTexts(row []byte, texts ...string) []byte {
	for _, text := range texts {
		row = append(row, '\t')
		if strings.IndexFunc(text, needsEscape) < 0 {
			row = append(append(append(row, '"'), text...), '"')
		} else {
			row = strconv.AppendQuote(row, text)
		}
	}
	return row
}

func needsEscape(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }

// fields reads a row from left to right. A field that is missing or wrong sets bad.
type fields struct {
	rest string
	bad  bool
}

func fieldsOf(row []byte) *fields {
	_, rest, _ := bytes.Cut(row, []byte("\t"))
	return &fields{rest: string(rest)}
}

func (f *fields) word() (word string) {
	word, f.rest, _ = strings.Cut(f.rest, "\t")
	return word
}

func (f *fields) number() int64 {
	n, err := strconv.ParseInt(f.word(), 10, 64)
	f.bad = f.bad || err != nil
	return n
}

func (f *fields) text() string {
	text, err := strconv.Unquote(f.word())
	f.bad = f.bad || err != nil
	return text
}

var errDamaged = errors.New("its record is damaged")

func parseHeader(row []byte, key Key) (Header, error) {
	f := fieldsOf(row)
	if version := f.number(); !f.bad && version != formatVersion {
		return Header{Key: key}, fmt.Errorf("its record has version %d, and this safesh reads version %d", version, formatVersion)
	}
	h := Header{Key: key, Kind: Kind(f.number()), Time: time.Unix(0, f.number())}
	h.keep, h.owner, h.epoch = time.Duration(f.number()), int(f.number()), f.number()
	h.ownerMark, h.boot, h.projectID = f.text(), f.text(), f.text()
	h.Session, h.Dir, h.Project, h.area = f.text(), f.text(), f.text(), f.text()
	h.Of, h.Command = f.text(), f.text()
	if f.bad {
		return Header{Key: key}, errDamaged
	}
	return h, nil
}

func parseOp(row []byte) (*Op, bool) {
	f := fieldsOf(row)
	op := &Op{kind: rowKind(row[0]), id: f.word(), order: f.number(), flags: Flags(f.number())}
	s := &op.stat
	s.Mode, s.Owner, s.Group, s.Inode = fsx.Mode(f.number()), int(f.number()), int(f.number()), uint64(f.number())
	s.Born, s.Modified, s.Size, s.Disk, op.files = f.number(), f.number(), f.number(), f.number(), f.number()
	op.slot, op.path, op.to, op.reason = f.text(), f.text(), f.text(), f.text()
	return op, !f.bad && op.wellFormed()
}

func (op *Op) wellFormed() bool {
	if op.slot != "" && (!filepath.IsLocal(op.slot) || !strings.HasSuffix(op.slot, slotSuffix)) {
		return false
	}
	switch op.kind {
	case opMove:
		return isEntryPath(op.path) && isEntryPath(op.to)
	case opRemove, opWrite:
		if op.reason != "" {
			return op.path == "" || isEntryPath(op.path)
		}
		return isEntryPath(op.path) && (op.slot != "" || op.kind == opRemove && op.stat.Mode.IsDir())
	case opPlace, noteFolder, noteLeft, noteMade, noteReturned, noteStaged:
		return isEntryPath(op.path)
	case noteAlias:
		return places.IsID(op.id)
	}
	return !op.kind.isOp()
}

func isEntryPath(path string) bool {
	return len(path) > 1 && path[0] == '/' && filepath.Clean(path) == path
}
