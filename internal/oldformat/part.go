package oldformat

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/store"
	"safesh/internal/text"
)

// A part is a folder with a record and slots: what a line has in one area, or in format 1,
// what one of its rm calls has. A slot is a kept file or tree.
type part struct {
	area
	path string
	// These come from its name.
	stamp, id, session string

	// The rest comes from its record.
	header store.Header
	// madeIn is the area's root at the time, and undid the ID that an undo took back.
	madeIn, undid string
	// isOpen is set if the line has not ended, and the process that runs it lives.
	isOpen bool
	// last is the time of its latest operation or end, in Unix nanoseconds.
	last int64
	rows []*row
	// slots has the names of those that are filled.
	slots map[string]bool
}

// A row is one of format 2's. Format 1 is read as a removal of each root.
type row struct {
	part *part
	kind byte
	id   string
	// order is the machine's uptime.
	order int64
	flags int64
	// version has no content. It is Whole for any folder.
	version                store.Version
	slot, path, to, missed string
}

// The kinds of row that the import reads. Capital letters are operations.
const (
	removed = 'D'
	written = 'W'
	moved   = 'M'
	placed  = 'P'

	folderNote = 'f'
	leftNote   = 'l'
	endNote    = 'e'
	aliasNote  = 'a'
	undoneNote = 'u'

	voidMark     = 'v'
	backMark     = 'b'
	releasedMark = 'r'
	stagedMark   = 's'
	goingMark    = 'g'
	heldMark     = 'h'
	workMark     = 'w'
	lessMark     = 'x'
)

// The flags of a row.
const (
	routine   = 1 << 0
	byGit     = 1 << 1
	gitDrop   = 1 << 2
	fresh     = 1 << 4
	byGuard   = 1 << 5
	recursive = 1 << 6
	announced = 1 << 7
	byHook    = 1 << 8
	copied    = 1 << 9
	awaited   = 1 << 15
)

var errDamaged = errors.New("its record is damaged")

func (r *row) has(flags int64) bool { return r.flags&flags != 0 }

func (r *row) isOperation() bool { return 'A' <= r.kind && r.kind <= 'Z' }

func (r *row) isFilled() bool { return r.part.slots[r.slot] }

func (r *row) slotPath() string { return r.part.path + "/" + r.slot }

func (p *part) recordPath() string { return p.path + "/" + namesOf()[p.format].record }

// itemName returns the name that a slot gets in the store.
func (p *part) itemName(slot string) string {
	sum := sha256.Sum256([]byte(p.stamp + "/" + slot))
	return fmt.Sprintf("%s-%x", p.id, sum[:8])
}

// read fails unless the record explains every slot.
func (p *part) read() error {
	p.slots = map[string]bool{}
	if err := p.listSlots(""); err != nil {
		return fmt.Errorf("list its files: %w", err)
	}
	data, err := os.ReadFile(p.recordPath())
	switch {
	case err != nil && !fsx.IsMissing(err):
		return fmt.Errorf("read its record: %w", err)
	case p.format == 1:
		p.readFormat1(data)
	default:
		p.readFormat2(data)
	}
	if p.header.ID == "" {
		return errDamaged
	}
	p.confine()
	explained := map[string]bool{}
	for _, r := range p.rows {
		explained[r.slot] = true
	}
	for slot := range p.slots {
		if !explained[slot] {
			return errDamaged
		}
	}
	return nil
}

// listSlots also looks in the shelves of format 2, which are folders of slots.
func (p *part) listSlots(shelf string) error {
	names, err := fsx.List(fsx.Cwd, p.path+"/"+shelf)
	for _, name := range names {
		if namesOf()[p.format].slot.MatchString(name) {
			p.slots[shelf+name] = true
		} else if shelf == "" && strings.HasSuffix(name, ".shelf") && err == nil {
			if !isOwnFolder(p.path + "/" + name) {
				return errDamaged
			}
			err = p.listSlots(name + "/")
		}
	}
	return err
}

// confine follows an area that has moved with its disk, and drops the rows that name anything
// outside the folder that it is for. Whoever can write there may have written the record, and
// what is imported may be saved where it is trusted.
func (p *part) confine() {
	if p.root == "" {
		return
	}
	anchor := anchorOf(p.root)
	follow := func(path string) string {
		if !isEntryPath(p.madeIn) {
			return path
		}
		return fsx.Rebase(path, anchorOf(p.madeIn), anchor)
	}
	reaches := func(path string) bool { return path == "" || fsx.Within(path, anchor) }
	p.header.Dir = text.Raw(follow(string(p.header.Dir)))
	p.header.Project = text.Raw(follow(string(p.header.Project)))
	for _, r := range p.rows {
		r.path = follow(r.path)
		r.to = follow(r.to)
		if r.version.Mode.IsFile() {
			r.version.Mode &^= unix.S_ISUID | unix.S_ISGID
		}
	}
	p.rows = slices.DeleteFunc(p.rows, func(r *row) bool { return !reaches(r.path) || !reaches(r.to) })
}

func isEntryPath(path string) bool {
	return len(path) > 1 && path[0] == '/' && filepath.Clean(path) == path
}
