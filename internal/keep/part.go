package keep

import (
	"bufio"
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/env/session"
	"safesh/internal/fsx"
)

const (
	// maxRow bounds a row of a record. A longer one is damage.
	maxRow = 16 << 20
	// span is how long a line is one piece of work. One that runs longer, such as
	// a server or a nested shell, goes on under the same ID and a new key.
	span = time.Hour
)

// A part is what one line has in one area.
type part struct {
	Header
	area area
	path string
	// damage is set if the record cannot be read at all.
	damage error
	// The paths of a record follow a folder that has moved from oldTop to newTop.
	oldTop, newTop string
	// reach holds the folders whose files the record may name. nil allows all.
	reach fsx.PathSet
	// rows stand in for the record of format 1.
	rows []*Op
	// knownSize is how much of the record this process has read or written.
	knownSize int64
}

// partOf reads the header of a line's part in an area, if there is one.
func (s *Store) partOf(a area, key Key) (*part, bool) {
	p := &part{Header: Header{Key: key}, area: a, path: a.lines() + "/" + key.folder(), damage: errDamaged}
	if stat, err := fsx.Lstat(p.path); err != nil || !isOwnFolder(stat) {
		return nil, false
	}
	err := p.eachRow(func(row []byte) bool {
		if rowKind(row[0]) == noteHeader {
			p.Header, p.damage = parseHeader(row, key)
		}
		return errors.Is(p.damage, errDamaged)
	})
	if err != nil && !fsx.IsMissing(err) {
		p.damage = err
	}
	if p.damage != nil {
		stat, _ := fsx.Lstat(p.path)
		p.Time = time.Unix(0, cmp.Or(key.Began, stat.Modified))
	}
	jump := s.jumpSince(p.epoch, p.boot)
	p.Time, p.epoch = p.Time.Add(jump), p.epoch+int64(jump)
	s.locate(p)
	return p, true
}

// locate follows an area that has moved with the folder around it (a disk mounted
// elsewhere, a workspace seen from outside its container), or a project that has
// been renamed. It also settles what the record is trusted with.
func (s *Store) locate(p *part) {
	anchor := p.area.anchor()
	if old, ok := areaAt(p.Header.area); ok && anchor != "" && old.anchor() != anchor {
		p.oldTop, p.newTop = old.anchor(), anchor
	} else if p.Project != s.Project && p.projectID != "" && p.projectID == s.projectID() {
		if s.mountOf(p.Project).MayStall() || !fsx.Exists(p.Project) {
			p.oldTop, p.newTop = p.Project, s.Project
		}
	}
	p.Project, p.Dir = p.follow(p.Project), p.follow(p.Dir)
	if anchor != "" {
		p.reach = fsx.PathSet{anchor: true}
	}
	if p.area.site == InTempFolder && !fsx.Within(s.RealHome(), s.Project) {
		p.reach[s.Project] = true // a sandbox has no other place for its undos
	}
}

func (p *part) follow(path string) string { return fsx.Rebase(path, p.oldTop, p.newTop) }

func (p *part) reaches(path string) bool { return p.reach == nil || path == "" || p.reach.Covers(path) }

func (p *part) eachRow(visit func(row []byte) bool) error {
	file, err := fsx.OpenFile(fsx.Cwd, p.path+"/"+recordName, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	rows := bufio.NewScanner(file)
	rows.Buffer(nil, maxRow)
	for rows.Scan() {
		if len(rows.Bytes()) > 0 && !visit(rows.Bytes()) {
			break
		}
	}
	return rows.Err()
}

const outOfReach = "its record is in a folder that others may write, and names a path outside that folder"

// scan calls visit for each row but the marks that settle an operation's fate,
// which the operation then has. It holds no more than those in memory. A row that
// was cut short is passed over: its operation never began.
func (p *part) scan(visit func(*Op)) { p.scanKinds(func(rowKind) bool { return true }, visit) }

// scanKinds is scan for some kinds of row. It parses no others.
func (p *part) scanKinds(wanted func(rowKind) bool, visit func(*Op)) {
	for _, op := range p.rows {
		if wanted(op.kind) {
			visit(op)
		}
	}
	if p.area.legacy || p.damage != nil {
		return
	}
	type fate struct {
		kind rowKind
		at   int64
		less Weight
		work bool
	}
	fates := map[string]fate{}
	settles := func(row []byte) bool { return rowKind(row[0]).isMark() && rowKind(row[0]) != markStaged }
	_ = p.eachRow(func(row []byte) bool {
		if !settles(row) {
			return true
		}
		mark, ok := parseOp(row)
		if !ok {
			return true
		}
		f := fates[mark.id]
		switch mark.kind {
		case markLess:
			f.less.Files, f.less.Size, f.less.Disk = f.less.Files+mark.files, f.less.Size+mark.stat.Size, f.less.Disk+mark.stat.Disk
		case markWork:
			f.work = true
		default:
			f.kind, f.at = mark.kind, mark.order
		}
		fates[strings.Clone(mark.id)] = f
		return true
	})
	err := p.eachRow(func(row []byte) bool {
		if kind := rowKind(row[0]); settles(row) || kind == noteHeader || !wanted(kind) {
			return true
		}
		op, ok := parseOp(row)
		if ok && op.kind.isOp() {
			f := fates[op.id]
			op.settle(p, f.kind, f.at)
			if f.work {
				op.flags &^= Routine
			}
			op.files = max(op.files-f.less.Files, 0)
			op.stat.Size, op.stat.Disk = max(op.stat.Size-f.less.Size, 0), max(op.stat.Disk-f.less.Disk, 0)
		}
		if ok && op.fate != markVoid && p.adopt(op) {
			visit(op)
		}
		return true
	})
	if err != nil && !fsx.IsMissing(err) {
		p.damage = err
	}
}

// settle gives an operation the fate that its latest mark stands for.
func (op *Op) settle(p *part, mark rowKind, at int64) {
	op.fate, op.fateAt, op.going = mark, at, mark == markGoing
	switch {
	case mark == markHeld, op.going && op.slot != "" && fsx.Exists(p.path+"/"+op.slot):
		op.fate = 0
	case op.going:
		op.fate = markBack // unless it is a move whose file still waits in the store
	}
}

// adopt brings a row's paths up to date, and reports whether the row may be used.
func (p *part) adopt(op *Op) bool {
	op.part, op.path, op.to = p, p.follow(op.path), p.follow(op.to)
	if p.reach != nil && op.stat.Mode.IsFile() {
		op.stat.Mode &^= unix.S_ISUID | unix.S_ISGID
	}
	if p.reaches(op.path) && p.reaches(op.to) {
		return true
	}
	if op.kind != opRemove && op.kind != opWrite {
		return false
	}
	op.reason = cmp.Or(op.reason, outOfReach)
	return true
}

// append adds rows to the record. Format 1 takes none.
func (p *part) append(rows []byte) error {
	if p.area.legacy || p.damage != nil || len(rows) == 0 {
		return nil
	}
	fd, err := fsx.Open(fsx.Cwd, p.path+"/"+recordName, unix.O_WRONLY|unix.O_APPEND|unix.O_NONBLOCK, 0)
	if err != nil {
		return &fs.PathError{Op: "open", Path: p.path, Err: err}
	}
	defer unix.Close(fd)
	p.knownSize += int64(len(rows))
	return fsx.Write(fd, rows)
}

// appendMark adds the row that marks an operation.
func (op *Op) appendMark(rows []byte, kind rowKind) []byte {
	return (&Op{kind: kind, id: op.id, order: fsx.Uptime()}).appendTo(rows)
}

// slots lists what the part holds, by the names that its record uses. Anything
// else in the folder, such as a .DS_Store, is not ours.
func (p *part) slots() (map[string]bool, error) {
	if p.area.legacy {
		return legacySlots(p.path)
	}
	slots := map[string]bool{}
	names, err := fsx.List(fsx.Cwd, p.path)
	for _, name := range names {
		if strings.HasSuffix(name, slotSuffix) {
			slots[name] = true
		} else if filepath.Ext(name) == shelfSuffix {
			more, listErr := fsx.List(fsx.Cwd, p.path+"/"+name)
			if !fsx.IsMissing(listErr) {
				err = cmp.Or(err, listErr)
			}
			for _, slot := range more {
				if strings.HasSuffix(slot, slotSuffix) {
					slots[name+"/"+slot] = true
				}
			}
		}
	}
	if fsx.IsMissing(err) {
		err = nil
	}
	return slots, err
}

// lock waits for the calls that are filling the part, or with unix.LOCK_NB in how,
// fails. The error fsx.IsMissing if the part is no more.
func (p *part) lock(how int) (unlock func(), err error) {
	dir, err := fsx.OpenDir(fsx.Cwd, p.path)
	if err == nil {
		if err = fsx.Flock(dir, how); err == nil || errors.Is(err, unix.ENOLCK) || errors.Is(err, unix.EBADF) {
			_, err = fsx.Lstat(p.path) // the last holder may have released it
		}
		if err == nil {
			return func() { unix.Close(dir) }, nil
		}
		unix.Close(dir)
	}
	return nil, &fs.PathError{Op: "open", Path: p.path, Err: err}
}

// ownerLives reports whether the process that will mark the line's end still may.
func (h *Header) ownerLives() bool {
	if h.owner == 0 || time.Since(time.Unix(0, h.Began)).Abs() > span {
		return false
	}
	owner, ok := session.Find(h.owner)
	return ok && owner.Started == h.ownerMark
}

// inUse reports whether a call is filling the part.
func (p *part) inUse() bool {
	unlock, err := p.lock(unix.LOCK_EX | unix.LOCK_NB)
	if err == nil {
		unlock()
	}
	return errors.Is(err, unix.EWOULDBLOCK)
}

// holdOffWriters keeps recorders from opening the part until release is called. It
// reports false if one has it open already. Unlike lock, it never waits, and so it
// can also be about the watch's recorder, which may stay open for long.
func (p *part) holdOffWriters() (release func(), ok bool) {
	record, err := fsx.Open(fsx.Cwd, p.path+"/"+recordName, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return func() {}, true
	}
	err = fsx.Flock(record, unix.LOCK_EX|unix.LOCK_NB)
	return func() { unlockAndClose(record) }, !errors.Is(err, unix.EWOULDBLOCK)
}

func (p *part) hasWriter() bool {
	release, ok := p.holdOffWriters()
	release()
	return !ok
}

// unlockAndClose also frees a lock that a child, forked a moment ago, has a copy of.
func unlockAndClose(fd int) {
	_ = fsx.Flock(fd, unix.LOCK_UN)
	unix.Close(fd)
}
