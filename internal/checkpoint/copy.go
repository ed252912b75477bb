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
	// smallObject is the size up to which a git object is copied rather than linked.
	smallObject = 16 << 10
	// Git is asked what it has only if there is more to copy than this.
	quickFiles, quickBytes = 2000, 32 << 20
)

// A candidate is a file whose content the checkpoint lacks.
type candidate struct {
	folder *folder
	index  int
	file   fsx.Entry
	root   string
	// fresh is set if it has changed since the last checkpoint, and rank says what comes first.
	fresh bool
	rank  int
	// linked is set once it is a git object that is to be linked.
	linked bool
}

func (c *candidate) entry() *store.Entry { return &c.folder.entries[c.index] }

// consider decides whether a file that is about to be added to a folder is to be copied.
func (r *reader) consider(f *folder, entry *store.Entry, e fsx.Entry, old store.Entry, unchanged bool) {
	// It may be only its mode that has changed, so what is kept stands until it is read again.
	isOldObject := old.Item != "" && old.Inode == e.Stat.Inode && old.Size == e.Stat.Size
	if !unchanged && old.IsKept() && (isOldObject || old.IsUntouched(entry.Version)) {
		entry.Version = entry.WithContentOf(old.Version)
		if isOldObject {
			return
		}
	}
	if !unchanged && old.IsUntouched(entry.Version) {
		entry.Tries = old.Tries
	}
	if unchanged && !r.mayFitNow(old) {
		return
	}
	settings := r.store.Settings
	switch {
	case config.Covers(settings.CheckpointSkip, r.store.Project, e.Path):
		entry.Left = leftSkipped
	case e.Stat.Size > settings.CopyMax && !isGitObject(e.Path):
		entry.Left = leftTooLarge
	case entry.Tries >= maxTries:
		entry.Left = leftLate
	default:
		e.Dir = fsx.Cwd
		e.Name = e.Path
		f.wanted = append(f.wanted, candidate{folder: f, index: len(f.entries), file: e, root: f.root, fresh: !unchanged && f.known})
		entry.Left = leftLate
		r.differs = true
	}
}

// mayFitNow reports whether a file that was left is worth another try, though it has not changed.
func (s *scan) mayFitNow(e store.Entry) bool {
	switch e.Left {
	case leftOverBudget:
		return s.checkpoint.Copied < s.budget.Files && s.checkpoint.Bytes+e.Size <= s.budget.Bytes
	case leftTooLarge:
		return e.Size <= s.store.Settings.CopyMax
	case leftSkipped:
		return len(s.store.Settings.CheckpointSkip) == 0
	case leftLate:
		return e.Tries < maxTries
	}
	return e.Left == leftFailed
}

// copyFiles copies what the budget and the time allow, and returns how many files that was.
func (s *scan) copyFiles() int {
	var wanted []candidate
	for _, f := range s.changed {
		wanted = append(wanted, f.wanted...)
	}
	if len(wanted) == 0 {
		return 0
	}
	copiers := s.copiersFor(wanted)
	s.rank(wanted)
	wanted = s.withinBudget(wanted, copiers)
	var copied atomic.Int64
	inParallel(len(wanted), func() func(int) {
		return func(i int) {
			if time.Now().Before(s.Deadline) && s.copyFile(&wanted[i], copiers[wanted[i].root]) {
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
		switch entry := c.entry(); {
		case failed && entry.Left == notLeft && entry.Packed:
			entry.Packed = false
			entry.Left = leftFailed
		case entry.Left != notLeft && entry.Packed: // its old content was not confirmed
			entry.Changed = 0
		}
	}
	return int(copied.Load())
}

// copiersFor has nil for a root whose content has nowhere to go.
func (s *scan) copiersFor(wanted []candidate) map[string]*store.Copier {
	copiers := map[string]*store.Copier{}
	for _, c := range wanted {
		if _, tried := copiers[c.root]; !tried {
			dir := cmp.Or(s.project, fsx.Parent(c.file.Path))
			stat, _ := fsx.Lstat(dir)
			copiers[c.root], _ = s.store.Copier(dir, stat.Volume, s.scratchOf)
		}
	}
	return copiers
}

// rank puts first what git does not have, and last what looks like a build's output.
func (s *scan) rank(wanted []candidate) {
	const notInGit, inGit, output = 0, 1, 2
	var bytes int64
	for _, c := range wanted {
		bytes += c.file.Stat.Size
	}
	if s.budget == repositoryBudget && (len(wanted) > quickFiles || bytes > quickBytes) {
		committed := s.committedFiles()
		for i := range wanted {
			path := wanted[i].file.Path[len(s.project)+1:]
			switch {
			case committed[path], isGitObject(wanted[i].file.Path):
				wanted[i].rank = inGit
			case slices.ContainsFunc(strings.Split(path, "/"), store.IsOutputName):
				wanted[i].rank = output
			default:
				wanted[i].rank = notInGit
			}
		}
	}
	slices.SortFunc(wanted, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.file.Stat.Size, b.file.Stat.Size))
	})
}

// committedFiles returns those that git has as they are, as far as it says so quickly.
func (s *scan) committedFiles() map[string]bool {
	args := []string{"ls-files", "-z", "-t", "--cached", "--modified"}
	listing, _ := git.Command{Dir: s.project, Args: args, Timeout: time.Second}.Output()
	committed := map[string]bool{}
	for row := range strings.SplitSeq(string(listing), "\x00") {
		if tag, path, ok := strings.Cut(row, " "); ok {
			committed[path] = tag == "H" // a modified file comes again, as C
		}
	}
	return committed
}

// withinBudget leaves out what does not fit. A file that has just changed is the likeliest
// to matter, so it may go a quarter over.
func (s *scan) withinBudget(wanted []candidate, copiers map[string]*store.Copier) (chosen []candidate) {
	used := s.checkpoint.Totals
	for _, f := range s.changed {
		count(&used, f.old, -1)
		count(&used, f.entries, 1)
	}
	for _, c := range wanted {
		entry, copier := c.entry(), copiers[c.root]
		if copier == nil {
			entry.Left = leftFailed
			continue
		}
		c.linked = entry.Size > smallObject && copier.CanLink() && isGitObject(c.file.Path)
		limit := s.budget
		if c.fresh {
			limit.Files += limit.Files / 4
			limit.Bytes += limit.Bytes / 4
		}
		switch {
		case c.linked, entry.Packed:
		case used.Copied >= limit.Files, used.Bytes+entry.Size > limit.Bytes:
			entry.Left = leftOverBudget
			continue
		case used.Bytes+entry.Size > copier.Room:
			entry.Left = leftFailed
			continue
		case isPlaceholder(c.file):
			entry.Left = leftPlaceholder
			continue
		default:
			used.Copied++
			used.Bytes += entry.Size
		}
		chosen = append(chosen, c)
	}
	return chosen
}

// isPlaceholder reports whether reading a file might download it.
func isPlaceholder(e fsx.Entry) bool {
	const inline = 4096 // a smaller file may lie in its inode
	if e.Stat.Disk > 0 || e.Stat.Size <= inline {
		return false
	}
	return runtime.GOOS == "darwin" || fsx.MountOfPath(e.Path).MayStall()
}

func (s *scan) copyFile(c *candidate, copier *store.Copier) bool {
	entry := c.entry()
	if c.linked {
		if v, err := copier.Link(c.file); err == nil {
			*entry = store.Entry{Name: entry.Name, Version: v}
			return true
		}
	}
	started := time.Now()
	v, stat, err := copier.Copy(c.file, s.Deadline)
	switch {
	case err == nil:
		*entry = store.Entry{Name: entry.Name, Version: v, Changed: s.stamp(stat)}
	case fsx.IsMissing(err):
		*entry = store.Entry{Name: entry.Name}
	case errors.Is(err, store.ErrLate):
		if time.Since(started) > time.Second {
			entry.Tries++
		}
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
		if totals.Entries += sign; entries[i].Packed {
			totals.Copied += sign
			totals.Bytes += sign * entries[i].Size
		}
	}
}
