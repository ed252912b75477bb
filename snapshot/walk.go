package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/regen"
)

// walkLimit is the number of entries at which every walk stops.
const walkLimit = 5_000_000

// The errors of a walk that went past WalkOptions.MaxEntries, or walkLimit.
var (
	ErrTooMany   = errors.New("more entries than max_entries")
	ErrWalkLimit = errors.New("more than 5 million entries, the limit of a walk")
)

// WalkOptions say how much a walk finds out. The zero value reads only names
// and types, which is all that a fingerprint needs.
type WalkOptions struct {
	// Sizes calls lstat on each entry, and fills in the whole Tree.
	Sizes bool
	// MaxEntries ends the walk with ErrTooMany. 0 means no limit.
	MaxEntries int64
	// ExemptGenerated keeps folders that a tool regenerates out of MaxEntries.
	ExemptGenerated bool
	// List fills in Tree.Entries, unless there are more than listLimit.
	List bool
	// Progress is told the number of entries so far, during a long walk.
	Progress func(entries int64)
}

// Walk surveys one root.
func Walk(ctx context.Context, root Root, options WalkOptions) (Tree, error) {
	return WalkAll(ctx, []Root{root}, options)
}

// WalkAll surveys roots, none of which lies inside another. Any entry that
// cannot be read is an error. Memory does not grow with the number of entries.
func WalkAll(ctx context.Context, roots []Root, options WalkOptions) (Tree, error) {
	w := &walker{options: options, roots: roots, totals: make([]rootTotals, len(roots))}
	w.ctx, w.fail = context.WithCancelCause(ctx)
	defer w.fail(nil)
	workers := make([]*worker, min(runtime.GOMAXPROCS(0), 8)+1)
	w.idle = make(chan *worker, len(workers))
	for i := range workers {
		workers[i] = &worker{walker: w, findings: newFindings()}
		w.idle <- workers[i]
	}
	stopProgress := w.reportProgress()
	first := <-w.idle
	known := map[string]bool{}
	for i := 0; i < len(roots) && w.ctx.Err() == nil; i++ {
		generated := options.ExemptGenerated && regen.Inside(roots[i].Path, known)
		first.visit(&place{root: i, generated: generated}, unix.AT_FDCWD, []fsx.Dirent{{Name: roots[i].Path}})
	}
	w.idle <- first
	w.running.Wait()
	stopProgress()
	if err := context.Cause(w.ctx); err != nil {
		return Tree{}, err
	}
	return w.tree(workers), nil
}

type walker struct {
	ctx     context.Context
	fail    context.CancelCauseFunc
	options WalkOptions
	roots   []Root
	totals  []rootTotals
	idle    chan *worker
	running sync.WaitGroup
	seen    atomic.Int64
	counted atomic.Int64 // toward MaxEntries
}

type rootTotals struct {
	entries, dirs, bytes atomic.Int64
	regenerable, blocks  atomic.Int64
	// linked is set by a file with several names, and work by one that no tool may have made.
	linked, work atomic.Bool
	fingerprint  atomic.Uint64
}

// A worker has its own findings, so that no entry needs a lock.
type worker struct {
	*walker
	findings
	buffer     []byte
	linkBuffer [unix.PathMax]byte
}

// A place is a folder in a walk. The place of a root itself has no path.
type place struct {
	root      int
	path      string
	depth     int
	hash      uint64
	generated bool
	share     *share // the folder near the top that this one counts toward
}

func (p *place) join(name string) string {
	if p.path == "" {
		return name
	}
	return p.path + "/" + name
}

func (w *walker) reportProgress() (stop func()) {
	if w.options.Progress == nil {
		return func() {}
	}
	done := make(chan struct{})
	var reporting sync.WaitGroup
	reporting.Go(func() {
		ticker := time.NewTicker(500 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				w.options.Progress(w.seen.Load())
			}
		}
	})
	return func() { close(done); reporting.Wait() }
}

// divide visits entries of an open folder, step at a time. Whenever another worker
// is idle it gets half of those that are left, so that work changes hands seldom.
func (w *worker) divide(here *place, folder *handle, entries []fsx.Dirent, step int) {
	for len(entries) > 0 {
		select {
		case other := <-w.idle:
			theirs := entries[len(entries)/2:]
			entries = entries[:len(entries)/2]
			folder.users.Add(1)
			here.share.join()
			w.running.Go(func() {
				for rest := range slices.Chunk(theirs, step) {
					other.visit(here, folder.fd, rest)
				}
				other.leave(here.share)
				folder.release()
				w.idle <- other
			})
		default:
		}
		n := min(step, len(entries))
		w.visit(here, folder.fd, entries[:n])
		entries = entries[n:]
	}
}

func (w *worker) enter(parent *place, parentFD int, name string, hash uint64) {
	here := &place{
		root: parent.root, path: parent.join(name), depth: parent.depth + 1, hash: hash,
		generated: parent.generated, share: parent.share,
	}
	folder, err := openFolder(parentFD, name)
	if err != nil {
		w.fail(&fs.PathError{Op: "open", Path: here.path, Err: err})
		return
	}
	defer folder.release()
	if w.options.ExemptGenerated && !here.generated {
		here.generated = regen.Folder(parentFD, name)
	}
	if w.options.Sizes && here.depth == 2 && len(w.roots) == 1 {
		here.share = &share{path: here.path}
		here.share.join()
		defer w.leave(here.share)
	}
	if w.buffer == nil {
		w.buffer = make([]byte, 32<<10)
	}
	for w.ctx.Err() == nil {
		entries, err := fsx.ReadSome(folder.fd, w.buffer)
		if err != nil {
			w.fail(&fs.PathError{Op: "read", Path: here.path, Err: err})
		}
		if len(entries) == 0 {
			return
		}
		// Only a folder, or many files to lstat, is worth another worker's time.
		files, folders := entries[:0], []fsx.Dirent(nil)
		for _, entry := range entries {
			if Kind(entry.Type) == Dir {
				folders = append(folders, entry)
			} else {
				files = append(files, entry)
			}
		}
		if w.options.Sizes && len(files) >= 500 {
			w.divide(here, folder, files, 250)
		} else {
			w.visit(here, folder.fd, files)
		}
		w.divide(here, folder, folders, 1)
	}
}

// visit records entries of one folder, and enters those that are folders.
func (w *worker) visit(here *place, fd int, entries []fsx.Dirent) {
	if !w.admit(here, int64(len(entries))) {
		return
	}
	var fingerprint uint64
	var bytes, blocks, dirs int64
	var linked, work bool
	sample := w.sample.wants(sampled{here.depth, here.path, ""})
	for _, entry := range entries {
		stat, known := facts{kind: Kind(entry.Type)}, entry.Type != 0
		if w.options.Sizes && known { // so it came from a listing
			stat, known = measure(fd, entry.Name)
		}
		if !known {
			var err error
			if stat, err = lstatAt(fd, entry.Name); err != nil {
				w.fail(&fs.PathError{Op: "lstat", Path: here.join(entry.Name), Err: err})
				return
			}
		}
		entry.Type = uint8(stat.kind)
		hash := hashEntry(here.hash, entry)
		fingerprint += hash
		w.counts.add(Kind(entry.Type))
		if w.options.List && w.seen.Load() <= listLimit {
			w.entries = append(w.entries, Entry{here.join(entry.Name), Kind(entry.Type)})
		}
		if w.options.Sizes {
			bytes += w.note(here, fd, entry, &stat, sample)
			blocks += stat.blocks
			linked = linked || stat.linked
			work = work || stat.kind != Dir && !regen.File(entry.Name)
		}
		if Kind(entry.Type) == Dir && w.ctx.Err() == nil {
			dirs++
			w.enter(here, fd, entry.Name, hash)
		}
	}
	totals := &w.totals[here.root]
	totals.entries.Add(int64(len(entries)))
	totals.dirs.Add(dirs)
	if here.generated {
		totals.regenerable.Add(int64(len(entries)) - dirs)
	}
	totals.bytes.Add(bytes)
	totals.blocks.Add(blocks)
	totals.linked.CompareAndSwap(false, linked)
	totals.work.CompareAndSwap(false, work)
	totals.fingerprint.Add(fingerprint)
	if here.share != nil {
		here.share.bytes.Add(bytes)
	}
}

// admit counts entries against the limits.
func (w *walker) admit(here *place, n int64) bool {
	if w.seen.Add(n) > walkLimit {
		w.fail(ErrWalkLimit)
	}
	if !here.generated && w.counted.Add(n) > w.options.MaxEntries && w.options.MaxEntries > 0 {
		w.fail(ErrTooMany)
	}
	return w.ctx.Err() == nil
}

// hashEntry hashes an entry's whole path and its type: FNV-1a from the hash of
// its folder, then a finalizer so that sums of similar names do not collide. A
// fingerprint is the sum of these, so it needs neither order nor a list.
func hashEntry(folder uint64, entry fsx.Dirent) uint64 {
	const prime = 0x100000001b3
	hash := (folder ^ 0xcbf29ce484222325 ^ uint64(entry.Type)) * prime
	for i := range len(entry.Name) {
		hash = (hash ^ uint64(entry.Name[i])) * prime
	}
	hash = (hash ^ hash>>30) * 0xbf58476d1ce4e5b9
	hash = (hash ^ hash>>27) * 0x94d049bb133111eb
	return hash ^ hash>>31
}

// note records what the summary shows of an entry, and returns its size. stat
// is valid for a regular file.
func (w *worker) note(here *place, fd int, entry fsx.Dirent, stat *facts, sample bool) int64 {
	if sample && w.sample.wants(sampled{here.depth, here.path, entry.Name}) {
		w.sample.add(sampled{here.depth, here.path, strings.Clone(entry.Name)})
	}
	if strings.HasSuffix(entry.Name, ".git") && (Kind(entry.Type) == Dir || filepath.Base(entry.Name) == ".git") {
		w.gitDirs.add(gitDir(here.join(entry.Name)))
	}
	switch Kind(entry.Type) {
	case File:
		if !here.generated && w.newest.wants(Recent{Modified: stat.modified}) {
			w.newest.add(Recent{here.join(entry.Name), stat.modified})
		}
		return stat.size
	case Symlink:
		n, err := unix.Readlinkat(fd, entry.Name, w.linkBuffer[:])
		if err != nil {
			w.fail(&fs.PathError{Op: "readlink", Path: here.join(entry.Name), Err: err})
			break
		}
		link := Link{here.join(entry.Name), string(w.linkBuffer[:n])}
		if !Within(link.destination(), w.roots[here.root].Path) {
			w.outsideCount++
			w.outside.add(link)
		}
	}
	return 0
}
