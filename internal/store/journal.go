package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/text"
)

// A step that is running has two files. Its head has a Start, and each process that takes
// part in the step holds that shared, so whoever can take it exclusively knows that they
// have all gone. Its journal has the events, each written before what it tells of.
const (
	headSuffix    = ".head"
	journalSuffix = ".journal"
)

// A Start says what is known of a step while it runs.
type Start struct {
	Header
	// Projects are those whose checkpoints were taken when it began.
	Projects []text.Raw `json:"projects,omitempty"`
	// Names are the paths that its line names. HasScratch is set if some have a checkpoint of their own.
	Names      []text.Raw `json:"names,omitempty"`
	HasScratch bool       `json:"scratch,omitempty"`
	// OnlyAt has the files of an agent's tool that changes no others.
	OnlyAt []text.Raw `json:"only_at,omitempty"`
	// Use is the agent's own ID for that use of a tool, if it gives one.
	Use string `json:"use,omitempty"`
	// UsesOpenFile is set if it writes to a file that an earlier line has opened.
	UsesOpenFile bool `json:"open_file,omitempty"`
	// Exact is set if each path that it changes is in an event.
	Exact bool `json:"exact,omitempty"`
	// Process is set where safesh has become the line's bash, which holds no lock: it is
	// that process's ID and start.
	Process string `json:"process,omitempty"`
	// Open has the files that a run was last seen to have open for writing, and Caller the ID
	// of the line that waits for it.
	Open   []text.Raw `json:"open,omitempty"`
	Caller string     `json:"caller,omitempty"`
	// Edited has the files that a run's tools have just written.
	Edited []Edited `json:"edited,omitempty"`
}

// An Edited is a file that another of an agent's hooks may rewrite until some time, as a formatter does.
type Edited struct {
	Path  text.Raw  `json:"path"`
	Until time.Time `json:"until"`
}

// An EventKind says what a step was about to do.
type EventKind uint8

// The kinds. They are stored, so their values are fixed.
const (
	// Kept has the version at a path that is about to be changed, or says why that was missed.
	Kept EventKind = iota + 1
	// Made is for a path that is about to be made. If After is Whole, it also stands for all below that.
	Made
	// Moved has the version that is about to move from Path to To.
	Moved
	// Placed is Made for a tree that comes out of the store, and so counts as a whole.
	Placed
	// Found is a change that a checkpoint has found.
	Found
	// Expected is Kept for a change that may come much later, or never.
	Expected
	// Shredded is for a path of which nothing is to be kept. It is Doubtful if only the line's text says so.
	Shredded
	// Aliased has another ID of the step as its To.
	Aliased
	// withdrawn says that the item of an earlier event could not be made. Events returns neither.
	withdrawn
	// Touched is Made for a path in a folder that the step has made. It only says whose change that is.
	Touched
	// Overtaken has what the step had left in a file, and as After what someone else has made of that.
	Overtaken
)

// An Event is an entry of a journal.
type Event struct {
	Kind EventKind
	Change
	To string
}

func encodeEvents(events ...Event) (data []byte) {
	const usualSize = 512
	e := encoder{make([]byte, 0, usualSize)}
	for _, event := range events {
		e.data = e.data[:0]
		e.number(Format)
		e.number(int64(event.Kind))
		e.change(event.Change)
		e.text(event.To)
		data = appendFrame(data, e.data)
	}
	return data
}

// A Journal is a running step, as one process sees it.
type Journal struct {
	Start
	store *Store
	// area is zero until the step's files have been found or made.
	area       area
	head, file *os.File
	// linked has the files that were items of the step's own, among the events last read.
	linked []string
}

// Journal returns that of a step. Unless the step is running already, start describes it.
// Nothing is written before Begin or the first event.
func (s *Store) Journal(start Start) *Journal { return &Journal{Start: start, store: s} }

// Journals returns those of all the steps that have not been folded.
func (s *Store) Journals() (journals []*Journal) {
	for _, a := range s.areas() {
		for _, name := range list(a.path(openDir)) {
			if id, isHead := strings.CutSuffix(name, headSuffix); isHead {
				j := &Journal{Start: Start{Header: Header{ID: id, Kind: Line}}, store: s, area: a}
				j.readHead()
				journals = append(journals, j)
			}
		}
	}
	return journals
}

func (j *Journal) path(suffix string) string { return j.area.path(openDir, j.ID+suffix) }

// readHead takes the latest Start. Whoever can write beside a project may have written
// one there, so it has no say over which folders a process outside the sandbox reads.
func (j *Journal) readHead() {
	data, _ := readFile(j.path(headSuffix))
	var starts [][]byte
	for _, payload := range frames(data) {
		starts = append(starts, payload)
	}
	for _, payload := range slices.Backward(starts) {
		var start Start
		if json.Unmarshal(payload, &start) == nil && start.Format == Format && start.ID == j.ID {
			j.Start = start
			break
		}
	}
	if j.area.site != InStateFolder && j.store.Writable() {
		j.Projects = nil
		j.HasScratch = false
	}
}

// IsWritable reports whether this process could fold the step.
func (j *Journal) IsWritable() bool { return fsx.CanChange(fsx.Cwd, j.area.path(openDir)) }

// IsHeld reports whether this process takes part in the step, so that no other can claim it.
func (j *Journal) IsHeld() bool { return j.head != nil }

// IsThere is Exists for a caller that knows the Start. It finds the step's files, which move with their area.
func (j *Journal) IsThere() bool {
	if j.area.root != "" && fsx.Exists(j.path(headSuffix)) {
		return true
	}
	j.store.known = nil
	for _, j.area = range j.store.areas() {
		if fsx.Exists(j.path(headSuffix)) && j.IsWritable() {
			return true
		}
	}
	j.area = area{}
	return false
}

// Exists reports whether the step has been begun, by whichever process, and not yet folded.
// Its Start is then the one that it was begun with.
func (j *Journal) Exists() bool {
	if !j.IsThere() {
		return false
	}
	j.readHead()
	return true
}

// join makes this process one of the step's. It reports whether it is the first, and so has written the head.
func (j *Journal) join(doomed fsx.PathSet) (isFirst bool, err error) {
	if j.head != nil && hasName(j.head) {
		return false, nil
	}
	j.Close()
	if !j.IsThere() {
		if j.area, err = j.store.primary(doomed); err != nil {
			return false, err
		}
	}
	if j.head, err = lockFile(j.path(headSuffix), unix.LOCK_SH, lockLimit); err != nil {
		return false, err
	}
	if stat, _ := fsx.StatAt(int(j.head.Fd()), ""); stat.Size == 0 {
		return true, j.writeHead()
	}
	return false, nil
}

func (j *Journal) writeHead() error {
	if _, err := j.head.Write(jsonFrame(j.Start)); err != nil {
		return fmt.Errorf("begin the step: %w", err)
	}
	return nil
}

// Begin says that this process will end the step, as its Start describes it now.
func (j *Journal) Begin() error {
	if isFirst, err := j.join(nil); err != nil || isFirst {
		return err
	}
	return j.writeHead()
}

// Claim reports whether all of the step's processes have gone. None can join until Close.
func (j *Journal) Claim() bool {
	if !j.IsWritable() {
		return false
	}
	head, err := fsx.OpenFile(fsx.Cwd, j.path(headSuffix), unix.O_RDWR|unix.O_APPEND)
	if err != nil {
		return false
	}
	if fsx.LockWithin(int(head.Fd()), unix.LOCK_EX, 0) != nil || !hasName(head) {
		head.Close()
		return false
	}
	j.head = head
	j.readHead()
	return true
}

// Add writes down events.
func (j *Journal) Add(events ...Event) error { return j.addBefore(nil, nil, events...) }

// addBefore writes down events and then acts, with no folding in between.
// A step whose events are not all there owns what its checkpoints find.
func (j *Journal) addBefore(act func() error, doomed fsx.PathSet, events ...Event) error {
	if err := j.lock(unix.LOCK_SH, doomed); err != nil {
		j.Exact = false
		return err
	}
	defer func() { _ = fsx.Flock(int(j.file.Fd()), unix.LOCK_UN) }()
	if _, err := j.file.Write(encodeEvents(events...)); err != nil {
		j.Exact = false
		return err
	}
	if act == nil {
		return nil
	}
	err := act()
	if err != nil { // another process may have been quicker, and then the path is gone all the same
		_, _ = j.file.Write(encodeEvents(Event{Kind: withdrawn, To: events[0].Before.Item}))
	}
	return err
}

func (j *Journal) lock(how int, doomed fsx.PathSet) (err error) {
	if j.file != nil {
		if err := fsx.LockWithin(int(j.file.Fd()), how, lockLimit); err != nil {
			return err
		}
		if !j.WasFolded() {
			return nil
		}
	}
	if _, err := j.join(doomed); err != nil {
		return err
	}
	j.IsThere() // its area may have moved
	j.file, err = lockFile(j.path(journalSuffix), how, lockLimit)
	return err
}

// WasFolded reports whether another process has folded the events that this one has added.
// It says so once.
func (j *Journal) WasFolded() bool {
	if j.file == nil || hasName(j.file) {
		return false
	}
	j.file.Close()
	j.file = nil
	return true
}

// Sync puts the events on the disk.
func (j *Journal) Sync() error {
	if j.file == nil {
		return nil
	}
	return j.file.Sync()
}

// Events returns what has been written down so far, oldest first.
func (j *Journal) Events() []Event { return j.latestEvents(math.MaxInt) }

// latestEvents returns those that are whole in the journal's last bytes.
func (j *Journal) latestEvents(size int) (events []Event) {
	if j.area.root == "" {
		return nil
	}
	data, _ := readEnd(j.path(journalSuffix), size)
	reach := j.store.reach(j.area)
	void := map[string]bool{}
	events = make([]Event, 0, bytes.Count(data, []byte(frameMark)))
	j.linked = nil
	for _, payload := range frames(data) {
		d := decoderOf(payload)
		if d.number() != Format {
			continue
		}
		event := Event{Kind: EventKind(d.number()), Change: d.change(), To: d.text()}
		if event.Kind == withdrawn {
			void[event.To] = event.To != ""
			continue
		}
		isInReach := isSound(event.Change, reach)
		movesOutOfReach := event.Kind == Moved && !isSound(Change{Path: event.To}, reach)
		if !d.failed && !movesOutOfReach && (isInReach || event.Kind == Aliased) {
			events = append(events, event)
		}
		if item := event.Before.Item; isInReach && itemOwner(item) == j.ID && !event.Before.Whole {
			j.linked = append(j.linked, item)
		}
	}
	return slices.DeleteFunc(events, func(event Event) bool { return void[event.Before.Item] })
}

// Freeze keeps other processes from adding events until Fold or Close.
func (j *Journal) Freeze() error {
	if err := j.lock(unix.LOCK_EX, nil); err != nil {
		return err
	}
	j.store.known = nil // another of them may have made an area for what it kept
	return j.store.hold(j.area)
}

// IsAlone reports whether no other process takes part in the step. It is for one that is about to leave.
func (j *Journal) IsAlone() bool {
	return j.head != nil && fsx.LockWithin(int(j.head.Fd()), unix.LOCK_EX, 0) == nil
}

// Fold replaces the events of a frozen journal by a record of some changes, if there are
// any. The events in undecided stay for a later folding.
func (j *Journal) Fold(h Header, changes []Change, undecided []Event) (r *Record, err error) {
	if j.file == nil && len(changes) == 0 {
		return nil, nil
	}
	if j.file == nil { // there was no room for it
		return j.store.Save(h, changes)
	}
	if len(changes) > 0 || h.Finished {
		if r, err = j.store.saveIn(j.area, nil, h, changes); err != nil {
			return r, err
		}
	}
	if len(undecided) == 0 {
		err = unix.Unlink(j.path(journalSuffix))
	} else { // even if it is the same, so that its writers notice
		err = replaceFile(j.path(journalSuffix), encodeEvents(undecided...), false)
	}
	if err == nil {
		j.discardUnused(changes, undecided)
	}
	j.file.Close()
	j.file = nil
	return r, err
}

// HasEvents reports whether anything has been written down.
func (j *Journal) HasEvents() bool { return j.IsThere() && fsx.Exists(j.path(journalSuffix)) }

// discardUnused lets go of the links to files that were not removed after all.
func (j *Journal) discardUnused(changes []Change, undecided []Event) {
	used := map[string]bool{}
	for _, c := range changes {
		used[itemTop(c.Before.Item)] = true
	}
	for _, event := range undecided {
		used[itemTop(event.Before.Item)] = true
	}
	for _, item := range j.linked {
		if a, found := j.store.itemArea(item); found && !used[item] {
			_ = unix.Unlink(a.path(itemsDir, item))
		}
	}
}

// End says that the step owns no more of what checkpoints find. If this process is alone
// in it and no event is left, its files go.
func (j *Journal) End(alone bool) {
	if j.head == nil {
		return
	}
	if j.HasScratch {
		j.store.dropScratch(j.ID)
	}
	if alone && !fsx.Exists(j.path(journalSuffix)) {
		_ = unix.Unlink(j.path(headSuffix))
	} else if len(j.Projects) > 0 || j.HasScratch || j.Process != "" {
		j.Projects = nil
		j.HasScratch = false
		j.Process = ""
		_ = j.writeHead() // or the next command ends it again
	}
	j.Close()
}

// Close leaves the step to its other processes, or to the next command.
func (j *Journal) Close() {
	j.file.Close() // either may be nil
	j.head.Close()
	j.file = nil
	j.head = nil
}
