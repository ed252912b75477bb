package keep

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"safesh/internal/config"
	"safesh/internal/fsx"
)

// This file is the whole policy on space and time. It touches no file and no clock.

const (
	// RoutineSpan is how long routine files stay at most, and how long a line that
	// is larger than the default budget stays outside it.
	RoutineSpan = 24 * time.Hour
	// plenty is the free space with which any deletion is kept.
	plenty = 5 << 30
	// A disk is nearly full with less than a twentieth of it free, and less than this.
	ample = 1 << 30
	// maxCopied is how much of one line may be copied to the state folder.
	maxCopied = 256 << 20
	// With more than manyLines, a twentieth of the budget is freed in advance, so
	// that not every line has to tidy.
	manyLines = 1000
)

// Why something is not kept, or no longer.
var (
	ErrTurnedOff  = errors.New(`undo is turned off (keep = "0s")`)
	ErrTooLarge   = errors.New("it is larger than keep_max")
	errPushesWork = errors.New("a tool can make it again, and keep_max is taken up by work")
	ErrNearlyFull = errors.New("the disk is nearly full")
	errOverBudget = errors.New("more than keep_max is kept")
	errTooOld     = errors.New("older than keep")
	errOldRoutine = errors.New("routine, and older than a day")
)

// A load is bytes on disk, by class.
type load struct{ work, routine int64 }

func (l load) total() int64         { return l.work + l.routine }
func (l load) plus(other load) load { return load{l.work + other.work, l.routine + other.routine} }

func loadOf(bytes int64, routine bool) load {
	if routine {
		return load{routine: bytes}
	}
	return load{work: bytes}
}

// An arrival is something that a line is about to lose.
type arrival struct {
	load
	// promised is set after a review, whose reader knows that the space stays taken.
	promised bool
	// line is what its line holds already, and allWork the work of all lines.
	line    load
	allWork int64
	// free is what would stay free on the disk, and held what is kept there already.
	free, held int64
}

// admit says why an arrival is not to be kept, or returns nil.
func admit(a arrival, settings config.Settings) error {
	// With a fault the limits are the defaults, which may be lower than the user's.
	capped := settings.Capped && settings.Fault == nil
	switch {
	case settings.Keep <= 0 && settings.Fault == nil:
		return ErrTurnedOff
	case capped && (a.work > 0 && a.line.work+a.work > settings.KeepMax || a.routine > settings.KeepMax):
		return ErrTooLarge
	case capped && a.routine > 0 && a.allWork+a.line.routine+a.routine > settings.KeepMax:
		return errPushesWork
	case !a.promised && a.total() > 0 && a.free <= plenty && a.free <= a.held+a.total():
		return ErrNearlyFull
	}
	return nil
}

// shortfall returns how many bytes a disk lacks, to be no longer nearly full.
func shortfall(disk fsx.Space) int64 { return max(min(disk.Size/20, ample)-disk.Free, 0) }

// A holding is a line, as the policy sees it.
type holding struct {
	key Key
	// age counts from its latest operation, and promised is keep at that time.
	age, promised       time.Duration
	hasWork, hasRoutine bool
	// disks holds its bytes on each device.
	disks []share
	// fixed is set for a line that is running, or that only a person may release.
	// latest is set for the line on whose behalf the policy is asked.
	fixed, latest bool
}

type share struct {
	device uint64
	load
}

func (h *holding) load() (sum load) {
	for _, s := range h.disks {
		sum = sum.plus(s.load)
	}
	return sum
}

func (h *holding) on(device uint64) (sum load) {
	for _, s := range h.disks {
		if s.device == device {
			sum = sum.plus(s.load)
		}
	}
	return sum
}

// A lack is room that is wanted on a disk.
type lack struct {
	device uint64
	bytes  int64
	// forWork is set if work may make way. Only the record of a promised deletion of work asks that.
	forWork bool
}

// A release is the policy's verdict on a line.
type release struct {
	key Key
	// whole is set if its work goes too, and not only its routine files.
	whole  bool
	reason error
}

// A verdict is all that the policy has to say.
type verdict struct {
	releases []release
	// outside holds the lines that do not count against the budget.
	outside map[Key]bool
	// next is how long it will have nothing to add, unless more is kept.
	next time.Duration
}

// decide says what to let go of. Routine goes before work, the oldest first, and a
// line's work all at once. Routine never pushes work out, and nothing goes for the
// sake of room unless enough room comes of it.
func decide(lines []holding, lacks []lack, settings config.Settings) verdict {
	d := decision{settings: settings, gone: map[Key]release{}, verdict: verdict{outside: map[Key]bool{}, next: RoutineSpan}}
	for i := range lines {
		d.lines = append(d.lines, &lines[i])
	}
	slices.SortStableFunc(d.lines, func(a, b *holding) int { return cmp.Compare(b.age, a.age) })
	if settings.Fault == nil { // or the limits are the defaults, which may be lower than the user's
		d.byAge()
		d.byBudget()
	}
	for _, l := range lacks {
		d.byDisk(l)
	}
	for _, h := range d.lines {
		if r, ok := d.gone[h.key]; ok {
			d.releases = append(d.releases, r)
		}
	}
	return d.verdict
}

type decision struct {
	verdict
	settings config.Settings
	lines    []*holding // the oldest first
	gone     map[Key]release
}

// left returns what stays of a line's bytes after the releases so far.
func (d *decision) left(h *holding, bytes load) load {
	switch r, ok := d.gone[h.key]; {
	case ok && r.whole:
		return load{}
	case ok:
		return load{work: bytes.work}
	}
	return bytes
}

func (d *decision) release(h *holding, whole bool, reason error) {
	d.gone[h.key] = release{h.key, whole || !h.hasWork, reason}
}

func (d *decision) byAge() {
	for _, h := range d.lines {
		keep := max(d.settings.Keep, h.promised)
		switch {
		case h.fixed || h.latest:
		case h.age > keep:
			d.release(h, true, errTooOld)
			continue
		case h.age > RoutineSpan && (h.hasRoutine || !h.hasWork):
			d.release(h, false, errOldRoutine)
		}
		for _, end := range []time.Duration{keep, RoutineSpan} {
			if h.age <= end || h.latest {
				d.next = min(d.next, max(end-h.age, 0))
			}
		}
	}
}

func (d *decision) byBudget() {
	budget := d.settings.KeepMax
	var counted []*holding
	var total load
	for _, h := range d.lines {
		bytes := d.left(h, h.load())
		if !d.settings.Capped && bytes.total() > budget && h.age <= RoutineSpan {
			d.outside[h.key] = true
			continue
		}
		counted, total = append(counted, h), total.plus(bytes)
	}
	if total.total() <= budget {
		return
	}
	if len(counted) > manyLines {
		budget -= budget / 20
	}
	work := func(h *holding) int64 { return d.left(h, h.load()).work }
	routine := func(h *holding) int64 { return d.left(h, h.load()).routine }
	if total.work > d.settings.KeepMax {
		for _, h := range needed(enough(counted, total.work-budget, work), total.work-budget, work) {
			bytes := d.left(h, h.load())
			total = total.plus(load{-bytes.work, -bytes.routine})
			d.release(h, true, errOverBudget)
		}
	}
	chosen := enough(counted, total.total()-budget, routine)
	if chosen == nil && total.total() > d.settings.KeepMax && d.settings.Capped {
		// The latest line is the excess. Under a hard cap, its own routine files give way too.
		chosen = slices.DeleteFunc(slices.Clone(counted), func(h *holding) bool { return h.fixed || routine(h) == 0 })
	}
	for _, h := range chosen {
		d.release(h, false, errOverBudget)
	}
}

func (d *decision) byDisk(l lack) {
	for _, h := range d.lines {
		l.bytes -= h.on(l.device).total() - d.left(h, h.on(l.device)).total()
	}
	chosen := enough(d.lines, l.bytes, func(h *holding) int64 { return d.left(h, h.on(l.device)).routine })
	for _, h := range chosen {
		d.release(h, false, ErrNearlyFull)
	}
	if chosen == nil && l.forWork {
		all := func(h *holding) int64 { return d.left(h, h.on(l.device)).total() }
		for _, h := range needed(enough(d.lines, l.bytes, all), l.bytes, all) {
			d.release(h, true, ErrNearlyFull)
		}
	}
}

// enough returns the oldest lines that together free so many bytes, or nil if all
// that may go would not.
func enough(lines []*holding, want int64, frees func(*holding) int64) (chosen []*holding) {
	for _, h := range lines {
		if want <= 0 {
			break
		}
		if bytes := frees(h); bytes > 0 && !h.fixed && !h.latest {
			chosen, want = append(chosen, h), want-bytes
		}
	}
	if want > 0 {
		return nil
	}
	return chosen
}

// needed leaves out the chosen lines without which there is room all the same: a
// small old thesis does not go along with the large line that makes the room.
func needed(chosen []*holding, want int64, frees func(*holding) int64) (still []*holding) {
	spare := -want
	for _, h := range chosen {
		spare += frees(h)
	}
	for _, h := range slices.Backward(chosen) {
		if frees(h) <= spare {
			spare -= frees(h)
		} else {
			still = append(still, h)
		}
	}
	return still
}
