package history

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// SQLite plays whatever log it finds beside a database into it, and does not check that they
// belong together. So a database and its logs count as one file.

// The parts of a database.
const (
	mainFile = iota
	walFile
	journalFile
	partCount
)

const (
	// sharedSuffix is that of an index to the log, which SQLite makes again.
	sharedSuffix  = "-shm"
	databaseMagic = "SQLite format 3\x00"
	// largestReplayed bounds the databases that are compared with their logs played into them.
	largestReplayed = 512 << 20
)

var (
	partSuffixes = [partCount]string{"", "-wal", "-journal"}
	// A log begins so even if its database is encrypted.
	logMagics = [...]string{"\x37\x7f\x06\x82", "\x37\x7f\x06\x83", "\xd9\xd5\x05\xf9"}
)

// A database has the version of each part at one moment.
type database [partCount]store.Version

// databaseOf returns the path of the database that a file would be beside, by its name alone.
// For any other file it is the file's own.
func databaseOf(path string) string {
	for _, suffix := range []string{partSuffixes[walFile], partSuffixes[journalFile], sharedSuffix} {
		if base, ok := strings.CutSuffix(path, suffix); ok {
			return base
		}
	}
	return path
}

func headOf(path string) []byte {
	file, err := fsx.OpenFile(fsx.Cwd, path, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return nil
	}
	defer file.Close()
	head := make([]byte, len(databaseMagic))
	n, _ := file.ReadAt(head, 0)
	return head[:n]
}

func isLog(content []byte) bool {
	return slices.ContainsFunc(logMagics[:], func(magic string) bool { return bytes.HasPrefix(content, []byte(magic)) })
}

// isDatabaseNow reports whether there is a database at a path, or the log of one beside it.
func isDatabaseNow(path string) bool {
	if stat, err := fsx.Lstat(path); err == nil && stat.Mode.IsFile() && string(headOf(path)) == databaseMagic {
		return true
	}
	return slices.ContainsFunc(partSuffixes[walFile:], func(suffix string) bool { return isLog(headOf(path + suffix)) })
}

// databasesIn returns the paths of the databases that some changes are to.
func databasesIn(s *store.Store, changes []Change) fsx.PathSet {
	found := fsx.PathSet{}
	wasLog := func(v store.Version) bool {
		if !v.Mode.IsFile() || v.Size > largestReplayed {
			return false
		}
		content, _ := s.ReadContent(v)
		return isLog(content)
	}
	for _, c := range changes {
		path := databaseOf(c.Path)
		isBeside := path != c.Path
		mayBeDatabase := hasPages(c.Before.Mode, c.Before.Size) || hasPages(c.After.Mode, c.After.Size)
		if found[path] || (!isBeside && !mayBeDatabase) {
			continue
		}
		if isDatabaseNow(path) || (isBeside && (wasLog(c.Before) || wasLog(c.After))) {
			found[path] = true
		}
	}
	return found
}

// withLogs adds to some paths the other parts of each database among them, be it one that has gone.
func withLogs(s *store.Store, batches [][]Change, paths []string) []string {
	named := setOf(paths, databaseOf)
	parts := sync.OnceValue(func() []string { return slices.SortedFunc(slices.Values(partsOf(named)), fsx.ComparePaths) })
	var changes []Change
	for _, batch := range batches {
		for _, c := range batch {
			if named[databaseOf(c.Path)] {
				changes = append(changes, c)
			} else if c.Before.Whole && c.Before.Item != "" {
				changes = append(changes, insideTree(s, c, parts())...)
			}
		}
	}
	all := slices.Concat(paths, partsOf(databasesIn(s, changes)))
	slices.Sort(all)
	return slices.Compact(all)
}

// WithLogs adds to some paths those of the logs of each database that is at one.
func WithLogs(paths []string) []string {
	databases := fsx.PathSet{}
	for _, path := range paths {
		if stat, err := fsx.Lstat(path); err == nil && hasPages(stat.Mode, stat.Size) && isDatabaseNow(path) {
			databases[path] = true
		}
	}
	return slices.Concat(paths, partsOf(databases))
}

// MayBeDatabase reports whether there is one at a path, or seems to have been before some records.
func (h *History) MayBeDatabase(records []*store.Record, path string) bool {
	batches, _ := h.Read(records, []string{path})
	return isDatabaseNow(path) || slices.ContainsFunc(slices.Concat(batches...), func(c Change) bool {
		isLog := c.Path != path // Read adds only real ones
		return databaseOf(c.Path) == path && (isLog || hasPages(c.Before.Mode, c.Before.Size))
	})
}

// WithDatabases adds to the changes that a passing checkpoint has found each database of which only
// a log changed. That change is none, but it keeps the version that the log belongs to.
func WithDatabases(c *store.Checkpoint, changes []store.Change) []store.Change {
	has := setOf(changes, func(change store.Change) string { return change.Path })
	for _, change := range changes {
		path := databaseOf(change.Path)
		if has[path] || change.Path == path+sharedSuffix {
			continue
		}
		if e, _ := c.Lookup(path); e.Mode.IsFile() && e.IsKept() && isDatabaseNow(path) {
			has[path] = true
			changes = append(changes, store.Change{Path: path, Before: e.Version, After: e.Version, Flags: change.Flags})
		}
	}
	return changes
}

// hasChangedLog is for a database that the watch has kept, and that is needed for the same reason.
// A folding comes to its log first, as SQLite opens that later.
func (f *folding) hasChangedLog(path string) bool {
	log := path + partSuffixes[walFile]
	hasLog := func(batch []store.Change) bool { return batch[0].Path == log }
	return f.view.isSet(log) && !f.isCovered(path) && slices.ContainsFunc(f.batches, hasLog)
}

func hasPages(mode fsx.Mode, size int64) bool {
	return mode.IsFile() && size > 0 && size%smallestPage == 0
}

func partsOf(databases fsx.PathSet) (paths []string) {
	for path := range databases {
		for _, suffix := range partSuffixes {
			paths = append(paths, path+suffix)
		}
	}
	return paths
}

// samePart takes an empty log for none.
func samePart(part int, a, b store.Version) bool {
	areEmpty := a.Size == 0 && b.Size == 0
	return a.Same(b) || (part != mainFile && areEmpty)
}

// A replayer compares the versions of one database by what is in them.
type replayer struct {
	history *History
	path    string
	hashes  map[database]store.Hash
}

func newReplayer(h *History, path string) replayer {
	return replayer{h, path, map[database]store.Hash{}}
}

// same is true, too, where SQLite has only moved pages from the write-ahead log into the database.
func (r replayer) same(a, b database) bool {
	if a[mainFile].Mode != b[mainFile].Mode || !samePart(journalFile, a[journalFile], b[journalFile]) {
		return false
	}
	if a[mainFile].Same(b[mainFile]) && samePart(walFile, a[walFile], b[walFile]) {
		return true
	}
	hasLog := a[walFile].Size > 0 || b[walFile].Size > 0
	return hasLog && r.hash(a) != store.Hash{} && r.hash(a) == r.hash(b)
}

// hash is the zero Hash if the database cannot be read.
func (r replayer) hash(d database) store.Hash {
	if _, tried := r.hashes[d]; !tried && d[mainFile].Size+d[walFile].Size <= largestReplayed {
		r.hashes[d] = store.Hash{}
		file, err := r.history.Content(r.path, d[mainFile])
		wal, walErr := r.history.Content(r.path+partSuffixes[walFile], d[walFile])
		if err == nil && walErr == nil {
			r.hashes[d] = hashWithLog(file, wal)
		}
	}
	return r.hashes[d]
}

// database returns one on a side of a span. A log that has been written to unseen counts
// as none, and the database itself is then not known.
func (t *timeline) database(s span, side side, path string) (d database, known bool) {
	known = true
	for part, suffix := range partSuffixes {
		if v, sure := t.version(s, side, path+suffix); sure {
			d[part] = v
		} else if part == mainFile {
			known = false
		}
	}
	return d, known
}
