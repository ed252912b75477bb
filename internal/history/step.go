package history

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// ErrNotKept says that no step has an ID.
var ErrNotKept = errors.New("nothing is kept under that ID")

// An AmbiguousError says that the start of an ID fits several.
type AmbiguousError struct{ IDs []string }

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("several IDs begin so (%s)", strings.Join(e.IDs, ", "))
}

// A Step is the records that share an ID, newest first. There are several if it left a
// job running, or asked for an undo while it ran.
type Step struct {
	Records []*store.Record
	// Undone is set if all of them have been taken back.
	Undone bool
}

// Header returns that of the record which says how the step began.
func (s Step) Header() *store.Header {
	return &slices.MinFunc(s.Records, func(a, b *store.Record) int { return cmp.Or(a.Began.Compare(b.Began), cmp.Compare(a.Name, b.Name)) }).Header
}

// A History reads the steps of a store. It does not see those that are saved after it was first used.
type History struct {
	Store *store.Store
	// takenBack knows the records from reached on.
	takenBack store.TakenBack
	reached   string
	// verdicts has the answers of gitVerdictOf, by the name of the record.
	verdicts map[string]gitVerdict
}

// New returns the history of a store.
func New(s *store.Store) *History {
	return &History{Store: s, takenBack: store.TakenBack{}, verdicts: map[string]gitVerdict{}}
}

// Records yields every record, newest first.
func (h *History) Records() iter.Seq[*store.Record] {
	return func(yield func(*store.Record) bool) {
		for r := range h.Store.Records() {
			if h.reached == "" || r.Name < h.reached {
				h.reached = r.Name
				h.takenBack.Note(r)
			}
			if !yield(r) {
				return
			}
		}
	}
}

// IsUndone reports whether a record has been taken back, and that has not been taken back in its turn.
func (h *History) IsUndone(r *store.Record) bool {
	if h.reached == "" || h.reached > r.Name {
		for later := range h.Records() {
			if later.Name <= r.Name {
				break
			}
		}
	}
	return h.takenBack[r.Name]
}

// steps yields each step that has a record which passes a test, by the order of those records.
// It ends early unless goesOn, which may be nil, is true after each record.
func (h *History) steps(wanted func(*store.Record) bool, goesOn func() bool) iter.Seq[Step] {
	return func(yield func(Step) bool) {
		// A step is whole once the records have gone back to when it began. Until then it waits.
		var waiting []*store.Record
		byID, isListed := map[string][]*store.Record{}, map[string]bool{}
		flush := func(reached string) bool {
			for ; len(waiting) > 0 && reached < store.RecordName(waiting[0].Began, ""); waiting = waiting[1:] {
				if !yield(h.stepOf(byID[waiting[0].ID])) {
					return false
				}
			}
			return true
		}
		for r := range h.Records() {
			if !flush(r.Name) { // first, as what is yielded may change what is wanted
				return
			}
			byID[r.ID] = append(byID[r.ID], r)
			if !isListed[r.ID] && wanted(r) {
				isListed[r.ID] = true
				waiting = append(waiting, r)
			}
			if !flush(r.Name) || (goesOn != nil && !goesOn()) {
				return
			}
		}
		flush("")
	}
}

func (h *History) step(id string) Step {
	return h.stepOf(slices.Collect(h.Store.RecordsWhere("", func(other string) bool { return other == id })))
}

func (h *History) stepOf(records []*store.Record) Step {
	stands := slices.ContainsFunc(records, func(r *store.Record) bool { return !h.IsUndone(r) })
	return Step{Records: records, Undone: !stands}
}

// CountSteps returns how many steps some records are of. An undo of others among them is not counted.
func CountSteps(records []*store.Record) int {
	among := namesOf(records)
	isRetraced := func(r *store.Record) bool { return takesBackOnly(r, among) }
	return len(idsOf(slices.DeleteFunc(slices.Clone(records), isRetraced)))
}

// MayTouch reports whether a record can have a change at, above or below a path.
func MayTouch(r *store.Record, path string) bool {
	top := string(r.Top)
	return fsx.Within(top, path) || fsx.Within(path, top) || databaseOf(top) == path
}

// Read returns the batches of some records, which come newest first, at or below some paths
// if any are given. With an error, they are those that are sound.
func (h *History) Read(records []*store.Record, paths []string) (batches [][]Change, damage error) {
	for _, r := range records {
		changes, err := r.ReadChanges()
		damage = errors.Join(damage, err)
		if r.ID == h.Store.ID {
			changes = store.Without(changes, isOwnOutput)
		}
		batches = append(batches, Batches(r, changes)...)
	}
	if len(paths) > 0 {
		batches = Narrow(h.Store, batches, paths)
	}
	return batches, damage
}

// isOwnOutput reports whether a change of the line that is running is to a file that it is
// still writing, as when the output of this very command goes there.
func isOwnOutput(c store.Change) bool {
	isOpenAs := func(fd int) bool {
		stat, err := fsx.StatAt(fd, "")
		return err == nil && stat.Mode.IsFile() && stat.Inode == c.After.Inode
	}
	return c.Flags.Has(store.StillOpen) || isOpenAs(unix.Stdout) || isOpenAs(unix.Stderr)
}

// isOnlyOwnOutput reports whether a record has no other change.
func (h *History) isOnlyOwnOutput(r *store.Record) bool {
	if r.ID != h.Store.ID {
		return false
	}
	batches, damage := h.Read([]*store.Record{r}, nil)
	return len(batches) == 0 && damage == nil
}

// Changes returns what the records of a request did at its paths.
func (h *History) Changes(request Request) ([]Operation, error) {
	batches, damage := h.readRequest(request)
	return Operations(Net(batches, len(request.Paths) > 0)), damage
}

func (h *History) isPartial(request Request) bool {
	return len(request.Paths) > 0 && slices.ContainsFunc(request.Records, func(r *store.Record) bool {
		paths := request.Paths
		if request.PathsOf != nil {
			paths = request.PathsOf[r.ID]
		}
		return !slices.ContainsFunc(paths, func(path string) bool { return fsx.Within(string(r.Top), path) })
	})
}

func (h *History) readRequest(request Request) (batches [][]Change, damage error) {
	if request.PathsOf == nil {
		return h.Read(request.Records, request.Paths)
	}
	for _, r := range request.Records {
		more, err := h.Read([]*store.Record{r}, request.PathsOf[r.ID])
		batches = append(batches, more...)
		damage = errors.Join(damage, err)
	}
	return batches, damage
}

// Net returns what some batches amount to. Where they only made something and took it away
// again, and paths were named, it is the taking away.
func Net(batches [][]Change, named bool) []Round {
	rounds := Compose(batches)
	if len(rounds) > 0 || !named || len(batches) == 0 || slices.ContainsFunc(batches[0], isByUndo) {
		return rounds
	}
	last := Compose(batches[:1])
	if !slices.ContainsFunc(Operations(last), func(o Operation) bool { return o.Verb == Deleted }) {
		return nil
	}
	return last
}

func isByUndo(c Change) bool { return c.Record.IsUndo() }
