package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

const (
	lockSuffix = ".lock"
	// scratchSuffix is for the checkpoint of the paths that a running step names.
	scratchSuffix = ".named"
)

// An Entry is a name in a folder of a checkpoint.
type Entry struct {
	Name string
	Version
	// Changed is its ctime, or 0 if it was so young that a later change might not show in that.
	Changed int64
	// Left says why a file was not copied or a folder not listed, in package checkpoint's
	// terms. Tries counts the checkpoints that ran out of time while they copied it.
	Left, Tries uint8
}

// Matches reports whether an entry is sure to be as it was.
func (e *Entry) Matches(stat fsx.Stat) bool {
	if e.Changed != stat.Changed || e.Changed == 0 {
		return false
	}
	sameFile := e.Inode == stat.Inode && e.Mode == stat.Mode
	sameSize := e.Size == stat.Size || !stat.Mode.IsFile()
	return sameFile && sameSize && e.Modified == stat.Modified
}

// A Listing is the entries of one folder in the order of their names, encoded.
type Listing string

// NewListing encodes entries that are in order.
func NewListing(entries []Entry) Listing {
	var e encoder
	for i := range entries {
		e.text(entries[i].Name)
		e.version(entries[i].Version)
		e.number(entries[i].Changed - entries[i].Modified)
		e.number(int64(entries[i].Tries)<<4 | int64(entries[i].Left))
	}
	return Listing(e.data)
}

// AppendTo decodes the entries.
func (l Listing) AppendTo(entries []Entry) []Entry {
	for d := (decoder{data: string(l)}); d.more(); {
		entries = append(entries, d.entry())
	}
	return entries
}

// find returns the entry with a name, or the zero Entry.
func (l Listing) find(name string) Entry {
	for d := (decoder{data: string(l)}); d.more(); {
		if e := d.entry(); e.Name == name {
			return e
		}
	}
	return Entry{}
}

func (d *decoder) entry() Entry {
	e := Entry{Name: d.text(), Version: d.version()}
	e.Changed = e.Modified + d.number()
	both := d.number()
	e.Left = uint8(both & 0xf)
	e.Tries = uint8(both >> 4)
	return e
}

// Totals are what a checkpoint knows of itself.
type Totals struct {
	// Entries counts them all. Copied and Bytes are for the files whose content is kept.
	Entries, Copied, Bytes int64
	// Newest is the name of the latest record at the time of the last scan that found a change.
	Newest string
	// Rules stands for the settings by which files were left out.
	Rules string
	// Locations stands for the places in their file systems at which the roots were.
	Locations string
	// Monitor is the token of a monitor, up to which every change is in the checkpoint, or "".
	Monitor string
	// Slow counts the scans in a row that took long. SlowFor is the time
	// that the quickest of them took, and SlowAt is when the latest was.
	Slow, SlowFor, SlowAt int64
}

// A Checkpoint is the state of some trees when they were last scanned. It has a listing for each
// folder's path. Under "" are the roots, named by their paths.
type Checkpoint struct {
	Totals
	snapshot *snapshot
	// updated has the folders that have been set or dropped since the snapshot, and unsaved
	// those of them that the file lacks.
	updated map[string]folderUpdate
	unsaved []string
	saved   Totals
	decoded map[string][]Entry
	// hasSearched is set by the first Lookup in a folder.
	hasSearched bool

	path string
	lock *os.File
	// size is the file's, or 0 if it has to be written anew.
	size int
}

type folderUpdate struct {
	listing  Listing
	isListed bool
}

func checkpointName(project string) string {
	sum := sha256.Sum256([]byte(project))
	return hex.EncodeToString(sum[:8])
}

// HomeFolder returns that of the state folder's area.
func (s *Store) HomeFolder() string { return s.homeArea().root }

// HasCheckpoint reports whether a folder has been a project lately.
func (s *Store) HasCheckpoint(project string) bool {
	return slices.ContainsFunc(s.areas(), func(a area) bool { return fsx.Exists(a.path(checkpointsDir, checkpointName(project))) })
}

// ProjectsLacking returns those that are still there, and no longer have a file of their checkpoints that passes a test.
func (s *Store) ProjectsLacking(isWanted func(path string) bool) (projects []string) {
	for _, file := range checkpointPaths(s.homeArea()) {
		c := readCheckpoint(file)
		for _, root := range c.Entries("") {
			lacksOne := false
			c.EachFile(func(path string, _ Entry) {
				lacksOne = lacksOne || (isWanted(path) && s.MayTouch(root.Name) && !fsx.Exists(path))
			})
			if lacksOne && fsx.Exists(root.Name) {
				projects = append(projects, root.Name)
			}
		}
		c.Close()
	}
	return projects
}

// NewCheckpoint returns an empty one that has no file, and so cannot be saved.
func NewCheckpoint() *Checkpoint {
	return &Checkpoint{snapshot: &snapshot{}, updated: map[string]folderUpdate{}, decoded: map[string][]Entry{}}
}

// IsDamaged reports whether a listing has been found missing from the file.
func (c *Checkpoint) IsDamaged() bool { return c.snapshot.damaged.Load() }

// Reset empties the checkpoint.
func (c *Checkpoint) Reset() {
	c.snapshot.close()
	empty := NewCheckpoint()
	empty.path = c.path
	empty.lock = c.lock
	*c = *empty
}

// LockCheckpoint returns a project's, which is empty if there is none. No other process
// changes it until Close. It waits so long for another that has it, and releases the store meanwhile.
func (s *Store) LockCheckpoint(project string, limit time.Duration) (*Checkpoint, error) {
	a, err := s.primary(nil)
	if err != nil {
		return nil, err
	}
	path := a.path(checkpointsDir, checkpointName(project))
	c, err := lockCheckpoint(path, 0)
	if errors.Is(err, fsx.ErrLocked) { // its holder may be waiting for a compaction, and that for this process
		s.Release()
		c, err = lockCheckpoint(path, limit)
	}
	if err != nil {
		return nil, err
	}
	if err := s.use(a); err != nil {
		c.Close()
		return nil, err
	}
	_ = os.Chtimes(path+lockSuffix, time.Time{}, time.Now()) // that says when it was last in use
	return c, nil
}

func lockCheckpoint(path string, limit time.Duration) (*Checkpoint, error) {
	lock, err := lockFile(path+lockSuffix, unix.LOCK_EX, limit)
	if err != nil {
		return nil, err
	}
	c := readCheckpoint(path)
	c.lock = lock
	return c, nil
}

// Scratch returns the checkpoint of the paths that a step names. It goes when the step ends.
func (j *Journal) Scratch() *Checkpoint {
	if !j.IsThere() {
		return NewCheckpoint()
	}
	return readCheckpoint(j.path(scratchSuffix))
}

// Listing returns that of a folder, if it was listed. It may be called by several goroutines.
func (c *Checkpoint) Listing(dir string) (Listing, bool) {
	if u, isUpdated := c.updated[dir]; isUpdated {
		return u.listing, u.isListed
	}
	return c.snapshot.listing(dir)
}

// IsListed is Listing for a caller that needs no entries.
func (c *Checkpoint) IsListed(dir string) bool {
	if u, isUpdated := c.updated[dir]; isUpdated {
		return u.isListed
	}
	_, found := c.snapshot.rowsFrom(folderKey(dir))
	return found
}

// listings yields each folder that was listed. The caller may Set it.
func (c *Checkpoint) listings() iter.Seq2[string, Listing] {
	return func(yield func(string, Listing) bool) {
		for dir, u := range c.updated {
			if u.isListed && !yield(dir, u.listing) {
				return
			}
		}
		for row := range slices.Chunk(c.snapshot.index, indexRowSize) {
			dir, listing, ok := c.snapshot.folderAt(row)
			if _, isUpdated := c.updated[dir]; ok && !isUpdated && !yield(dir, listing) {
				return
			}
		}
	}
}

// Set gives a folder a new listing.
func (c *Checkpoint) Set(dir string, listing Listing) { c.update(dir, folderUpdate{listing, true}) }

// Drop forgets the listing of a folder.
func (c *Checkpoint) Drop(dir string) { c.update(dir, folderUpdate{}) }

func (c *Checkpoint) update(dir string, u folderUpdate) {
	c.updated[dir] = u
	delete(c.decoded, dir)
	c.unsaved = append(c.unsaved, dir)
}

// Entries returns those of a folder, which the caller must not change.
func (c *Checkpoint) Entries(dir string) []Entry {
	entries, ok := c.decoded[dir]
	if !ok {
		listing, _ := c.Listing(dir)
		entries = listing.AppendTo(nil)
		c.decoded[dir] = entries
	}
	return entries
}

// EachFile visits every regular file that it lists.
func (c *Checkpoint) EachFile(visit func(path string, e Entry)) { c.eachFileIn("", visit) }

func (c *Checkpoint) eachFileIn(dir string, visit func(path string, e Entry)) {
	for _, e := range c.Entries(dir) {
		if path := EntryPath(dir, e.Name); e.Mode.IsDir() {
			c.eachFileIn(path, visit)
		} else if e.Mode.IsFile() {
			visit(path, e)
		}
	}
}

// FindEntry looks for a name among the entries of a folder.
func FindEntry(entries []Entry, name string) (Entry, bool) {
	i, found := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int { return cmp.Compare(e.Name, name) })
	if !found {
		return Entry{}, false
	}
	return entries[i], true
}

// Lookup returns what was at a path, which may be nothing. known is false if the
// checkpoint cannot tell. A folder that is not listed is Whole.
func (c *Checkpoint) Lookup(path string) (e Entry, known bool) {
	for above := range fsx.Upwards(path) {
		e, known = FindEntry(c.Entries(""), above)
		if !known && above != "/" && c.IsListed(fsx.Parent(above)) {
			e = c.entryIn(fsx.Parent(above), filepath.Base(above))
			known = true
		}
		switch {
		case c.IsDamaged():
			return Entry{}, false
		case known && above == path:
			e.Whole = e.Mode.IsDir() && !c.IsListed(path)
			return e, true
		case known: // there is nothing in what is no folder, and who knows what in one that is not listed
			return Entry{}, !e.Mode.IsDir()
		}
	}
	return Entry{}, false
}

// entryIn builds no list of a folder's entries for the first question. An rm of one file has no other.
func (c *Checkpoint) entryIn(dir, name string) Entry {
	if _, isDecoded := c.decoded[dir]; !isDecoded && !c.hasSearched {
		c.hasSearched = true
		listing, _ := c.Listing(dir)
		return listing.find(name)
	}
	e, _ := FindEntry(c.Entries(dir), name)
	return e
}

// Close lets other processes have the checkpoint. It cannot be read afterwards.
func (c *Checkpoint) Close() {
	c.snapshot.close()
	c.lock.Close() // it may be nil
}

// EntryPath returns the path of an entry in a listing.
func EntryPath(dir, name string) string {
	if dir == "" {
		return name
	}
	return fsx.Join(dir, name)
}

// checkpointPaths lists the files of the checkpoints in some areas.
func checkpointPaths(areas ...area) (paths []string) {
	for _, a := range areas {
		for _, name := range list(a.path(checkpointsDir)) {
			if !strings.Contains(name, ".") {
				paths = append(paths, a.path(checkpointsDir, name))
			}
		}
	}
	return paths
}

// errNeeded says that a checkpoint is all that a running step knows of its beginning.
var errNeeded = errors.New("a running step needs it")

// neededCheckpoints has the names of those that running steps began with. That of a run is
// false: a run may last for days, and its steps take their own.
func (s *Store) neededCheckpoints() map[string]bool {
	needed := map[string]bool{}
	for _, j := range s.Journals() {
		for _, project := range j.Projects {
			name := checkpointName(string(project))
			needed[name] = needed[name] || j.Kind != Run
		}
	}
	return needed
}

// dropCheckpoint removes one that no step needs. A step begins while it holds the lock.
func (s *Store) dropCheckpoint(path string, limit time.Duration) error {
	lock, err := lockFile(path+lockSuffix, unix.LOCK_EX, limit)
	if err != nil {
		return err
	}
	defer lock.Close()
	if s.neededCheckpoints()[filepath.Base(path)] {
		return errNeeded
	}
	_ = unix.Unlink(path + draftSuffix)
	if err := unix.Unlink(path); err != nil && !fsx.IsMissing(err) {
		return fsx.PathError("remove", path, err)
	}
	return fsx.PathError("remove", path+lockSuffix, unix.Unlink(path+lockSuffix))
}

// forgetContent leaves a checkpoint with only the status of some files, and has the next scan
// copy them again.
func forgetContent(file string, limit time.Duration, chosen func(path string, v Version) bool) error {
	c, err := lockCheckpoint(file, limit)
	if err != nil {
		return err
	}
	defer c.Close()
	return c.forgetContent(chosen)
}

func (c *Checkpoint) forgetContent(chosen func(path string, v Version) bool) error {
	var entries []Entry
	for dir, listing := range c.listings() {
		entries = listing.AppendTo(entries[:0])
		for i, e := range entries {
			if !e.Mode.IsFile() || !chosen(EntryPath(dir, e.Name), e.Version) {
				continue
			}
			if e.Packed {
				c.Copied--
				c.Bytes -= e.Size
			}
			entries[i] = Entry{Name: e.Name, Version: e.WithContentOf(Version{Size: e.Size, Disk: e.Disk})}
		}
		if forgotten := NewListing(entries); forgotten != listing {
			c.Set(dir, forgotten)
			c.Monitor = ""
			c.size = 0
		}
	}
	return c.Save()
}
