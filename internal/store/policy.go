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

// An arrival is something that a step is about to lose.
type arrival struct {
	bytes   int64
	routine bool
	// promised is set after a review, whose reader knows that the space stays taken.
	promised bool
	// stepWork is the work that its step has kept already, and allWork that of all steps.
	stepWork, allWork int64
	// free is what would stay free on the disk, and held what is kept there already.
	free, held int64
}

// admit says why an arrival is not to be kept, or returns nil.
func admit(a arrival, settings config.Settings) error {
	// With a fault the limits are the defaults, which may be lower than the user's.
	if settings.Capped && settings.Fault == nil {
		switch {
		case a.bytes > settings.KeepMax, !a.routine && a.stepWork+a.bytes > settings.KeepMax:
			return ErrTooLarge
		case a.routine && a.allWork+a.bytes > settings.KeepMax:
			return errPushesWork
		}
	}
	if a.promised || a.bytes == 0 {
		return nil
	}
	if a.free <= plenty && a.free <= a.held+a.bytes {
		return ErrNearlyFull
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
	// rewrite is a step that took only versions of files that are rewritten often.
	rewrite
	work
	// inUse never goes: it is a running step, or a checkpoint that one may need.
	inUse
)

// A holding is something that is released all at once.
type holding struct {
	class class
	// age counts from its step's end, and promised is keep at that time.
	age, promised time.Duration
	// latest is set for the newest step that took work.
	latest bool
	// disks has the bytes that its release would free on each device, once all that goes
	// before it has gone.
	disks map[uint64]int64
	// released says why it goes, once that is decided.
	released error
}

func (h *holding) bytes() (sum int64) {
	for _, bytes := range h.disks {
		sum += bytes
	}
	return sum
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

// A verdict is what the policy has to say, besides what it has released.
type verdict struct {
	// counted is what stays and counts against the budget, and work the part of it that is work.
	counted, work int64
	// next is how long it will have nothing to add, unless more is kept.
	next time.Duration
}

// decide says what to let go of, among holdings that are in the order of release.
func decide(holdings []*holding, lacks []lack, settings config.Settings) verdict {
	v := verdict{next: RoutineSpan}
	var counted []*holding
	for _, h := range holdings {
		if settings.Fault == nil { // or the limits are the defaults, which may be lower than the user's
			v.next = min(v.next, byAge(h, settings.Keep))
		}
		isHugeLoss := !settings.Capped && h.bytes() > settings.KeepMax && h.age <= RoutineSpan
		if h.released == nil && !isHugeLoss {
			counted = append(counted, h)
		}
	}
	if settings.Fault == nil {
		byBudget(counted, settings.KeepMax)
	}
	for _, l := range lacks {
		byDisk(holdings, l)
	}
	v.counted = total(counted, (*holding).bytes)
	v.work = total(ofClass(counted, work, work), (*holding).bytes)
	return v
}

// byAge releases a holding that is too old, or returns the time that it has left.
func byAge(h *holding, keep time.Duration) (left time.Duration) {
	span, reason := max(keep, h.promised), errTooOld
	if h.class == routineFiles && span > RoutineSpan {
		span = RoutineSpan
		reason = errOldRoutine
	}
	if h.class == inUse {
		return RoutineSpan
	}
	if h.age > span {
		h.released = reason
		return RoutineSpan
	}
	return span - h.age
}

// byBudget frees a little more than it must, so that not every line has to tidy. Only work
// pushes work out.
func byBudget(counted []*holding, budget int64) {
	size := (*holding).bytes
	if total(counted, size) <= budget {
		return
	}
	allWork := ofClass(counted, work, work)
	if excess := total(allWork, size) - budget; excess > 0 {
		release(needed(enough(allWork, excess, size), excess, size), errOverBudget)
	}
	excess := total(counted, size) - (budget - budget/10)
	for _, h := range ofClass(counted, idleCheckpoint, rewrite) {
		if excess > 0 && !h.latest && size(h) > 0 {
			excess -= size(h)
			h.released = errOverBudget
		}
	}
}

// byDisk releases nothing unless enough room comes of it.
func byDisk(holdings []*holding, l lack) {
	size := func(h *holding) int64 { return h.disks[l.device] }
	for _, h := range holdings {
		if h.released != nil {
			l.bytes -= size(h)
		}
	}
	chosen := enough(ofClass(holdings, idleCheckpoint, routineFiles), l.bytes, size)
	if chosen == nil && l.forWork {
		chosen = needed(enough(ofClass(holdings, idleCheckpoint, work), l.bytes, size), l.bytes, size)
	}
	release(chosen, ErrNearlyFull)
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
