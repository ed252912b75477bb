package history

import (
	"errors"
	"io/fs"
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// ErrInUse is for a database that a process has open. No Force overcomes it, as that process
// would go on to write pages of one version into the other.
var ErrInUse = errors.New("a program has this database open. Stop that, and repeat this")

var errDatabaseUnknown = errors.New("only its log was kept, and it has been written to since")

// joinDatabases replaces all changes to the parts of each database with one batch, which leads
// from the database as it was to its parts as they are now. If that may not be, there is none.
func (p *planner) joinDatabases(batches [][]Change) [][]Change {
	all := slices.Concat(batches...)
	databases := databasesIn(p.store, all)
	if len(databases) == 0 {
		return batches
	}
	// A tree has its logs with it, and so has a folder that is renamed.
	trees, renamed := layoutOf(all).trees, p.foldersGoingBack(batches)
	maps.DeleteFunc(databases, func(path string, _ bool) bool {
		isOnlyCarried := renamed.isOnlyCarrying(path) && renamed.isOnlyCarrying(path+partSuffixes[walFile])
		return trees.Covers(path) || isOnlyCarried
	})
	spans := map[string][]span{}
	oldestBatch := map[string]int{}
	for i := range batches {
		batches[i] = slices.DeleteFunc(batches[i], func(c Change) bool {
			path := databaseOf(c.Path)
			if databases[path] && c.Path != path+sharedSuffix {
				spans[path] = addOlder(spans[path], c)
				oldestBatch[path] = i
			}
			return databases[path]
		})
	}
	left := versionsByInode{}
	for _, c := range all {
		left[c.After.Inode] = append(left[c.After.Inode], c.After)
	}
	t := &timeline{store: p.store, folder: "/", oldest: p.oldest()}
	for _, path := range slices.Sorted(maps.Keys(spans)) {
		batches[oldestBatch[path]] = append(batches[oldestBatch[path]], p.rewindDatabase(t, path, spans[path], left)...)
	}
	return batches
}

// rewindDatabase takes one back over some spans, which come newest first. left has what the steps have left at any path.
func (p *planner) rewindDatabase(t *timeline, path string, spans []span, left versionsByInode) []Change {
	var now database
	for part, suffix := range partSuffixes {
		now[part] = p.view.hashedAt(path + suffix)
	}
	whole := p.wholeChange(path, spans)
	replayer := newReplayer(p.history, path)
	wanted, cause := p.wantedDatabase(t, replayer, now, spans)
	isRewrite := wanted[mainFile].Exists() && now[mainFile].Exists() && !whole.Flags.Has(store.Routine)
	mayBeServers := whole.Flags.Has(store.Doubtful) && isInUse(path)
	p.rewrites = p.rewrites || (isRewrite && !mayBeServers)
	switch {
	case errors.Is(cause, errDatabaseUnknown):
		p.report(&p.Missed, whole, cause)
	case cause != nil:
		p.leave(whole, cause)
	case replayer.same(wanted, now):
		p.Already++
	case isInUse(path):
		p.leave(whole, ErrInUse)
	default:
		return p.changesOfParts(whole, wanted, now, spans[len(spans)-1], left)
	}
	return nil
}

// changesOfParts leads from one database to another, unless a part of the first cannot be had.
func (p *planner) changesOfParts(whole Change, wanted, now database, oldest span, left versionsByInode) (changes []Change) {
	path := whole.Path
	for part, suffix := range partSuffixes {
		c := Change{Change: store.Change{Path: path + suffix, Before: wanted[part], After: now[part], Flags: whole.Flags}, Record: whole.Record}
		if c.Before.Same(c.After) {
			continue
		}
		c.Missed = oldest.changes[c.Path].Missed
		wasMoved := slices.ContainsFunc(left[c.Before.Inode], c.Before.IsUntouched)
		if !wasMoved && !p.findWanted(c, &Action{Path: c.Path, Now: c.After, Want: c.Before}) {
			return nil
		}
		changes = append(changes, c)
	}
	shared := store.Change{Path: path + sharedSuffix, After: p.view.hashedAt(path + sharedSuffix), Flags: whole.Flags | store.Routine}
	return append(changes, Change{Change: shared, Record: whole.Record})
}

// wholeChange stands for all that some spans did to a database, so that its parts share their flags.
func (p *planner) wholeChange(path string, spans []span) Change {
	whole := Change{Record: spans[0].record}
	whole.Path = path
	whole.Before.Mode = unix.S_IFREG
	for _, s := range spans {
		for _, c := range s.changes {
			whole.Flags |= c.Flags &^ store.Routine
			if c.Path == path {
				whole.Before = c.Before
			}
		}
	}
	if p.store.IsRoutinePath(path, whole.Before) {
		whole.Flags |= store.Routine
	}
	if p.named.Covers(path) {
		whole.Flags &^= store.Doubtful
	}
	return whole
}

func (p *planner) wantedDatabase(t *timeline, r replayer, now database, spans []span) (wanted database, cause error) {
	wanted = now
	for _, s := range spans {
		before, known := t.database(s, atStart, r.path)
		after, _ := t.database(s, atEnd, r.path)
		isForced := p.Force || (!before[mainFile].Exists() && p.named[r.path])
		switch {
		case !known:
			return wanted, errDatabaseUnknown
		case isForced, wanted == database{}, isBetween(wanted, before, after), r.same(wanted, after):
			wanted = before
		case r.same(wanted, before), r.same(before, after):
		case !after[mainFile].Exists() && wanted[mainFile].Exists():
			return wanted, fs.ErrExist
		default:
			return wanted, ErrChanged
		}
	}
	return wanted, nil
}

// isBetween reports whether each part is as in one of two databases, as after an undo that was cut short.
func isBetween(d, a, b database) bool {
	for part := range d {
		if !samePart(part, d[part], a[part]) && !samePart(part, d[part], b[part]) {
			return false
		}
	}
	return true
}

// isInUse reports whether a process has a part of a database open. Where that cannot be told, as on macOS
// and for another user's file, a lock shows it: SQLite holds one for as long as it has a write-ahead log open.
func isInUse(path string) bool {
	return slices.ContainsFunc(append(partSuffixes[:], sharedSuffix), func(suffix string) bool {
		return fsx.IsOpen(path+suffix) || isLocked(path+suffix)
	})
}

func isLocked(path string) bool {
	file, err := fsx.OpenFile(fsx.Cwd, path, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return false
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}
