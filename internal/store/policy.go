package store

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
	// RoutineSpan is how long routine files stay at most, and how long a loss that is larger
	// than the default budget stays outside it.
	RoutineSpan = 24 * time.Hour
	// plenty is the free space with which any deletion is kept.
	plenty = 5 << 30
	// A disk is nearly full with less than a twentieth of it free, and less than this.
	ample = 1 << 30
	// Checkpoints take at most this fraction of a disk's free space.
	checkpointShare = 10
	// A step's work is kept up to this fraction of it, however much the store has there.
	smallShare = 100
)

// Why something is not kept, or no longer.
var (
	ErrTurnedOff  = errors.New(`undo is turned off (keep = "0s")`)
	errTooLarge   = errors.New("it is larger than keep_max")
	errPushesWork = errors.New("a tool can make it again, and keep_max is taken up by work")
	errNearlyFull = errors.New("the disk is nearly full")
	errOverBudget = errors.New("more than keep_max is kept")
	errTooOld     = errors.New("older than keep")
	errOldRoutine = errors.New("routine, and older than a day")
)

// An arrival is something that a step is about to lose.
type arrival struct {
	bytes   int64
	routine bool
	// promised is set after a review, whose reader knows that the space stays taken.
	promised bool
	// stepWork and stepRoutine are what its step has kept already, and allWork is the work of all steps.
	stepWork, stepRoutine, allWork int64
	// free is what would stay free on the disk, and held what is kept there already.
	free, held int64
}

// admit says why an arrival is not to be kept, or returns nil.
func admit(a arrival, settings config.Settings) error {
	// With a fault the limits are the defaults, which may be lower than the user's.
	if settings.Capped && settings.Fault == nil {
		switch {
		case a.bytes > settings.KeepMax, !a.routine && a.stepWork+a.bytes > settings.KeepMax:
			return errTooLarge
		case a.routine && a.allWork+a.stepRoutine+a.bytes > settings.KeepMax:
			return errPushesWork
		}
	}
	isSmallWork := !a.routine && a.stepWork+a.bytes <= a.free/smallShare
	if a.promised || a.bytes == 0 || isSmallWork {
		return nil
	}
	if a.free <= plenty && a.free <= a.held+a.bytes {
		return errNearlyFull
	}
	return nil
}

// shortfall returns how many bytes a disk lacks, to be no longer nearly full.
func shortfall(disk fsx.Space) int64 { return max(min(disk.Size/20, ample)-disk.Free, 0) }

// A class says how soon a holding goes for the sake of room. The lowest goes first.
type class uint8

const (
	// idleCheckpoint is that of a project which is not in use.
	idleCheckpoint class = iota
	routineFiles
	// rewrite is a step that took nothing but versions of files that are rewritten often, and
	// firstRewrite one that took the oldest version that is kept of such a file.
	rewrite
	firstRewrite
	// ownCheckpoint is that of the project in use, between its steps.
	ownCheckpoint
	// latestRewrite is what an undo would take back now. It stays, but pushes no work out.
	latestRewrite
	work
	// inUse never goes: it is a running step, or a checkpoint that one may need.
	inUse
)

// A holding is what is released all at once: a checkpoint, a running step, or the routine or the
// other changes of a record.
type holding struct {
	class class
	// age counts from its step's end, and promised is keep at that time.
	age, promised time.Duration
	// latest is set for the newest step that took work, and running too if that has not ended.
	latest, running bool
	// isUndo is set if an undo has displaced it, which refuses nothing for its size.
	isUndo bool
	// disks has the bytes that its release would free on each device, once all that goes
	// before it has gone.
	disks map[uint64]int64
	// released says why it goes, once that is decided.
	released error

	// The rest is for the inventory, and for carrying the decision out.
	record     *Record
	checkpoint string
	versions   []reference
	// own is what its own file takes, on the disk of dir.
	own int64
	dir string
	// lacksContent is set if the index does not have all of its blobs.
	lacksContent bool
	// wouldBeMissed is set for a step's work or an undo, unless that has been taken back.
	wouldBeMissed bool
}

func (h *holding) bytes() (sum int64) {
	for _, bytes := range h.disks {
		sum += bytes
	}
	return sum
}

// sizeOn is bytes for one device.
func sizeOn(device uint64) func(*holding) int64 {
	return func(h *holding) int64 { return h.disks[device] }
}

// inOrderOfRelease sorts by class, and the oldest first.
func inOrderOfRelease(a, b *holding) int {
	return cmp.Or(cmp.Compare(a.class, b.class), cmp.Compare(b.age, a.age))
}

// A lack is room that is wanted on a disk.
type lack struct {
	device uint64
	bytes  int64
	// forWork is set if work may make way. Only the record of a promised deletion of work asks that.
	forWork bool
}

// A demand is what the store has to make room for, besides keep_max.
type demand struct {
	// incoming is how many bytes are about to be copied. No work makes way for them.
	incoming int64
	lacks    []lack
	// free has the free bytes of each disk that has a size.
	free map[uint64]int64
}

// decide says what to let go of, among holdings that are in the order of release. It returns
// how long it will have nothing to add, unless more is kept.
func decide(holdings []*holding, d demand, settings config.Settings) (next time.Duration) {
	next = RoutineSpan
	if settings.Fault == nil { // or the limits are the defaults, which may be lower than the user's
		for _, h := range holdings {
			next = min(next, byAge(h, settings.Keep))
		}
		byBudget(inBudget(holdings, settings), d.incoming, settings.KeepMax)
	}
	for device, free := range d.free {
		byShare(holdings, device, free/checkpointShare)
	}
	for _, l := range d.lacks {
		byDisk(holdings, l)
	}
	return next
}

// inBudget leaves out a fresh loss that is larger than the default keep_max, or an undo's that is larger than any.
func inBudget(holdings []*holding, settings config.Settings) []*holding {
	return slices.DeleteFunc(slices.Clone(holdings), func(h *holding) bool {
		return (!settings.Capped || h.isUndo) && h.bytes() > settings.KeepMax && h.age <= RoutineSpan
	})
}

// byAge releases a holding that is too old, or returns the time that it has left.
func byAge(h *holding, keep time.Duration) (left time.Duration) {
	span, reason := max(keep, h.promised), errTooOld
	if h.class == routineFiles && span > RoutineSpan {
		span = RoutineSpan
		reason = errOldRoutine
	}
	if h.class == inUse || h.running {
		return RoutineSpan
	}
	if h.age > span {
		h.released = reason
		return RoutineSpan
	}
	return span - h.age
}

// byBudget keeps a tenth of the budget free of what is not work, so that not every line has
// to tidy. Only work pushes work out.
func byBudget(counted []*holding, incoming, budget int64) {
	size := (*holding).bytes
	target := budget - budget/10
	for _, h := range ofClass(counted, work, work) {
		// It was smaller when it was admitted: a writer has it open, or keep_max was larger.
		if !h.running && size(h) > budget+budget/10 {
			h.released = errTooLarge
		}
	}
	allWork := ofClass(counted, work, work)
	if excess := total(allWork, size) - budget; excess > 0 {
		release(needed(enough(allWork, excess, size), excess, size), errOverBudget)
	}
	excess := total(counted, size) + incoming - target
	for c := idleCheckpoint; c <= firstRewrite; c++ {
		// The larger ones go first, or a database would flush out each small edit with it.
		holdings := ofClass(counted, c, c)
		average := total(holdings, size) / int64(max(len(holdings), 1))
		for _, least := range [...]int64{max(average/2, 1), 1} {
			for _, h := range holdings {
				if excess > 0 && h.released == nil && size(h) >= least {
					excess -= size(h)
					h.released = errOverBudget
				}
			}
		}
	}
	for _, h := range ofClass(counted, ownCheckpoint, ownCheckpoint) {
		if total(counted, size) > budget && size(h) > 0 {
			h.released = errOverBudget // the next is taken with the room that is left
		}
	}
}

// byShare releases the checkpoints that are not in use, while all take more than so much of a disk.
func byShare(holdings []*holding, device uint64, share int64) {
	size := sizeOn(device)
	idle := ofClass(holdings, idleCheckpoint, idleCheckpoint)
	excess := total(idle, size) + total(ofClass(holdings, ownCheckpoint, ownCheckpoint), size) - share
	for _, h := range idle {
		if excess > 0 && size(h) > 0 {
			excess -= size(h)
			h.released = errNearlyFull
		}
	}
}

// byDisk releases nothing unless enough room comes of it.
func byDisk(holdings []*holding, l lack) {
	size := sizeOn(l.device)
	for _, h := range holdings {
		if h.released != nil {
			l.bytes -= size(h)
		}
	}
	chosen := enough(ofClass(holdings, idleCheckpoint, routineFiles), l.bytes, size)
	if chosen == nil && l.forWork {
		chosen = needed(enough(ofClass(holdings, idleCheckpoint, work), l.bytes, size), l.bytes, size)
	}
	release(chosen, errNearlyFull)
}

func release(holdings []*holding, reason error) {
	for _, h := range holdings {
		h.released = reason
	}
}

// ofClass returns the holdings of some classes that are not released yet.
func ofClass(holdings []*holding, first, last class) []*holding {
	return slices.DeleteFunc(slices.Clone(holdings), func(h *holding) bool {
		return h.class < first || h.class > last || h.released != nil
	})
}

func total(holdings []*holding, size func(*holding) int64) (sum int64) {
	for _, h := range holdings {
		if h.released == nil {
			sum += size(h)
		}
	}
	return sum
}

// enough returns the first holdings that together free so many bytes, or nil if all that
// may go would not.
func enough(holdings []*holding, want int64, size func(*holding) int64) (chosen []*holding) {
	for _, h := range holdings {
		if want > 0 && size(h) > 0 && !h.latest {
			chosen = append(chosen, h)
			want -= size(h)
		}
	}
	if want > 0 {
		return nil
	}
	return chosen
}

// needed leaves out the chosen holdings without which there is room all the same: a small
// old thesis does not go along with the large loss that makes the room.
func needed(chosen []*holding, want int64, size func(*holding) int64) (still []*holding) {
	spare := total(chosen, size) - want
	for _, h := range slices.Backward(chosen) {
		if size(h) <= spare {
			spare -= size(h)
		} else {
			still = append(still, h)
		}
	}
	return still
}
