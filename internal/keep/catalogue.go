package keep

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/places"
)

const (
	catalogueName = "catalogue"
	tallyFormat   = "safesh 2 %016x %016x %016x %016x %016x %016x\n"
	tallySize     = len("safesh 2 ") + 6*17
	// maxCovers bounds the paths in a listing. More are replaced by their folders.
	maxCovers = 12
)

// A tally is the head of a catalogue: enough to tell, without reading more, that
// nothing has to be released yet. Tidying makes it exact.
type tally struct {
	lines, rows int64
	// work and routine are bytes on disk, of which outside are outside the budget.
	work, routine, outside int64
	// due is when to tidy, in Unix nanoseconds.
	due int64
}

func (t tally) bytes() []byte {
	return fmt.Appendf(nil, tallyFormat, max(t.lines, 0), t.rows, max(t.work, 0), max(t.routine, 0), t.outside, t.due)
}

func readTally(fd int) (t tally, ok bool) {
	var head [tallySize]byte
	n, _ := unix.Pread(fd, head[:], 0)
	rest, ok := strings.CutPrefix(string(head[:max(n, 0)]), "safesh 2 ")
	words := strings.Fields(rest)
	if !ok || n != tallySize || len(words) != 6 {
		return tally{}, false
	}
	for i, field := range []*int64{&t.lines, &t.rows, &t.work, &t.routine, &t.outside, &t.due} {
		var err error
		if *field, err = strconv.ParseInt(words[i], 16, 64); err != nil {
			return tally{}, false
		}
	}
	return t, true
}

// tallyOf reads an area's tally without a lock.
func tallyOf(a area) (tally, bool) {
	fd, err := fsx.Open(fsx.Cwd, a.lines()+"/"+catalogueName, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return tally{}, false
	}
	defer unix.Close(fd)
	return readTally(fd)
}

// Traits are facts about a part, or about a line.
type Traits uint16

// The traits.
const (
	// Loss is set if work was taken, or a stash, branch or worktree dropped.
	Loss Traits = 1 << iota
	hasWork
	hasRoutine
	hasRecursive // a recursive rm
	hasTree      // the covers do not name every file
	wasUndone
	isUndo
	isRedo
	isUnattended
	// isPinned is set for a part that only a person may release.
	isPinned
	anyTraits = Loss | hasWork | hasRecursive | hasTree | isRedo
)

// Has reports whether any of the other traits is set.
func (t Traits) Has(other Traits) bool { return t&other != 0 }

func (k Kind) traits() Traits {
	switch k {
	case Unattended:
		return isUnattended
	case Undoing:
		return isUndo
	case Redoing:
		return isRedo
	}
	return 0
}

// The states of a listing.
const (
	listedOpen      = 'o' // a process is adding to the part, which may hold anything
	listedCancelled = '-' // that process is done
	listedMore      = 'm' // what one process added
	listedWhole     = 'w' // all of the part, at that time
)

// A listing is a row of a catalogue. It begins with fields of a fixed width, so
// that a search can pass over it without parsing.
type listing struct {
	state              byte
	time               int64
	key                Key
	alias              string
	session            string // these three are digests
	project, projectID string
	traits             Traits

	work, routine int64
	// last and uptime are the time of its latest operation, by two clocks.
	last, uptime int64
	boot         string
	keep         time.Duration
	// covers are paths at or above all that it touched.
	covers []string
}

// Where the fixed fields begin.
const (
	atTime, atBegan, atID, atAlias              = 1, 17, 33, 41
	atSession, atProject, atProjectID, atTraits = 49, 57, 65, 73
	fixedSize                                   = 77
)

func listingFor(h *Header, state byte) listing {
	return listing{
		state: state, time: h.Time.UnixNano(), key: h.Key, session: places.Digest(h.Session),
		project: places.Digest(h.Project), projectID: h.projectID, traits: h.Kind.traits(), boot: h.boot, keep: h.keep,
	}
}

func (l *listing) appendTo(row []byte) []byte {
	row = fmt.Appendf(row, "%c%016x%016x%8.8s%8.8s%8.8s%8.8s%8.8s%04x",
		l.state, uint64(l.time), uint64(l.key.Began), l.key.ID, l.alias, l.session, l.project, l.projectID, uint16(l.traits))
	row = appendNumbers(row, l.work, l.routine, l.last, l.uptime, int64(l.keep))
	return append(appendTexts(append(append(row, '\t'), l.boot...), l.covers...), '\n')
}

// A rawListing is a listing as it is stored, without its newline.
type rawListing []byte

func (r rawListing) is(at int, value string) bool { return string(r[at:at+8]) == value }

func (r rawListing) hex(from, to int) (n int64) {
	for _, digit := range r[from:to] {
		n = n<<4 | int64(digit&0xf+9*(digit>>6))
	}
	return n
}

func (r rawListing) time() int64    { return r.hex(atTime, atBegan) }
func (r rawListing) key() Key       { return Key{r.hex(atBegan, atID), string(r[atID:atAlias])} }
func (r rawListing) traits() Traits { return Traits(r.hex(atTraits, fixedSize)) }

// overlaps reports whether a cover lies at, above or below a path. quoted is the
// path as it is stored, without the quotes.
func (r rawListing) overlaps(quoted []byte) bool {
	start := bytes.IndexByte(r, '"')
	for rest := []byte(r[max(start, 0):]); start >= 0 && len(rest) > 1; {
		var cover []byte
		cover, rest, _ = bytes.Cut(rest, []byte("\t"))
		short, long := cover[min(1, len(cover)):max(len(cover)-1, min(1, len(cover)))], quoted
		if len(short) > len(long) {
			short, long = long, short
		}
		if (len(short) <= 1 || len(long) == len(short) || long[len(short)] == '/') && bytes.HasPrefix(long, short) {
			return true
		}
	}
	return false
}

// mentions reports whether a cover has some text in it, as it is stored.
func (r rawListing) mentions(text string) bool { return bytes.Contains(r[fixedSize:], []byte(text)) }

func (r rawListing) parse() (listing, bool) {
	l := listing{state: r[0], time: r.time(), key: r.key(), traits: r.traits()}
	l.alias = strings.TrimSpace(string(r[atAlias:atSession]))
	l.session, l.project = string(r[atSession:atProject]), string(r[atProject:atProjectID])
	l.projectID = string(r[atProjectID:atTraits])
	f := fieldsOf(r)
	l.work, l.routine, l.last, l.uptime, l.keep = f.number(), f.number(), f.number(), f.number(), time.Duration(f.number())
	for l.boot = f.word(); f.rest != ""; {
		l.covers = append(l.covers, f.text())
	}
	return l, !f.bad
}

// cover adds a path to a listing's covers.
func (l *listing) cover(path string) {
	if path == "" || slices.ContainsFunc(l.covers, func(cover string) bool { return fsx.Within(path, cover) }) {
		return
	}
	if len(l.covers) == maxCovers {
		nearest := ""
		for _, cover := range l.covers {
			if common := fsx.Common(cover, path); len(common) > len(nearest) {
				nearest = common
			}
		}
		path, l.traits = nearest, l.traits|hasTree
	}
	covers := slices.DeleteFunc(l.covers, func(cover string) bool { return fsx.Within(cover, path) })
	if len(covers) < len(l.covers) {
		l.traits |= hasTree
	}
	l.covers = append(covers, path)
}

// scanCatalogue calls visit for each listing of an area, the latest first. It
// reports false if the catalogue is missing or damaged.
func scanCatalogue(a area, visit func(rawListing)) bool {
	fd, err := fsx.Open(fsx.Cwd, a.lines()+"/"+catalogueName, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	stat, _ := fsx.StatAt(fd, "")
	if _, ok := readTally(fd); !ok {
		return false
	}
	var rows []rawListing
	buffer := make([]byte, min(stat.Size, 256<<10))
	for end := stat.Size; end > int64(tallySize); {
		start := max(end-int64(len(buffer)), int64(tallySize)-1)
		n, _ := unix.Pread(fd, buffer[:end-start], start)
		first := bytes.IndexByte(buffer[:max(n, 0)], '\n')
		if first < 0 || first == n-1 {
			if int64(len(buffer)) >= stat.Size {
				return false
			}
			buffer = make([]byte, 2*len(buffer)) // a row may be longer than any buffer
			continue
		}
		rows = rows[:0]
		for rest := buffer[first+1 : n]; len(rest) > 0; {
			var row []byte
			if row, rest, _ = bytes.Cut(rest, []byte("\n")); len(row) > fixedSize && row[0] != listedCancelled {
				rows = append(rows, row)
			}
		}
		for _, row := range slices.Backward(rows) {
			visit(row)
		}
		end = start + int64(first) + 1
	}
	return true
}

// A catalogue is open and locked.
type catalogue struct {
	tally
	fd   int
	stat fsx.Stat
	// fresh is set if it had no tally: it is new, or was lost or damaged.
	fresh bool
}

// lockCatalogue creates it if need be.
func lockCatalogue(a area) (*catalogue, error) {
	path := a.lines() + "/" + catalogueName
	for {
		fd, err := openOwnFile(fsx.Cwd, path, unix.O_RDWR)
		if err != nil {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
		c := &catalogue{fd: fd}
		if err = fsx.Flock(fd, unix.LOCK_EX); err == nil || errors.Is(err, unix.ENOLCK) {
			c.stat, err = fsx.StatAt(fd, "")
		}
		if err == nil && c.stat.Links > 0 { // the last holder may have replaced or removed it
			var ok bool
			c.tally, ok = readTally(fd)
			c.fresh = !ok
			return c, nil
		}
		if c.close(); err != nil {
			return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
		}
	}
}

// openOwnFile opens or creates a private file, whatever the umask.
func openOwnFile(dir int, name string, flags int) (int, error) {
	fd, err := fsx.Open(dir, name, flags|unix.O_CREAT|unix.O_NONBLOCK, 0o600)
	if errors.Is(err, unix.EACCES) && fsx.Chmod(dir, name, 0o600) == nil {
		return fsx.Open(dir, name, flags|unix.O_NONBLOCK, 0)
	}
	return fd, err
}

func (c *catalogue) close() { unix.Close(c.fd) }

// add appends a listing, saves the tally, and returns where the listing begins.
func (c *catalogue) add(l *listing) (at int64, err error) {
	c.rows++
	if err := c.saveTally(); err != nil {
		return 0, err
	}
	at = max(c.stat.Size, int64(tallySize))
	row := l.appendTo(nil)
	n, err := unix.Pwrite(c.fd, row, at)
	if n != len(row) {
		_ = unix.Ftruncate(c.fd, at) // half a row would spoil the next
		return 0, errors.Join(err, unix.ENOSPC)
	}
	c.stat.Size = at + int64(n)
	return at, nil
}

func (c *catalogue) saveTally() error {
	_, err := unix.Pwrite(c.fd, c.bytes(), 0)
	return err
}

// expect brings the next tidying forward to the end of a time, at the latest.
func (t *tally) expect(after time.Duration) {
	t.due = min(t.due, time.Now().Add(min(after, math.MaxInt64/4)).UnixNano())
}

// replace swaps the catalogue for one of these listings. If that fails, as on a
// full disk, the old one stays, with the new tally.
func (c *catalogue) replace(a area, listings []listing) {
	c.rows, c.lines = int64(len(listings)), int64(len(listings))
	data := c.bytes()
	for i := range listings {
		data = listings[i].appendTo(data)
	}
	path := a.lines() + "/" + catalogueName
	fd, err := openOwnFile(fsx.Cwd, path+".new", unix.O_WRONLY|unix.O_TRUNC)
	if err == nil {
		err = errors.Join(fsx.Write(fd, data), unix.Close(fd))
	}
	if err != nil || unix.Rename(path+".new", path) != nil {
		_ = unix.Unlink(path + ".new")
		if !c.fresh {
			_ = c.saveTally()
		}
	}
}
