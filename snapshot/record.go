package snapshot

import (
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/regen"
	"safesh/internal/text"
)

// sums are the totals of some entries.
type sums struct {
	Counts
	bytes, disk int64
	regenerable int64 // the entries in generated folders that are not folders
	fingerprint uint64
	// linked is set by a file with several names, and irreplaceable by one that no tool may have made.
	linked, irreplaceable bool
}

func (s *sums) merge(t sums) {
	s.Total += t.Total
	s.Files += t.Files
	s.Dirs += t.Dirs
	s.Symlinks += t.Symlinks
	s.Other += t.Other
	s.bytes += t.bytes
	s.disk += t.disk
	s.regenerable += t.regenerable
	s.fingerprint += t.fingerprint
	s.linked = s.linked || t.linked
	s.irreplaceable = s.irreplaceable || t.irreplaceable
}

// recordEntry records one entry of the folder here.
func (w *worker) recordEntry(here *place, e fsx.Entry) {
	if w.admit(here, 1) {
		var s sums
		w.record(here, &e, &s)
		w.addSums(here, s)
	}
}

// recordFiles records entries of the open folder dir. Without sizes their listing says enough.
func (w *worker) recordFiles(here *place, dir int, files []fsx.Dirent) {
	if !w.admit(here, int64(len(files))) {
		return
	}
	var s sums
	for _, file := range files {
		e := fsx.Entry{Dir: dir, Name: file.Name, Stat: fsx.Stat{Mode: Kind(file.Type).mode()}}
		if w.options.Sizes {
			var err error
			if e.Stat, err = fsx.StatAt(dir, file.Name); err != nil {
				w.fail(&fs.PathError{Op: "lstat", Path: here.join(file.Name), Err: err})
				return
			}
		}
		w.record(here, &e, &s)
	}
	w.addSums(here, s)
}

// record adds an entry, whose Path it does not need, to the findings and to s.
func (w *worker) record(here *place, e *fsx.Entry, s *sums) {
	kind := kindOf(e.Stat.Mode)
	s.add(kind)
	s.fingerprint += hashEntry(here.hash, e.Name, kind)
	if w.options.List && w.seen.Load() <= listLimit {
		w.entries = append(w.entries, Entry{text.Raw(here.join(e.Name)), kind})
	}
	if !w.options.Sizes {
		return
	}
	s.disk += e.Stat.Disk
	if kind != Dir && !s.irreplaceable {
		s.irreplaceable = !regen.File(e.Name)
	}
	w.sample.add(sampled{here.depth, here.path, e.Name})
	switch {
	case strings.HasSuffix(e.Name, ".git") && filepath.Base(e.Name) == ".git": // a root's name is its path
		w.gitPaths.add(here.join(e.Name))
	case e.Name == "HEAD" && filepath.Base(here.path) != ".git" && isGitDir(e.Dir):
		w.gitPaths.add(here.path)
	}
	switch kind {
	case File:
		s.bytes += e.Stat.Size
		s.linked = s.linked || e.Stat.Links > 1
		if modified := time.Unix(0, e.Stat.Modified); !here.generated && w.newest.wants(Recent{Modified: modified}) {
			w.newest.add(Recent{here.join(e.Name), modified})
		}
	case Symlink:
		w.recordLink(here, e)
	}
}

func (w *worker) recordLink(here *place, e *fsx.Entry) {
	target, err := fsx.ReadLink(e.Dir, e.Name)
	link := Link{here.join(e.Name), target}
	if err != nil {
		w.fail(&fs.PathError{Op: "readlink", Path: link.Path, Err: err})
	} else if !fsx.Within(link.destination(), w.roots[here.root].Path) {
		w.outsideCount++
		w.outside.add(link)
	}
}

// addSums adds entries of the folder here to the totals, and tells of the progress.
func (w *walker) addSums(here *place, s sums) {
	if here.generated {
		s.regenerable = s.Total - s.Dirs
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.totals[here.root].merge(s)
	if here.top != nil {
		here.top.Bytes += s.bytes
	}
	if w.options.Progress != nil && time.Since(w.reported) >= progressEvery {
		w.options.Progress(w.seen.Load())
		w.reported = time.Now()
	}
}

// hashEntry hashes an entry's whole path and its type: FNV-1a from the hash of
// its folder, then a finalizer so that sums of similar names do not collide. A
// fingerprint is the sum of these, so it needs neither order nor a list.
func hashEntry(folder uint64, name string, kind Kind) uint64 {
	const prime = 0x100000001b3
	hash := (folder ^ 0xcbf29ce484222325 ^ uint64(kind)) * prime
	for i := range len(name) {
		hash = (hash ^ uint64(name[i])) * prime
	}
	hash = (hash ^ hash>>30) * 0xbf58476d1ce4e5b9
	hash = (hash ^ hash>>27) * 0x94d049bb133111eb
	return hash ^ hash>>31
}
