package oldformat

import (
	"strconv"
	"strings"
	"time"

	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/fsx"
	"safesh/internal/store"
	"safesh/internal/text"
)

// span is how long a line of format 2 adds to one part.
const span = time.Hour

// kinds has the kind of step for each kind of line. A redo was the undone line over again, under its ID.
var kinds = map[int64]store.Kind{0: store.Line, 1: store.Unattended, 2: store.Undo, 3: store.Line}

// fields reads a row from left to right. A field that is missing or wrong sets bad.
type fields struct {
	rest string
	bad  bool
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

func (p *part) readFormat2(data []byte) {
	var epoch int64 // when the machine started
	for line := range strings.SplitSeq(string(data), "\n") {
		f := &fields{rest: line}
		if kind := f.word(); kind == "#" && p.header.ID == "" {
			epoch = p.readHeader(f)
		} else if r, ok := p.readRow(kind, f); ok { // one that was cut short never took effect
			p.rows = append(p.rows, r)
		}
	}
	for _, r := range p.rows {
		if r.kind == endNote {
			p.last = max(p.last, r.version.Modified)
			p.isOpen = false
		} else if r.isOperation() {
			p.last = max(p.last, epoch+r.order)
		}
	}
}

func (p *part) readHeader(f *fields) (epoch int64) {
	version := f.number()
	h := store.Header{ID: p.id, Kind: kinds[f.number()], Began: time.Unix(0, f.number()), Keep: time.Duration(f.number())}
	pid := f.number()
	epoch = f.number()
	started := f.text()
	f.text() // the boot
	h.ProjectID = f.text()
	h.Session = f.text()
	h.Dir = text.Raw(f.text())
	h.Project = text.Raw(f.text())
	p.madeIn = f.text()
	p.undid = f.text()
	h.Command = text.Raw(f.text())
	if f.bad || version != 2 || h.Kind == "" {
		return 0
	}
	p.header = h
	if pid != 0 && time.Since(h.Began).Abs() < span {
		owner, lives := session.Find(int(pid))
		p.isOpen = lives && owner.Started == started
	}
	return epoch
}

func (p *part) readRow(kind string, f *fields) (r *row, ok bool) {
	if len(kind) != 1 {
		return nil, false
	}
	r = &row{
		part: p, kind: kind[0], id: f.word(), order: f.number(), flags: f.number(),
		version: store.Version{
			Mode: fsx.Mode(f.number()), Owner: int(f.number()), Group: int(f.number()), Inode: uint64(f.number()),
			Born: f.number(), Modified: f.number(), Size: f.number(), Disk: f.number(), Files: f.number(),
		},
		slot: f.text(), path: f.text(), to: f.text(), missed: f.text(),
	}
	r.version.Whole = r.version.Mode.IsDir()
	return r, !f.bad && r.isWellFormed()
}

func (r *row) isWellFormed() bool {
	switch r.kind {
	case moved:
		return isEntryPath(r.path) && isEntryPath(r.to)
	case removed, written:
		if r.missed != "" {
			return r.path == "" || isEntryPath(r.path)
		}
		return isEntryPath(r.path) && (r.slot != "" || r.version.Whole)
	case placed:
		return isEntryPath(r.path)
	case stagedMark:
		return r.slot == "" || isEntryPath(r.path)
	case aliasNote:
		return places.IsID(r.id)
	}
	return !r.isOperation()
}
