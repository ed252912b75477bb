package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/text"
)

// Format is the version of all that this package writes.
const Format = 3

// A Kind says what a step was.
type Kind string

// The kinds.
const (
	// Line is a command line.
	Line Kind = "line"
	// Edit is one use of an agent's file tool.
	Edit Kind = "edit"
	// Unattended is what nobody asked for: a prompt's hooks, or an agent's own files.
	Unattended Kind = "unattended"
	// Outside is what changed while no step ran.
	Outside Kind = "outside"
	// Between is what changed between the steps of a run, perhaps by its agent.
	Between Kind = "between"
	Undo    Kind = "undo"
	Redo    Kind = "redo"
	// Turn is the record of a prompt to an agent. It has no changes.
	Turn Kind = "turn"
	// Run is the journal of a run that is going on. It never becomes a record.
	Run Kind = "run"
)

// A Header describes a step.
type Header struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Aliases are the IDs of the requests that it has carried out.
	Aliases []string `json:"aliases,omitempty"`
	// PartOf is the ID of the line whose script has run this one.
	PartOf  string `json:"part_of,omitempty"`
	Kind    Kind   `json:"kind"`
	Session string `json:"session,omitempty"`
	// Run and Turn are the IDs of those that it is part of, and Agent is whose they are.
	Run     string   `json:"run,omitempty"`
	Turn    string   `json:"turn,omitempty"`
	Agent   string   `json:"agent,omitempty"`
	Command text.Raw `json:"command"`
	Dir     text.Raw `json:"dir"`
	Project text.Raw `json:"project"`
	// Visited has the other folders that its line changes to.
	Visited []text.Raw `json:"visited,omitempty"`
	// ProjectID follows a project that is renamed.
	ProjectID string `json:"project_id,omitempty"`
	// Anchors are those of its areas outside the state folder, to follow a disk that is mounted elsewhere.
	Anchors []Anchor  `json:"anchors,omitempty"`
	Began   time.Time `json:"began"`
	Ended   time.Time `json:"ended,omitzero"`
	// Boot and Uptime give its age whatever the clock is set to, until the machine is restarted.
	Boot   string `json:"boot,omitempty"`
	Uptime int64  `json:"uptime,omitempty"`
	// Keep is the setting at the time.
	Keep time.Duration `json:"keep"`

	// Of has the records that an undo or a redo was to take back. Partial is set if it was
	// asked for only some paths, and Finished if it did all that it could. LeftSome is set if
	// something that they made has stayed all the same, or what they did to git.
	Of       []string `json:"of,omitempty"`
	Partial  bool     `json:"partial,omitempty"`
	Finished bool     `json:"finished,omitempty"`
	LeftSome bool     `json:"left_made,omitempty"`
	// CutShort is set if it was killed.
	CutShort bool `json:"cut_short,omitempty"`

	// Meant is set if an undo that is given no ID would take the step, and Loss if it took work.
	Meant bool `json:"meant,omitempty"`
	Loss  bool `json:"loss,omitempty"`
	// Disks has the mount points of those on which it changed work, other than the root's.
	Disks []text.Raw `json:"disks,omitempty"`
	// Headline is nil unless it has very many changes.
	Headline *Headline `json:"headline,omitempty"`
	// The rest follows from the changes. Top holds all their paths. Files and Bytes are what is kept.
	Top     text.Raw `json:"top,omitempty"`
	Changes int      `json:"changes,omitempty"`
	Files   int64    `json:"files,omitempty"`
	Bytes   int64    `json:"bytes,omitempty"`
}

// A Headline stands for a record's changes in a list, where they are too many to read for that.
type Headline struct {
	// Path is that of the largest change, from the project if it lies there.
	Path  text.Raw `json:"path"`
	IsDir bool     `json:"dir,omitempty"`
	Verb  string   `json:"verb"`
	Files int64    `json:"files"`
	// More counts the other changes, and NotKept is set if any was missed.
	More    int64 `json:"more,omitempty"`
	NotKept bool  `json:"not_kept,omitempty"`
}

// An Anchor is the folder whose files an area is for, and where that was.
type Anchor struct {
	Path  text.Raw `json:"path"`
	Inode uint64   `json:"inode"`
}

// NewHeader describes the store's own line.
func (s *Store) NewHeader(kind Kind) Header {
	return Header{
		Format: Format, ID: s.ID, Kind: kind, Session: s.Session, Command: text.Raw(s.Command),
		Dir: text.Raw(s.Dir), Project: text.Raw(s.Project), ProjectID: s.ProjectID(),
		Began: cmp.Or(s.Began, time.Now()), Keep: s.Settings.Keep,
	}
}

// WorkDirs returns the folder in which the step began, and those that it changed to.
func (h *Header) WorkDirs() []string { return append(text.Strings(h.Visited), string(h.Dir)) }

// IsUndo reports whether the step was an undo or a redo.
func (h *Header) IsUndo() bool { return h.Kind == Undo || h.Kind == Redo }

// IsWholeUndo reports whether it did all that it could to take back all of some records.
func (h *Header) IsWholeUndo() bool { return h.Finished && !h.Partial }

// Age counts from the step's end.
func (h *Header) Age() time.Duration {
	if h.Boot != "" && h.Boot == bootID() {
		return time.Duration(fsx.Uptime() - h.Uptime)
	}
	return time.Since(h.Ended)
}

func (h *Header) summarise(changes []Change) {
	type identity struct {
		inode uint64
		born  int64
		hash  Hash
	}
	counted := map[identity]bool{}
	var top string
	h.Changes = len(changes)
	h.Files = 0
	h.Bytes = 0
	for _, c := range changes {
		if c.Path != "" {
			top = fsx.Common(cmp.Or(top, c.Path), c.Path)
		}
		// A file that was moved and then removed is in two changes.
		if files, bytes := c.Before.Weight(); files > 0 || bytes > 0 {
			if id := (identity{c.Before.Inode, c.Before.Born, c.Before.Hash}); !counted[id] {
				counted[id] = id.inode != 0 && !c.Before.Linked
				h.Files += files
				h.Bytes += bytes
			}
		}
	}
	h.Top = text.Raw(top)
}

// Weight returns how many files are kept of a version, and their bytes on disk as they were.
func (v Version) Weight() (files, bytes int64) {
	switch {
	case !v.Exists() || v.IsFolder() || !v.IsKept():
		return 0, 0
	case v.Whole:
		return v.Files, v.Disk
	}
	return 1, v.Disk
}

// errDamaged says that a record cannot be read in full.
var errDamaged = errors.New("its record is damaged")

// A Record is a step, or a part of one that went on: a header and a list of changes,
// oldest first. The parts of a step share its ID.
type Record struct {
	Header
	// Name is unique, and a later record's sorts after it.
	Name string
	// Damage is set if the header cannot be read.
	Damage error

	// copies are the areas that have the record, the most trusted first.
	copies []area
	// reach is that of the first.
	reach string
	// from is a folder that has come to be at to, since the record was written.
	from, to string
	// unsaved are the changes of a record that is only in memory.
	unsaved []Change
}

// TakenBack has the names of the records that an undo or a redo has taken back, unless that
// has been taken back in its turn.
type TakenBack map[string]bool

// Note has to be given every record, newest first.
func (t TakenBack) Note(r *Record) {
	if r.IsWholeUndo() && !t[r.Name] {
		for _, name := range r.Of {
			t[name] = true
		}
	}
}

// NewestFirst is the order of records in a history.
func NewestFirst(a, b *Record) int { return cmp.Compare(b.Name, a.Name) }

// changesInFrame bounds what one damaged frame takes with it.
const changesInFrame = 256

func encodeRecord(h Header, changes []Change) []byte {
	data := jsonFrame(h)
	var e encoder
	for batch := range slices.Chunk(changes, changesInFrame) {
		e.data = e.data[:0]
		for _, c := range batch {
			e.change(c)
		}
		data = appendFrame(data, e.data)
	}
	return data
}

// Path is the record's file, or "" if it has none.
func (r *Record) Path() string {
	if len(r.copies) == 0 {
		return ""
	}
	return recordPath(r.copies[0], r.Name)
}

// readHeader reads no more of the file than that.
func (r *Record) readHeader() error {
	file, err := fsx.OpenFile(fsx.Cwd, r.Path(), unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	h, ok := decodeHeader(readStart(file))
	if !ok || h.ID != r.ID {
		return errDamaged
	}
	if h.Format != Format {
		return fmt.Errorf("its record has format %d, which this safesh cannot read", h.Format)
	}
	r.Header = h
	return nil
}

func decodeHeader(data []byte) (h Header, ok bool) {
	payload, ok := readFrame(data)
	ok = ok && json.Unmarshal(payload, &h) == nil
	return h, ok
}

// follow gives a record the paths that its project or its disk has now.
func (r *Record) follow(project, projectID string) {
	for _, a := range r.copies {
		for _, was := range r.Anchors {
			if a.site == InStateFolder || a.anchor() == string(was.Path) {
				continue
			}
			if now, _ := fsx.Lstat(a.anchor()); now.Inode == was.Inode && !r.hasAnchor(string(was.Path)) {
				r.from = string(was.Path)
				r.to = a.anchor()
			}
		}
	}
	if projectID != "" && r.ProjectID == projectID && r.rebase(string(r.Project)) != project {
		r.from = string(r.Project)
		r.to = project
	}
	if r.from == "" {
		return
	}
	r.Project = text.Raw(r.rebase(string(r.Project)))
	r.Dir = text.Raw(r.rebase(string(r.Dir)))
	for i, dir := range r.Visited {
		r.Visited[i] = text.Raw(r.rebase(string(dir)))
	}
	if top := string(r.Top); fsx.Within(top, r.from) {
		r.Top = text.Raw(r.rebase(top))
	} else if top != "" {
		r.Top = text.Raw(fsx.Common(top, r.to))
	}
}

func (r *Record) hasAnchor(dir string) bool {
	return slices.ContainsFunc(r.copies, func(a area) bool { return a.anchor() == dir })
}

func (r *Record) rebase(path string) string { return fsx.Rebase(path, r.from, r.to) }

// ReadChanges returns the changes, oldest first. With an error, they are those that are sound.
func (r *Record) ReadChanges() (changes []Change, err error) {
	if len(r.copies) == 0 {
		return r.unsaved, nil
	}
	if r.Damage != nil {
		return nil, fsx.PathError("read", r.Path(), r.Damage)
	}
	data, err := readFile(r.Path())
	if fsx.IsMissing(err) { // it has just been released
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	changes = make([]Change, 0, min(r.Changes, len(data)))
	for offset, payload := range frames(data) {
		for d := decoderOf(payload); offset > 0 && d.more(); {
			c := d.change()
			c.Path = r.rebase(c.Path)
			if !d.failed && isSound(c, r.reach) {
				changes = append(changes, c)
			}
		}
	}
	if len(changes) == r.Changes {
		return changes, nil
	}
	// Some of it may have been released since its header was read.
	if h, ok := decodeHeader(data); !ok || len(changes) != h.Changes {
		return changes, fsx.PathError("read", r.Path(), errDamaged)
	}
	return changes, nil
}
