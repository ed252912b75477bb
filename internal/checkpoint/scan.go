package checkpoint

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/regen"
	"safesh/internal/store"
)

// maxWorkers bounds the goroutines that read at once.
const maxWorkers = 8

// A scan is one look at some trees.
type scan struct {
	Options
	store      *store.Store
	checkpoint *store.Checkpoint
	budget     Budget
	// project is "" for the paths that a step names, and scratchOf is then that step.
	project, scratchOf string
	isRepository       bool

	// began is by the clock that stamps files.
	began int64
	// aboveFirst has the folders on the way to the paths in First, which may go over the budget.
	aboveFirst fsx.PathSet
	// hasNewRules is set if the settings that leave files out are not those of the last scan.
	hasNewRules bool
	// room is what a project's checkpoint could take when the scan began.
	room       func() store.Room
	entries    atomic.Int64
	incomplete atomic.Bool

	mu sync.Mutex
	// changed has the folders whose listings may differ, each after the one that it is in.
	changed []*folder
	// unread has those that could not be looked at.
	unread fsx.PathSet
}

// A visit is a folder that is to be looked at.
type visit struct {
	path string
	// root is that of its tree, and volume the root's.
	root   string
	volume fsx.Volume
	// sameNames is set if it has not changed itself, so that it need not be listed.
	sameNames bool
	// known is set if the last checkpoint knew what was in it, if only nothing.
	known bool
	// hasNewRights is set if it or a folder above has another mode or owner. An earlier scan
	// may then have been told of a change below, and could not get there.
	hasNewRights bool
	// size is what the folder takes itself.
	size int64
}

// A folder is one whose listing may differ.
type folder struct {
	visit
	old, entries []store.Entry
	// wanted has the entries that are to be copied.
	wanted []*candidate
}

func (s *scan) run(roots []string) Result {
	started := time.Now()
	s.store.WorksAt(roots)
	roots = s.forgetRemounted(roots)
	isFirst := len(s.checkpoint.Entries("")) == 0
	s.unread = fsx.PathSet{}
	s.aboveFirst = fsx.PathSet{}
	for _, path := range s.First {
		s.aboveFirst.AddAbove(path)
	}
	s.began = fsx.StampClock()
	rules := strings.Join(append([]string{strconv.FormatInt(s.store.Settings.CopyMax, 10)}, s.store.Settings.CheckpointSkip...), "\x00")
	s.hasNewRules = rules != s.checkpoint.Rules
	s.entries.Store(s.checkpoint.Totals.Entries)
	// Shallow folders come first, so that they are the ones within the budget.
	for level := s.readRoots(roots); len(level) > 0; {
		var next []visit
		inParallel(len(level), func() func(int) {
			r := &reader{scan: s}
			return func(i int) {
				below, ok := r.read(level[i])
				s.mu.Lock()
				defer s.mu.Unlock()
				next = append(next, below...)
				if !ok {
					s.unread[level[i].path] = true
				}
			}
		})
		level = next
	}
	checked := time.Since(started)
	s.followMovedFolders()
	copied := s.copyFiles()
	result := s.compare()
	if s.checkpoint.IsDamaged() { // what it lacks has passed for new
		s.checkpoint.Reset()
		s.changed = nil
		s.Only = nil
		return s.run(roots)
	}
	result.IsFirst = isFirst
	result.Copied = copied
	result.Checked = checked
	if result.Incomplete = s.incomplete.Load(); !result.Incomplete {
		s.checkpoint.Rules = rules
	}
	return result
}

// inParallel calls a worker for each number below n. newWorker makes one for each goroutine.
func inParallel(n int, newWorker func() func(i int)) {
	const perWorker = 4
	var next atomic.Int64
	work := func() {
		worker := newWorker()
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			worker(i)
		}
	}
	var group sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers, n/perWorker) - 1 {
		group.Go(work)
	}
	work()
	group.Wait()
}

// readRoots treats the roots as the entries of a folder with no path.
func (s *scan) readRoots(roots []string) (below []visit) {
	r := &reader{scan: s}
	f := &folder{old: s.checkpoint.Entries("")}
	for _, root := range slices.Sorted(slices.Values(roots)) {
		old, known := store.FindEntry(f.old, root)
		stat, err := fsx.Lstat(root)
		if fsx.IsMissing(err) {
			f.entries = append(f.entries, store.Entry{Name: root})
			continue
		}
		f.visit = visit{root: root, volume: stat.Volume, known: known}
		e := fsx.Entry{Dir: fsx.Cwd, Name: root, Path: root, Stat: stat}
		if err == nil && r.isOfHistory(e) {
			below = r.add(f, e, old, below)
		} else if known {
			f.entries = append(f.entries, old)
		}
	}
	f.visit = visit{}
	s.changed = append(s.changed, f)
	return below
}

// A reader is one goroutine of a scan. It uses its buffers again for each folder that is as it was.
type reader struct {
	*scan
	old, entries []store.Entry
	names        []string
	differs      bool
}

// read looks at a folder's entries, and returns the folders among them. One that cannot
// be read stays as the checkpoint has it.
func (r *reader) read(v visit) (below []visit, ok bool) {
	listing, wasListed := r.checkpoint.Listing(v.path)
	if time.Now().After(r.Deadline) {
		r.leaveOut(wasListed)
		return nil, false
	}
	if !wasListed && !r.aboveFirst[v.path] && !r.mayList(v) {
		return nil, false
	}
	dir, err := fsx.OpenDir(fsx.Cwd, v.path)
	if err != nil {
		return nil, false
	}
	defer unix.Close(dir)
	f := &folder{visit: v, old: listing.AppendTo(r.old[:0]), entries: r.entries[:0]}
	names, ok := r.namesIn(dir, f, wasListed)
	if !ok {
		return nil, false
	}
	r.differs = !wasListed
	rest := f.old
	for _, name := range names {
		for len(rest) > 0 && rest[0].Name < name {
			rest = rest[1:]
		}
		var old store.Entry
		if len(rest) > 0 && rest[0].Name == name {
			old = rest[0]
		}
		stat, err := fsx.StatAt(dir, name)
		isSettled := !old.Mode.IsDir() && old.Left == notLeft && !r.hasNewRules
		if err == nil && isSettled && old.Matches(stat) {
			f.entries = append(f.entries, old)
			continue
		}
		e := fsx.Entry{Dir: dir, Name: name, Path: fsx.Join(v.path, name), Stat: stat}
		if err == nil && (old.Matches(stat) || r.isOfHistory(e)) {
			below = r.add(f, e, old, below)
		} else if err != nil && !fsx.IsMissing(err) {
			if !wasListed {
				return nil, false // or what is in it would pass for new when it can be seen
			}
			if old.Exists() {
				f.entries = append(f.entries, old)
			}
		}
	}
	if !r.differs && len(f.entries) == len(f.old) {
		r.old = f.old
		r.entries = f.entries
		return below, true
	}
	r.old = nil
	r.entries = nil
	r.mu.Lock()
	r.changed = append(r.changed, f)
	r.mu.Unlock()
	return below, true
}

// mayList reports whether a folder that has no listing is likely to fit the budget. The last
// tenth is for new folders, or each scan would list all the others only to find that they do not fit.
func (s *scan) mayList(v visit) bool {
	const leastEntryBytes = 256 // of a folder's own size, generously
	entries := s.entries.Load()
	if !v.known && entries > s.budget.Entries-s.budget.Entries/10 {
		return false
	}
	return entries+v.size/leastEntryBytes <= s.budget.Entries
}

// leaveOut notes that a folder was passed over. That matters if the checkpoint claims to know it.
func (s *scan) leaveOut(wasListed bool) {
	if wasListed {
		s.incomplete.Store(true)
	}
}

// namesIn returns a folder's names in order, unless they are over the budget.
func (r *reader) namesIn(dir int, f *folder, wasListed bool) (names []string, ok bool) {
	if f.sameNames && wasListed {
		r.names = r.names[:0]
		for i := range f.old {
			r.names = append(r.names, f.old[i].Name)
		}
		return r.names, true
	}
	names, err := fsx.ReadNames(dir)
	if err != nil {
		return nil, false
	}
	limit := r.budget.Entries
	if wasListed || r.aboveFirst[f.path] { // what is known stays known, within reason
		limit *= 2
	}
	if more := int64(len(names) - len(f.old)); r.scan.entries.Add(more) > limit && more > 0 {
		r.scan.entries.Add(-more)
		r.leaveOut(wasListed)
		return nil, false
	}
	slices.Sort(names)
	return names, true
}

// isOfHistory is false for what is safesh's own, and for what only a running program gives a meaning.
func (r *reader) isOfHistory(e fsx.Entry) bool {
	switch e.Stat.Mode.Type() {
	case unix.S_IFDIR:
		return !store.IsAreaName(e.Name) && !strings.HasPrefix(e.Name, store.TrialStem) && !r.store.Owns(e.Path)
	case unix.S_IFREG, unix.S_IFLNK, unix.S_IFIFO:
		return e.Name != store.TempName
	}
	return false
}

// add gives a folder one entry, and adds that to below if it is a folder to look into.
func (r *reader) add(f *folder, e fsx.Entry, old store.Entry, below []visit) []visit {
	entry, unchanged := old, old.Matches(e.Stat)
	if !unchanged {
		entry = store.Entry{Name: e.Name, Version: store.VersionOf(e), Changed: r.stamp(e.Stat)}
		r.differs = true
	}
	isApart := e.Stat.Volume.Mount != f.volume.Mount
	switch {
	case e.Stat.Mode.IsDir():
		wasListed := r.checkpoint.IsListed(e.Path)
		if !unchanged && !isApart {
			entry.Attributes = fsx.FolderAttributes(e)
		}
		if isApart || (f.volume.Mount == 0 && e.Stat.Volume != f.volume) {
			entry.Left = leftMount
		} else if !unchanged && e.Path != r.project && regen.Folder(e.Dir, e.Name) {
			entry.Left = leftRoutine
		}
		mayHaveLostWork := r.AfterStep || old.Modified != entry.Modified
		if entry.Left == leftRoutine && wasListed && mayHaveLostWork {
			entry.Left = notLeft
			entry.Changed = 0
		}
		hasNewRights := f.hasNewRights || old.Mode != entry.Mode || !old.SameOwner(entry.Version)
		canWait := unchanged && wasListed && !hasNewRights && !r.matters(e.Path)
		if entry.Left == notLeft && !canWait {
			known := wasListed || (f.known && !old.Mode.IsDir())
			below = append(below, visit{e.Path, f.root, f.volume, unchanged, known, hasNewRights, e.Stat.Size})
		}
	case isApart:
		entry.Left = leftMount
	case e.Stat.Mode.IsFile():
		r.consider(f, &entry, e, old, unchanged)
	}
	f.entries = append(f.entries, entry)
	return below
}

// matters reports whether a folder has to be looked into even if it has not changed itself.
func (s *scan) matters(dir string) bool { return s.Only == nil || s.hasNewRules || s.Only(dir) }

// stamp returns an entry's ctime, or 0 if it could change again and keep that.
func (s *scan) stamp(stat fsx.Stat) int64 {
	const coarsest = int64(2 * time.Second)
	settled := stat.Changed
	if stat.Changed%int64(time.Second) == 0 {
		settled += coarsest
	}
	if settled >= s.began {
		return 0
	}
	return stat.Changed
}
