package store

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/text"
)

// A record's name is a time in nanoseconds, of a fixed width, and its step's ID. The first
// digits name its folder, which so holds the records of 17 minutes. Each step lists the latest.
const (
	timeDigits   = 19
	folderDigits = 7
)

var bootID = sync.OnceValue(fsx.BootID)

// RecordName returns the name of a record that was made at some time.
func RecordName(at time.Time, id string) string {
	return fmt.Sprintf("%0*d-%s", timeDigits, max(at.UnixNano(), 0), id)
}

func parseRecordName(name string) (nanos int64, id string, ok bool) {
	digits, id, _ := strings.Cut(name, "-")
	nanos, err := strconv.ParseInt(digits, 10, 64)
	return nanos, id, err == nil && len(digits) == timeDigits && places.IsID(id)
}

// IDOf returns the ID in a record's name.
func IDOf(name string) string {
	_, id, _ := parseRecordName(name)
	return id
}

func recordPath(a area, name string) string { return a.path(stepsDir, name[:folderDigits], name) }

// isSound reports whether a change from an area may be acted on.
func isSound(c Change, anchor string) bool {
	for _, item := range []string{c.Before.Item, c.After.Item} {
		if item != "" && !filepath.IsLocal(item) {
			return false
		}
	}
	if c.Path == "" {
		return c.Missed != ""
	}
	return filepath.IsAbs(c.Path) && filepath.Clean(c.Path) == c.Path && fsx.Within(c.Path, anchor)
}

// namesAfter yields the name of each later record and the areas that have it, newest first.
func (s *Store) namesAfter(after string) iter.Seq2[string, []area] {
	return func(yield func(string, []area) bool) {
		folders := map[string][]area{}
		for _, a := range s.areas() {
			for _, folder := range list(a.path(stepsDir)) {
				if folder >= after[:min(len(after), folderDigits)] {
					folders[folder] = append(folders[folder], a)
				}
			}
		}
		for _, folder := range slices.Backward(slices.Sorted(maps.Keys(folders))) {
			copies := copiesIn(folder, folders[folder], after)
			for _, name := range slices.Backward(slices.Sorted(maps.Keys(copies))) {
				if !yield(name, copies[name]) {
					return
				}
			}
		}
	}
}

// copiesIn returns the areas that have each record of a folder, for those after a name.
func copiesIn(folder string, areas []area, after string) map[string][]area {
	copies := map[string][]area{}
	for _, a := range areas {
		for _, name := range list(a.path(stepsDir, folder)) {
			if name <= after {
				continue
			}
			if _, _, ok := parseRecordName(name); ok && name[:folderDigits] == folder {
				copies[name] = append(copies[name], a)
			}
		}
	}
	return copies
}

// Records yields every record, newest first.
func (s *Store) Records() iter.Seq[*Record] { return s.RecordsWhere("", nil) }

// RecordsWhere yields the records after one name whose IDs pass a test, which may be nil.
// It reads no other.
func (s *Store) RecordsWhere(after string, wanted func(id string) bool) iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		for _, r := range slices.Backward(s.unsaved) {
			if (wanted == nil || wanted(r.ID)) && !yield(r) {
				return
			}
		}
		projectID := s.ProjectID()
		for name, copies := range s.namesAfter(after) {
			nanos, id, _ := parseRecordName(name)
			if wanted != nil && !wanted(id) {
				continue
			}
			at := time.Unix(0, nanos)
			r := &Record{Header: Header{ID: id, Kind: Line, Began: at, Ended: at}, Name: name, copies: copies, reach: s.reach(copies[0])}
			r.Damage = r.readHeader()
			if fsx.IsMissing(r.Damage) {
				continue // it has just been released
			}
			r.follow(s.Project, projectID)
			if !yield(r) {
				return
			}
		}
	}
}

// HasRecord reports whether there is one of that name.
func (s *Store) HasRecord(name string) bool {
	_, _, isName := parseRecordName(name)
	isSaved := isName && slices.ContainsFunc(s.areas(), func(a area) bool { return fsx.Exists(recordPath(a, name)) })
	return isSaved || slices.ContainsFunc(s.unsaved, func(r *Record) bool { return r.Name == name })
}

// NewestName returns that of the latest record, or "".
func (s *Store) NewestName() (newest string) {
	for _, a := range s.areas() {
		for _, folder := range slices.Backward(slices.Sorted(slices.Values(list(a.path(stepsDir))))) {
			names := slices.DeleteFunc(list(a.path(stepsDir, folder)), func(name string) bool {
				return strings.HasSuffix(name, draftSuffix)
			})
			if len(names) > 0 {
				newest = max(newest, slices.Max(names))
				break
			}
		}
	}
	return newest
}

// Save records a step that has just ended. If that fails, this Store alone has the record.
func (s *Store) Save(h Header, changes []Change) (*Record, error) {
	a, err := s.primary(nil)
	return s.saveIn(a, err, h, changes)
}

func (s *Store) saveIn(a area, unusable error, h Header, changes []Change) (*Record, error) {
	at := time.Now()
	if h.Ended.IsZero() {
		h.Ended = at
	}
	h.Disks = disksOf(changes)
	h.Boot = bootID()
	h.Uptime = fsx.Uptime() - int64(at.Sub(h.Ended))
	// Records stay in order if the clock is set back.
	if newest, _, ok := parseRecordName(s.NewestName()); ok && newest >= at.UnixNano() {
		at = time.Unix(0, newest+1)
	}
	r := &Record{Header: h, Name: RecordName(at, h.ID)}
	err := unusable
	if err == nil {
		r.copies = s.areasFor(a, changes)
		err = s.write(r, changes, h.IsUndo())
	}
	if fsx.IsFull(err) && h.Loss && s.saveBesideProject(r, changes) {
		return r, nil
	}
	if err != nil {
		r.summarise(changes)
		r.copies = nil
		r.unsaved = changes
		s.unsaved = append(s.unsaved, r)
	}
	return r, err
}

// disksOf leaves out what only shows a part of a disk, or has none, as a sandbox's mounts do.
func disksOf(changes []Change) (points []text.Raw) {
	mounts, _ := fsx.Mounts() // without a table, no disk is ever missed
	for _, m := range mounts {
		isDisk := m.Point != "/" && m.Root == "/" && m.Kind != "tmpfs" && m.Kind != "overlay"
		isOnIt := func(c Change) bool { return !c.Flags.Has(Routine) && c.Path != "" && fsx.Within(c.Path, m.Point) }
		if isDisk && slices.ContainsFunc(changes, isOnIt) {
			points = append(points, text.Raw(m.Point))
		}
	}
	return points
}

// saveBesideProject is for a full state folder. Without a record, an undo would take an older step.
func (s *Store) saveBesideProject(r *Record, changes []Change) bool {
	a, err := s.useFirst(s.projectPlacement(s.Project, nil).near)
	r.copies = []area{a}
	return err == nil && s.write(r, changes, true) == nil
}

// areasFor adds to an area each other that holds what some changes keep. That disk may
// outlive the state folder, as a container's project does.
func (s *Store) areasFor(first area, changes []Change) []area {
	areas := []area{first}
	for _, a := range s.areas() {
		if a != first && slices.ContainsFunc(changes, func(c Change) bool { return s.holds(a, c.Before) }) {
			areas = append(areas, a)
		}
	}
	return areas
}

func (s *Store) holds(a area, v Version) bool {
	if v.Item != "" {
		return fsx.Exists(a.path(itemsDir, itemTop(v.Item)))
	}
	if !v.Packed || v.Size == 0 {
		return false
	}
	p, err := s.packsOf(a)
	return err == nil && p.has(v.Hash)
}

func (s *Store) write(r *Record, changes []Change, sync bool) error {
	r.Format = Format
	r.summarise(changes)
	r.reach = s.reach(r.copies[0])
	r.Anchors = nil
	for _, a := range r.copies {
		if stat, err := fsx.Lstat(a.anchor()); err == nil && a.site != InStateFolder {
			r.Anchors = append(r.Anchors, Anchor{text.Raw(a.anchor()), stat.Inode})
		}
	}
	data := encodeRecord(r.Header, changes)
	for i, a := range r.copies {
		path := recordPath(a, r.Name)
		err := makeFolder(fsx.Parent(path))
		if err == nil {
			err = replaceFile(path, data, sync)
		}
		if err != nil && i == 0 {
			return fmt.Errorf("record the step: %w", err)
		}
	}
	s.count(inBlocks(int64(len(data))))
	return nil
}

// rewrite leaves a record with only some of its changes, or removes it if there are none.
// What it no longer names stays until the next compaction.
func (s *Store) rewrite(r *Record, changes []Change) error {
	if len(changes) > 0 {
		r.from = ""
		r.Headline = nil
		r.Loss = r.Loss && slices.ContainsFunc(changes, func(c Change) bool { return !c.Flags.Has(Routine) })
		return s.write(r, changes, true)
	}
	var failures []error
	for _, a := range r.copies {
		path := recordPath(a, r.Name)
		if err := unix.Unlink(path); err != nil && !fsx.IsMissing(err) {
			failures = append(failures, fmt.Errorf("remove %s: %w", path, err))
		}
		_ = unix.Rmdir(fsx.Parent(path))
	}
	return errors.Join(failures...)
}

// quietName is a file with the header of the latest line that may have written where no
// source could see, and left no record.
const quietName = "quiet"

// NoteQuiet remembers such a line, until the next.
func (s *Store) NoteQuiet(h Header) {
	_ = writeAt(s.homeArea().path(quietName), jsonFrame(h), 0) // it is only a hint
}

// Quiet returns that line, or nil.
func (s *Store) Quiet() *Record {
	data, _ := readFile(s.homeArea().path(quietName))
	if h, ok := decodeHeader(data); ok && h.Format == Format {
		return &Record{Header: h}
	}
	return nil
}
