package keep

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
)

// maxCovers bounds the paths in a listing. More are replaced by their folders.
const maxCovers = 12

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
	session            string // these four are digests
	project, projectID string
	area               string
	traits             Traits

	work, routine int64
	// last and uptime are the time of its latest operation, by two clocks.
	last, uptime int64
	boot         string
	epoch        int64
	keep         time.Duration
	// covers are paths at or above all that it touched.
	covers []string
}

// Where the fixed fields begin.
const (
	atTime, atBegan, atID, atAlias            = 1, 17, 33, 41
	atSession, atProject, atProjectID, atArea = 49, 57, 65, 73
	atTraits, fixedSize                       = 81, 85
)

func listingFor(h *Header, state byte) listing {
	return listing{
		state: state, time: h.Time.UnixNano(), key: h.Key, session: places.Digest(h.Session),
		project: places.Digest(h.Project), projectID: h.projectID, area: places.Digest(h.area),
		traits: h.Kind.traits(), boot: h.boot, epoch: h.epoch, keep: h.keep,
	}
}

func (l *listing) appendTo(row []byte) []byte {
	row = fmt.Appendf(row, "%c%016x%016x%8.8s%8.8s%8.8s%8.8s%8.8s%8.8s%04x", l.state, uint64(l.time), uint64(l.key.Began),
		l.key.ID, l.alias, l.session, l.project, l.projectID, l.area, uint16(l.traits))
	row = appendNumbers(row, l.work, l.routine, l.last, l.uptime, int64(l.keep), l.epoch)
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
	l.projectID, l.area = string(r[atProjectID:atArea]), string(r[atArea:atTraits])
	f := fieldsOf(r)
	l.work, l.routine, l.last, l.uptime, l.keep = f.number(), f.number(), f.number(), f.number(), time.Duration(f.number())
	l.epoch = f.number()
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

// noSession is the session of a line whose record is damaged.
var noSession = places.Digest("")

// asOf takes from an older listing whose line it was, if the record no longer says.
func (l listing) asOf(older listing) listing {
	if l.session == noSession && older.session != "" {
		l.session, l.project, l.projectID = older.session, older.project, older.projectID
	}
	return l
}
