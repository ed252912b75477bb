package keep

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/text"
)

// Options say how to take lines back.
type Options struct {
	// Force displaces what has changed since. That is kept too.
	Force bool
	// Git includes what git changed in its own folder.
	Git    bool
	DryRun bool
	// To is a folder for copies. With it, nothing else changes.
	To string
	// Progress, if not nil, is told how many entries are done.
	Progress func(done int64)
}

// A Restoration is the outcome of an undo, or with DryRun, the forecast.
type Restoration struct {
	ID string
	// Done lists the outermost things that were put back.
	Done []Done
	// Left is what is still kept, because of an obstacle.
	Left []Obstacle
	// Held is set if, because of that, nothing of a line was put back, and GitHeld if
	// nothing in git's own folder.
	Held, GitHeld bool
	// Missed is work that cannot come back. Skipped counts routine files that did not.
	Missed  []Miss
	Skipped int
	// Made lists the outermost folders that had to be made again.
	Made []string
	// Displaced lists what was in the way, and is now kept.
	Displaced []string
	// Altered lists files that were written to, by another name, while they were kept.
	Altered []string
	// GitLeft is set if the line changed git's own folder, and that was left alone.
	GitLeft bool
	// NoRedo is set if the undo could not be recorded.
	NoRedo bool
}

// A Done is one thing that an undo did.
type Done struct {
	Verb Verb // of the change that was taken back
	Path string
	// From is where a moved file was.
	From string
}

// Complete reports whether all the work came back.
func (r Restoration) Complete() bool { return len(r.Left)+len(r.Missed) == 0 }

// Undo takes back lines, or paths of them. The error is ErrNotKept if there was
// nothing to do and nothing to say.
func (s *Store) Undo(selections []Selection, options Options) (Restoration, error) {
	u := undoing{store: s, options: options, told: fsx.PathSet{}, doomed: fsx.PathSet{}}
	for _, sel := range selections {
		line, unlock, err := u.hold(sel)
		if errors.Is(err, ErrNotKept) {
			continue
		}
		if err != nil && options.To != "" || errors.Is(err, unix.EROFS) {
			line, unlock, err = s.assemble(s.partsOf(s.areas(everywhere), sel.Key)), func() {}, nil
		}
		if err != nil {
			u.Left = append(u.Left, Obstacle{Cause: err})
			break
		}
		u.takeBack(line, sel)
		unlock()
		if u.Held {
			break // what is older must wait for it
		}
	}
	u.close()
	if len(u.Done)+len(u.Left)+len(u.Missed) == 0 && !u.GitLeft {
		return u.Restoration, ErrNotKept
	}
	return u.Restoration, nil
}

// An undoing is one undo, of one line or several. It is recorded as a line itself.
type undoing struct {
	Restoration
	store    *Store
	options  Options
	recorder *Recorder
	done     int64
	used     []area
	doomed   fsx.PathSet // what it takes away or moves, where no area may be made
	told     fsx.PathSet // the paths in Done
}

// hold locks a line. First it moves the areas out of the folders that the undo may swap
// or move, since a part that is locked cannot follow.
func (u *undoing) hold(sel Selection) (line *Line, unlock func(), err error) {
	s := u.store
	areas := s.areas(everywhere)
	line, unlock, err = s.hold(areas, sel.Key, unix.LOCK_EX)
	inGit := slices.DeleteFunc(areas, func(a area) bool { return a.site != InGitFolder })
	if err != nil || len(inGit) == 0 || u.options.DryRun || u.options.To != "" {
		return line, unlock, err
	}
	chosen, _ := line.choose(sel, u.options.Git)
	var inTheWay []string
	for _, c := range chosen {
		for _, path := range []string{c.Path, c.source} {
			if c.kind < missed && slices.ContainsFunc(inGit, func(a area) bool { return fsx.Within(a.root, path) }) {
				inTheWay = append(inTheWay, path)
			}
		}
	}
	if len(inTheWay) == 0 {
		return line, unlock, nil
	}
	unlock()
	for _, path := range inTheWay {
		u.record(line).MakeWay(path)
	}
	return s.hold(s.areas(everywhere), sel.Key, unix.LOCK_EX)
}

func (u *undoing) takeBack(line *Line, sel Selection) {
	u.ID = cmp.Or(u.ID, line.ID)
	u.Left = append(u.Left, line.Damage...)
	chosen, gitLeft := line.choose(sel, u.options.Git)
	u.GitLeft = u.GitLeft || gitLeft
	for _, c := range chosen {
		counts := !line.isRoutine(c) || c.op.flags.Has(Recursive) || slices.Contains(sel.Paths, c.Path)
		if c.kind >= missed && counts {
			u.Missed = append(u.Missed, Miss{c.Path, c.Missed})
		} else if c.kind >= missed {
			u.Skipped++
		}
	}
	if u.options.To != "" {
		u.export(line, chosen, sel)
		return
	}
	planned := u.store.plan(line, chosen, sel, u.options.Force)
	a := line.withhold(planned, len(sel.Paths) > 0, u.options.Git)
	u.Held, u.Skipped = a.held, u.Skipped+a.skipped
	u.GitHeld, u.GitLeft = u.GitHeld || a.gitHeld, u.GitLeft || a.gitLeft
	for _, st := range a.conflicts {
		u.Left = append(u.Left, st.obstacle(st.conflict))
	}
	if u.options.DryRun {
		u.forecast(a.taken)
		return
	}
	if !a.held {
		u.carryOut(line, sel, a.taken, len(a.conflicts) == 0)
	}
}

func (st *step) obstacle(cause error) Obstacle {
	o := Obstacle{Path: st.Path, Cause: cause}
	if st.Kept() || st.stored {
		o.KeptAt = st.source
	}
	return o
}

func (u *undoing) forecast(steps []*step) {
	for _, st := range steps {
		if !st.needless {
			u.tell(st)
		}
		if st.occupied && !st.merges && !st.needless && st.kind != takeAway {
			u.Displaced = append(u.Displaced, st.Path)
		}
		u.Displaced = append(u.Displaced, st.strays...)
	}
}

// tell adds a step to the outcome, unless a folder around it stands for it.
func (u *undoing) tell(st *step) {
	if st.merges && st.kind == remake || st.isForOtherNames() || u.told.Covers(st.Path) {
		return
	}
	done := Done{Verb: st.Verb, Path: st.Path}
	if st.Verb == Moved {
		done.From = st.To
	}
	u.told[st.Path], u.Done = true, append(u.Done, done)
}

func (u *undoing) carryOut(line *Line, sel Selection, steps []*step, unhindered bool) {
	r := restorer{undoing: u, line: line}
	r.run(steps)
	before := len(u.Done)
	for _, st := range steps {
		if err := r.failed[st]; err != nil {
			u.Left = append(u.Left, st.obstacle(err))
		} else if !st.needless {
			u.tell(st)
		}
	}
	whole := unhindered && len(r.failed) == 0 && len(sel.Paths) == 0 && len(line.Damage) == 0
	// A loss that was missed altogether goes on standing in the way of older ones.
	if whole && (len(steps) > 0 || len(line.Misses()) == 0) {
		r.markUndone(sel)
	} else {
		r.noteReturned(steps)
	}
	parts := r.parts()
	if len(parts) > len(line.parts) {
		line.parts = parts
	}
	if !whole || !u.store.dropIfAllIsBack(line, len(steps)) {
		r.markTaken()
		u.store.conclude(line, r.marks)
	}
	for _, p := range line.parts {
		if !slices.Contains(u.used, p.area) {
			u.used = append(u.used, p.area)
		}
	}
	entry := journal.Entry{Event: journal.Restored, Deletion: line.ID}
	for _, done := range u.Done[before:] {
		entry.Roots = append(entry.Roots, text.Raw(done.Path))
	}
	if line.Kind == Undoing {
		entry.Event, entry.Deletion = journal.Redone, line.Of
	}
	if len(entry.Roots) > 0 {
		u.store.Log(entry)
	}
}

// markUndone also lets go of later versions that are only routine.
func (r *restorer) markUndone(sel Selection) {
	for _, c := range r.line.Changes() {
		over := c.Later && c.Routine && c.kind != moveBack || c.kind == missed
		if over && (!sel.OnlyGuard || c.op.flags.Has(ByGuard)) && (!c.Kept() || discardSlot(c.op.part, c.source) == nil) {
			r.mark(c.op, markBack)
		}
	}
	for _, p := range r.line.parts {
		if !sel.OnlyGuard {
			r.marks[p] = (&Op{kind: noteUndone, order: fsx.Uptime()}).appendTo(r.marks[p])
		}
	}
}

// record returns the recorder of this undo. A redo is the undone line over again,
// under its ID.
func (u *undoing) record(of *Line) *Recorder {
	if u.recorder == nil {
		now := time.Now()
		head := Header{Key: Key{now.UnixNano(), places.NewID()}, Kind: Undoing, Time: now, Of: of.ID, Command: of.Command}
		if of.Kind == Undoing && places.IsID(of.Of) {
			head.ID, head.Kind, head.Of = of.Of, Redoing, ""
		}
		u.recorder = u.store.recorderFor(head)
		u.recorder.unlimited, u.recorder.Brief, u.recorder.Doomed = true, true, u.doomed
		u.recorder.class.line = new(u.store.Line)
		u.recorder.class.line.Began = time.Time{} // nothing that it meets is its own scratch work
	}
	return u.recorder
}

func (u *undoing) close() {
	if u.recorder != nil {
		u.recorder.Close()
		u.store.Finish(u.recorder.Key())
	}
	u.store.erase(u.used, nil)
}
