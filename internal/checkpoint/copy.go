package checkpoint

import (
	"cmp"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"safesh/internal/config"
	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

const (
	// maxTries is how many checkpoints run out of time on a file before it is given up.
	maxTries = 3
	// writeBack is how long a write through a mapping may leave a file's times as an earlier
	// one set them: until the kernel has written the page.
	writeBack = 40 * time.Second
	// smallObject is the size up to which a git object is copied rather than linked.
	smallObject = 16 << 10
	// leastClone is the size from which a file is worth a clone.
	leastClone = 1 << 20
	// Git's index is read only if there is more to copy than this.
	quickFiles, quickBytes = 2000, 32 << 20
)

// A candidate is a file whose content the checkpoint lacks.
type candidate struct {
	folder *folder
	index  int
	file   fsx.Entry
	root   string
	// copier is nil if there is no place to copy it to.
	copier *store.Copier
	// fresh is set if it has changed since the last checkpoint, and rank says what comes first.
	fresh bool
	rank  int
	// adds is the least that it is likely to add to the store: a file's versions share their chunks.
	adds int64
	// linked is set once it is a git object that is to be linked.
	linked bool
}

func (c *candidate) entry() *store.Entry { return &c.folder.entries[c.index] }

// consider decides whether a file that is about to be added to a folder is to be copied.
func (r *reader) consider(f *folder, entry *store.Entry, e fsx.Entry, old store.Entry, unchanged bool) {
	if unchanged && !r.hasNewRules && !r.mayFitNow(old) {
		return
	}
	settings := r.store.Settings
	r.differs = true
	if config.Covers(settings.CheckpointSkip, r.store.Project, e.Path) || r.isSkippedInOtherProject(e.Path) {
		entry.Version = store.VersionOf(e)
		entry.Left = leftSkipped
		return
	}
	// It may be only its mode that has changed, so what is kept stands until it is read again.
	isSameFile := old.Inode == e.Stat.Inode && old.Size == e.Stat.Size
	isOldObject := old.Item != "" && isSameFile && isGitObject(e.Path)
	if old.IsKept() && (isOldObject || old.IsUntouched(entry.Version)) {
		entry.Version = entry.WithContentOf(old.Version)
		if isOldObject || (unchanged && old.Left == notLeft) {
			return
		}
	}
	if old.IsUntouched(entry.Version) {
		entry.Tries = old.Tries
	}
	entry.Left = leftLate
	if entry.Tries < maxTries {
		e.Dir = fsx.Cwd
		e.Name = e.Path
		c := &candidate{folder: f, index: len(f.entries), file: e, root: f.root, fresh: !unchanged && f.known, adds: e.Stat.Size}
		if old.Packed {
			c.adds = max(e.Stat.Size-old.Size, 0)
		}
		f.wanted = append(f.wanted, c)
	}
}

// isSkippedInOtherProject is for a line that has gone there from its own.
func (s *scan) isSkippedInOtherProject(path string) bool {
	return s.project != "" && s.project != s.store.Project && config.Covers(s.store.Settings.CheckpointSkip, s.project, path)
}

// mayFitNow reports whether a file that was left is worth another try, though it has not changed.
func (s *scan) mayFitNow(e store.Entry) bool {
	switch e.Left {
	case leftOverBudget:
		return s.checkpoint.Copied < s.budget.Files && s.checkpoint.Bytes+e.Size <= s.budget.Bytes
	case leftNoRoom:
		return s.project != "" && s.fits(s.room(), s.checkpoint.Bytes, &candidate{adds: e.Size}, e.Size)
	case leftLate:
		return e.Tries < maxTries
	}
	return e.Left == leftFailed
}

// fits reports whether there is room for a file, in a checkpoint of so many bytes.
func (s *scan) fits(room store.Room, used int64, c *candidate, size int64) bool {
	return c.adds <= max(room.More-s.spared(c), 0) && used+size <= room.Total
}

// spared is the part of keep_max that a file has to leave for those that change from now on.
func (s *scan) spared(c *candidate) int64 {
	if c.fresh {
		return 0
	}
	return s.store.Settings.KeepMax / 5
}

// copyFiles copies what the budget and the time allow, and returns how many files that was.
func (s *scan) copyFiles() int {
	var wanted []*candidate
	for _, f := range s.changed {
		wanted = append(wanted, f.wanted...)
	}
	if len(wanted) == 0 {
		return 0
	}
	if s.project != "" && !s.KeepsAll {
		s.makeRoomFor(wanted)
	}
	copiers := s.assignCopiers(wanted)
	s.rank(wanted)
	wanted = s.withinBudget(wanted)
	var copied atomic.Int64
	inParallel(len(wanted), func() func(int) {
		return func(i int) {
			if time.Now().Before(s.Deadline) && s.copyFile(wanted[i]) {
				if n := copied.Add(1); s.Progress != nil {
					s.Progress(n)
				}
			}
		}
	})
	failed := false
	for _, copier := range copiers {
		if copier != nil && copier.Flush() != nil {
			failed = true
		}
	}
	for _, c := range wanted {
		if entry := c.entry(); failed && entry.Left == notLeft && entry.Packed {
			entry.Packed = false
			entry.Left = leftFailed
		}
	}
	return int(copied.Load())
}

// makeRoomFor has nothing released for a file that would not be copied in any case.
func (s *scan) makeRoomFor(wanted []*candidate) {
	room := s.room()
	room.More = room.AtBest
	var bytes, spared int64
	for _, c := range wanted {
		if !s.isTooLarge(c) && s.fits(room, 0, c, c.file.Stat.Size) {
			bytes += c.file.Stat.Size
			spared = max(spared, s.spared(c))
		}
	}
	s.store.MakeRoomFor(min(min(bytes, s.budget.Bytes)+spared, room.AtBest))
}

// assignCopiers gives the files of each root one copier, and returns them all.
func (s *scan) assignCopiers(wanted []*candidate) map[string]*store.Copier {
	copiers := map[string]*store.Copier{}
	for _, c := range wanted {
		if _, tried := copiers[c.root]; !tried {
			copiers[c.root], _ = s.newCopier(c)
		}
		c.copier = copiers[c.root]
	}
	return copiers
}

func (s *scan) newCopier(c *candidate) (*store.Copier, error) {
	if s.project != "" {
		return s.store.Copier(s.project)
	}
	return s.store.ScratchCopier(fsx.Parent(c.file.Path), c.root, s.scratchOf)
}

// rank puts first what the line names or git does not have, and last what looks like a build's output.
func (s *scan) rank(wanted []*candidate) {
	const named, nearlyNamed, inGit, output = -2, -1, 1, 2 // the rest keep rank 0
	var bytes int64
	for _, c := range wanted {
		bytes += c.file.Stat.Size
	}
	isMuch := int64(len(wanted)) > min(quickFiles, s.budget.Files) || bytes > min(quickBytes, s.budget.Bytes, s.store.Settings.KeepMax/2)
	if s.isRepository && isMuch && len(wanted) > 1 {
		own, common := git.Folders(s.project)
		index, _ := git.ReadIndex(own, git.FormatOf(common))
		for _, c := range wanted {
			path := c.file.Path[len(s.project)+1:]
			switch {
			case isStaged(index, path, c.file.Stat), isGitObject(c.file.Path):
				c.rank = inGit
			case slices.ContainsFunc(strings.Split(path, "/"), store.IsOutputName):
				c.rank = output
			}
		}
	}
	first := fsx.PathSet{}
	for _, path := range s.First {
		first[path] = true
	}
	for _, c := range wanted {
		isSettingsFile := s.project == "" && fsx.Parent(c.file.Path) == c.root && strings.HasPrefix(c.entry().Name, ".") // as in home
		if first[c.file.Path] || isSettingsFile {
			c.rank = named
		} else if first.Covers(c.file.Path) || c.file.Path == c.root {
			c.rank = nearlyNamed
		}
	}
	slices.SortFunc(wanted, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.file.Stat.Size, b.file.Stat.Size))
	})
}

// isStaged reports whether git is likely to have a file as it is.
func isStaged(index git.Index, path string, stat fsx.Stat) bool {
	return slices.ContainsFunc(index.At(path), func(e git.IndexEntry) bool {
		return e.Describes(time.Unix(0, stat.Modified), stat.Size)
	})
}

// withinBudget leaves out what does not fit. A file that has just changed is the likeliest
// to matter, so it may go a quarter over.
func (s *scan) withinBudget(wanted []*candidate) (chosen []*candidate) {
	used := s.checkpoint.Totals
	for _, f := range s.changed {
		count(&used, f.old, -1)
		count(&used, f.entries, 1)
	}
	for _, c := range wanted {
		entry := c.entry()
		if c.copier == nil {
			entry.Left = leftFailed
			continue
		}
		c.linked = entry.Size > smallObject && c.copier.CanLink() && isGitObject(c.file.Path)
		limit := s.budget
		if c.fresh {
			limit.Files += limit.Files / 4
			limit.Bytes += limit.Bytes / 4
		}
		switch {
		case c.linked:
		case isPlaceholder(c.file):
			entry.Left = leftPlaceholder
			continue
		case s.isTooLarge(c):
			s.cloneOrLeave(c, leftTooLarge)
			continue
		case entry.Packed:
		case used.Copied >= limit.Files, used.Bytes+entry.Size > limit.Bytes:
			s.cloneOrLeave(c, leftOverBudget)
			continue
		case !s.fits(c.copier.Room, used.Bytes, c, entry.Size):
			entry.Left = leftNoRoom
			continue
		default:
			used.Copied++
			used.Bytes += entry.Size
			c.copier.Room.More -= c.adds
		}
		chosen = append(chosen, c)
	}
	return chosen
}

func (s *scan) isTooLarge(c *candidate) bool {
	return c.file.Stat.Size > s.store.Settings.CopyMax && !isGitObject(c.file.Path)
}

// cloneOrLeave is for a file that is not to be copied. A clone takes no time, and no room
// until the file changes.
func (s *scan) cloneOrLeave(c *candidate, left uint8) {
	entry, disk := c.entry(), c.file.Stat.Disk
	entry.Version = store.VersionOf(c.file)
	entry.Left = left
	if disk < leastClone || disk > c.copier.Room.More-s.spared(c) || time.Now().After(s.Deadline) {
		return
	}
	if v, err := c.copier.Clone(c.file); err == nil {
		entry.Version = v
		entry.Left = notLeft
		c.copier.Room.More -= disk
	}
}

// isPlaceholder reports whether reading a file might download it.
func isPlaceholder(e fsx.Entry) bool {
	const inline = 4096 // a smaller file may lie in its inode
	if e.Stat.Disk > 0 || e.Stat.Size <= inline {
		return false
	}
	return runtime.GOOS == "darwin" || fsx.MountOfPath(e.Path).MayStall()
}

func (s *scan) copyFile(c *candidate) bool {
	entry := c.entry()
	if c.linked {
		if v, err := c.copier.Link(c.file); err == nil {
			*entry = store.Entry{Name: entry.Name, Version: v}
			return true
		}
	}
	started := time.Now()
	v, stat, err := c.copier.Copy(c.file, s.Deadline)
	switch {
	case err == nil:
		*entry = store.Entry{Name: entry.Name, Version: v, Changed: s.stamp(stat)}
		if s.began-stat.Changed < int64(writeBack) && fsx.IsOpenForWriting(c.file.Path) {
			entry.Changed = 0
		}
	case fsx.IsMissing(err):
		*entry = store.Entry{Name: entry.Name}
	case errors.Is(err, store.ErrLate):
		if time.Since(started) > time.Second {
			entry.Tries++
		}
	case errors.Is(err, store.ErrNoRoom):
		entry.Left = leftNoRoom
	case errors.Is(err, fs.ErrPermission):
		entry.Left = leftUnreadable
	default:
		entry.Left = leftFailed
	}
	return err == nil
}

// count adds entries to a checkpoint's totals, or with -1 takes them away.
func count(totals *store.Totals, entries []store.Entry, sign int64) {
	for i := range entries {
		totals.Entries += sign
		if entries[i].Packed {
			totals.Copied += sign
			totals.Bytes += sign * entries[i].Size
		}
	}
}
