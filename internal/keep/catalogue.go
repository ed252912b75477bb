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
)

const (
	catalogueName = "catalogue"
	tallyFormat   = "safesh 2 %016x %016x %016x %016x %016x %016x %016x\n"
	tallySize     = len("safesh 2 ") + 7*17
)

// A tally is the head of a catalogue: enough to tell, without reading more, that
// nothing has to be released yet. Tidying makes it exact.
type tally struct {
	lines, rows int64
	// work and routine are bytes on disk, of which outside are outside the budget.
	work, routine, outside int64
	// due is when to tidy, in Unix nanoseconds.
	due int64
	// sorted is the offset up to which the listings are in the order of their times.
	sorted int64
}

func (t tally) bytes() []byte {
	return fmt.Appendf(nil, tallyFormat, max(t.lines, 0), t.rows, max(t.work, 0), max(t.routine, 0), t.outside, t.due, t.sorted)
}

func readTally(fd int) (t tally, ok bool) {
	var head [tallySize]byte
	n, _ := unix.Pread(fd, head[:], 0)
	rest, ok := strings.CutPrefix(string(head[:max(n, 0)]), "safesh 2 ")
	words := strings.Fields(rest)
	if !ok || n != tallySize || len(words) != 7 {
		return tally{}, false
	}
	for i, field := range []*int64{&t.lines, &t.rows, &t.work, &t.routine, &t.outside, &t.due, &t.sorted} {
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

// scanCatalogue calls visit for each listing of an area, the latest first. It
// may leave out those that are older than one for which visit returns false. It
// reports false if the catalogue is missing or damaged.
func scanCatalogue(a area, visit func(rawListing) bool) bool {
	fd, err := fsx.Open(fsx.Cwd, a.lines()+"/"+catalogueName, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	stat, _ := fsx.StatAt(fd, "")
	t, ok := readTally(fd)
	if !ok {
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
			if !visit(row) && end <= t.sorted {
				return true
			}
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

// replace swaps the catalogue for one of these listings, the oldest first. If that
// fails, as on a full disk, the old one stays, with the new tally.
func (c *catalogue) replace(a area, listings []listing) {
	c.rows, c.lines = int64(len(listings)), int64(len(listings))
	data := make([]byte, tallySize)
	for i := range listings {
		data = listings[i].appendTo(data)
	}
	next := c.tally
	next.sorted = int64(len(data))
	copy(data, next.bytes())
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
