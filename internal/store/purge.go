package store

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/text"
)

// A Scope narrows a purge.
type Scope struct {
	// Path leaves only what is at or below it, also inside kept trees.
	Path string
	// IsDatabase is set if Path may be one. Only then is NAME-journal a part of it, as people use that name too.
	IsDatabase bool
	Routine    bool
	// Checkpoints makes it reach into those too, and into running steps.
	Checkpoints bool
}

// partSuffixes are those of a file itself, and of the ones that SQLite keeps beside a database, which have its content.
var partSuffixes = [...]string{"", "-wal", "-journal", "-shm"}

func (scope Scope) covers(path string, v Version) bool {
	suffix, isBeside := strings.CutPrefix(path, scope.Path)
	isPart := isBeside && v.Mode.IsFile() && slices.Contains(partSuffixes[:], suffix)
	if suffix == "-journal" && !scope.IsDatabase {
		isPart = false
	}
	return scope.Path == "" || fsx.Within(path, scope.Path) || isPart
}

// A Purge is what was erased.
type Purge struct {
	// Steps counts those of which something was, and Disk is its bytes as they were.
	Steps int
	Disk  int64
	// Copies counts the files that checkpoints had.
	Copies   int
	Failures []error
}

// Purge erases for good what some records keep. No dead byte stays in any pack. step is
// called as the erasing goes on, and may be nil.
func (s *Store) Purge(records iter.Seq[*Record], scope Scope, step func() bool) (p Purge) {
	fail := func(err error) {
		if err != nil {
			p.Failures = append(p.Failures, err)
		}
	}
	unlock, err := s.lockTidying(time.Minute)
	if err != nil {
		return Purge{Failures: []error{err}}
	}
	purged := map[string]bool{}
	for _, r := range slices.Collect(records) {
		entry, err := s.purgeRecord(r, scope)
		fail(err)
		if len(entry.Roots) > 0 || r.Damage != nil {
			purged[r.ID] = true
			p.Disk += entry.Bytes
			s.Log(entry)
		}
	}
	if scope.Checkpoints {
		fail(s.purgeCheckpoints(scope, &p.Copies))
		fail(s.purgeJournals(scope))
	}
	if s.realState != "" {
		_ = unix.Unlink(s.homeArea().path(quietName)) // which has a line's text, and no ID to be named by
		if scope.Checkpoints && scope.Path == "" {
			_ = unix.Unlink(s.homeArea().path(expiredName)) // as a rule there is none
		}
	}
	fail(s.scrub())
	unlock()
	fail(s.emptyTrash(step))
	if s.realState != "" {
		s.removeIfEmpty(s.homeArea())
	}
	p.Steps = len(purged)
	return p
}

func (s *Store) purgeRecord(r *Record, scope Scope) (journal.Entry, error) {
	changes, err := r.ReadChanges()
	if scope.Path == "" && !scope.Routine {
		return logEntry(journal.Purged, r, changes, func(Change) bool { return true }), s.rewrite(r, nil)
	}
	if err != nil {
		return journal.Entry{}, nil // what cannot be read cannot be told apart
	}
	inScope := func(c Change) bool { return !scope.Routine || c.Flags.Has(Routine) }
	goes := func(c Change) bool { return inScope(c) && scope.covers(c.Path, c.Before) }
	entry := logEntry(journal.Purged, r, changes, goes)
	var failures []error
	inTrees := false
	for i, c := range changes {
		holdsPath := c.Before.Whole && fsx.Within(scope.Path, c.Path)
		if !inScope(c) || goes(c) || !holdsPath {
			continue
		}
		for _, suffix := range partSuffixes {
			inside, found := s.EntryInTree(c.Before, scope.Path[len(c.Path):]+suffix)
			if !found || !scope.covers(scope.Path+suffix, VersionOf(inside)) {
				continue
			}
			weight := s.Weigh(inside)
			failures = append(failures, fsx.Erase(inside, nil))
			changes[i].Before.Files -= weight.Files
			changes[i].Before.Size -= weight.Size
			changes[i].Before.Disk -= weight.Disk
			entry.Roots = append(entry.Roots, text.Raw(scope.Path+suffix))
			entry.Bytes += weight.Disk
			inTrees = true
		}
	}
	if inTrees || slices.ContainsFunc(changes, goes) {
		failures = append(failures, s.rewrite(r, forget(changes, goes, func(Change) bool { return false }, "it was purged")))
	}
	return entry, errors.Join(failures...)
}

// purgeCheckpoints makes them forget what is in a scope. A file that
// is still there is copied again by the next.
func (s *Store) purgeCheckpoints(scope Scope, copies *int) error {
	var failures []error
	var formerly string
	inScope := func(file string, v Version) bool {
		goes := v.IsKept() && (scope.covers(file, v) || scope.covers(fsx.Rebase(file, formerly, s.Project), v))
		if goes {
			*copies++
		}
		return goes
	}
	for _, file := range checkpointPaths(s.areas()...) {
		if !fsx.CanChange(fsx.Cwd, fsx.Parent(file)) {
			continue
		}
		formerly = s.projectsNameIn(file)
		if scope.Path != "" || s.dropCheckpoint(file, lockLimit) != nil {
			failures = append(failures, forgetContent(file, lockLimit, inScope))
		}
	}
	formerly = s.Project
	for _, j := range s.Journals() {
		if j.HasScratch && j.IsWritable() { // the copies themselves go when its step ends
			c := j.Scratch()
			failures = append(failures, c.forgetContent(inScope))
			c.Close()
		}
	}
	return errors.Join(failures...)
}

// projectsNameIn returns the path that the project has in a checkpoint. It may have been renamed since.
func (s *Store) projectsNameIn(checkpoint string) string {
	c := readCheckpoint(checkpoint)
	defer c.Close()
	project, _ := fsx.EntryAt(s.Project)
	for _, root := range c.Entries("") {
		if root.SameInode(VersionOf(project)) {
			return root.Name
		}
	}
	return s.Project
}

// purgeJournals does so for the steps that are running, which then count it as missed.
func (s *Store) purgeJournals(scope Scope) error {
	goes := func(event Event) bool {
		holdsContent := event.Before.Packed || event.Before.Item != ""
		return holdsContent && scope.covers(event.Path, event.Before)
	}
	var failures []error
	for _, j := range s.Journals() {
		if !j.IsWritable() || !slices.ContainsFunc(j.Events(), goes) {
			continue
		}
		err := j.Freeze()
		if err == nil {
			events := j.Events()
			for i, event := range events {
				if goes(event) {
					events[i].Before.Packed = false
					events[i].Before.Item = ""
					events[i].Missed = "it was purged"
				}
			}
			_, err = j.Fold(Header{}, nil, events)
		}
		j.Close()
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// Scrub erases all content that nothing names any more, as after a shred. If it cannot
// now, the next tidying does.
func (s *Store) Scrub() error {
	unlock, err := s.lockTidying(lockLimit)
	if err != nil {
		s.writeUsage(usage{Scrub: true})
		return err
	}
	defer unlock()
	return errors.Join(s.scrub(), s.emptyTrash(nil))
}

func (s *Store) scrub() error {
	err := s.compact(s.takeInventory().live, 0, lockLimit)
	s.writeUsage(usage{Scrub: err != nil})
	return err
}

// A Usage is how much the records keep.
type Usage struct {
	Steps int
	Disk  int64
}

// Usage reads every record's header.
func (s *Store) Usage() (u Usage) {
	seen := map[string]bool{}
	for r := range s.Records() {
		if r.Files > 0 || r.Bytes > 0 || r.Damage != nil {
			seen[r.ID] = true
			u.Disk += r.Bytes
		}
	}
	u.Steps = len(seen)
	return u
}

// CopiesOf returns the other paths under which some version of a file is kept: its copies,
// and the names that it had before. It does not look into kept trees.
func (s *Store) CopiesOf(file string) []string {
	contents, files := map[Hash]bool{}, map[uint64]Version{}
	s.eachPacked(func(path string, v Version) {
		if path == file {
			contents[v.Hash] = true
			files[v.Inode] = v
		}
	})
	if len(contents) == 0 {
		return nil
	}
	others := fsx.PathSet{}
	s.eachPacked(func(path string, v Version) {
		if path != file && (contents[v.Hash] || v.SameInode(files[v.Inode])) {
			others[path] = true
		}
	})
	return slices.Sorted(maps.Keys(others))
}

// eachPacked visits each version that a record or a checkpoint has in a pack.
func (s *Store) eachPacked(visit func(path string, v Version)) {
	offer := func(path string, v Version) {
		if v.Packed && v.Size > 0 {
			visit(path, v)
		}
	}
	for r := range s.Records() {
		changes, _ := r.ReadChanges() // as far as they can be read
		for _, c := range changes {
			offer(c.Path, c.Before)
			if c.Flags.Has(KeepsAfter) {
				offer(c.Path, c.After)
			}
		}
	}
	for _, file := range checkpointPaths(s.areas()...) {
		c := readCheckpoint(file)
		c.EachFile(func(path string, e Entry) { offer(path, e.Version) })
		c.Close()
	}
}

// WasShredded is why nothing is kept of a file that was given to shred.
const WasShredded = "it was shredded"

// isShredded reports whether a step has shredded a file, under any name, since it had a version.
func (s *Store) isShredded(path string, v Version) bool {
	if !v.Exists() {
		return false
	}
	isOfIt := func(c Change) bool { return c.Missed == WasShredded && (c.Path == path || c.Before.SameInode(v)) }
	for r := range s.RecordsWhere(RecordName(time.Unix(0, v.Modified), ""), nil) {
		if changes, _ := r.ReadChanges(); slices.ContainsFunc(changes, isOfIt) {
			return true
		}
	}
	return false
}
