package history

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// longStep is how long a step has to run before others are likely to have worked meanwhile.
const longStep = 10 * time.Second

// Why a path is left as it is. fs.ErrExist is for one that was deleted and exists again.
var (
	ErrChanged = errors.New("it has changed since")
	ErrLarge   = errors.New("it is over 100 MiB")
	// ErrMovedOn is for something that was moved, and is no longer where it went.
	ErrMovedOn = errors.New("it is no longer where it was moved to")
)

// CanForce reports whether Force overcomes a cause.
func CanForce(cause error) bool { return errors.Is(cause, fs.ErrExist) || errors.Is(cause, ErrChanged) }

// A Request says what to take back.
type Request struct {
	// Records come newest first. With Paths, only what is at or below those is taken back.
	Records []*store.Record
	Paths   []string
	// PathsOf narrows that further for each step, by its ID. It may be nil.
	PathsOf map[string][]string
	// Force swaps out what has changed since.
	Force bool
	// Git lets git's state be rewound where that might surprise, and NoGit leaves it alone.
	Git, NoGit bool
	// Wary leaves the doubtful changes of a step that ran for long.
	Wary bool
}

// An Action gives one path another version.
type Action struct {
	Path string
	// Now is what is there, and Want what is to be.
	Now, Want store.Version
	// From is where Want is on the disk, if it was moved there.
	From  string
	Flags store.Flags
	// Merged is set if Want has both the undo and what changed since.
	Merged bool
}

// An Obstacle is a path that does not come back.
type Obstacle struct {
	Path  string
	Cause error
}

// A Plan is what an undo would do.
type Plan struct {
	Request
	// Rounds are carried out in order. The actions of each are in the order of their paths.
	Rounds [][]Action
	// Conflicts are the paths that have changed since, or cannot be written. Missed are
	// those that were not kept, or are no longer.
	Conflicts, Missed []Obstacle
	// Doubted has the changes that were left because the request is Wary.
	Doubted []string
	// Stays has what the steps made, and is left.
	Stays []Obstacle
	// OthersRefs has the refs that changed meanwhile, and are left to the worktrees that are on them.
	OthersRefs []string
	// Altered has the files in kept trees that come back, though they were written to meanwhile.
	Altered []string
	// Skipped counts the routine files that are left alone, and Already what is as it was before.
	Skipped, Already int
	// IsPartial is set if the records have changes at other paths than those asked for.
	IsPartial bool
	// Held is set if a conflict holds everything back, as old and new files might not fit together.
	Held bool
	// Damage says that not all of the records could be read.
	Damage error
}

// Actions returns those of all rounds.
func (p *Plan) Actions() []Action { return slices.Concat(p.Rounds...) }

// IsComplete reports whether all that was asked for would be back.
func (p *Plan) IsComplete() bool {
	return len(p.Conflicts)+len(p.Missed)+len(p.Altered)+len(p.Doubted) == 0 && p.Damage == nil
}

// IsDoubtful reports whether it would take back work that someone else may have done.
func (p *Plan) IsDoubtful() bool {
	return slices.ContainsFunc(p.Actions(), func(a Action) bool { return a.Flags&(store.Doubtful|store.Routine) == store.Doubtful })
}

// A planner works out a plan against a view of the disk, which it changes as the plan would.
type planner struct {
	*Plan
	history *History
	store   *store.Store
	view    view
	named   fsx.PathSet
	// planned has the paths of the round in hand.
	planned fsx.PathSet
	// displaced has what later undos took away, by inode, once that has been read.
	displaced map[uint64][]store.Version
	// setAside has what the rounds so far take away, by inode. A later one may want it elsewhere.
	setAside map[uint64]node
	// rewrites is set once a change is found that did more than delete or make.
	rewrites bool
}

// Plan works out how to take something back. It changes no file.
func (h *History) Plan(request Request) *Plan {
	p := &planner{Plan: &Plan{Request: request}, history: h, store: h.Store, view: view{store: h.Store}, named: fsx.PathSet{}}
	p.setAside = map[uint64]node{}
	defer p.view.close()
	for _, path := range request.Paths {
		p.named[path] = true
	}
	var batches [][]Change
	batches, p.Damage = h.readRequest(request)
	p.IsPartial = h.isPartial(request)
	batches, repositories := p.splitGit(batches)
	for _, round := range Net(p.joinDatabases(batches), len(request.Paths) > 0) {
		p.planRound(round)
	}
	if (len(p.Conflicts) > 0 || p.Damage != nil) && p.rewrites && len(p.Paths) == 0 && !p.Force {
		p.Rounds = nil
		p.Held = true
	}
	p.planGit(repositories)
	return p.Plan
}

func (p *planner) planRound(round Round) {
	moves := round.Moves()
	// movedTo has the change at the other end of each move, if what was moved is still there.
	movedTo := map[int]int{}
	leaving := map[int]bool{}
	for from, to := range moves {
		p.rewrites = p.rewrites || !round[from].Flags.Has(store.Routine)
		if now := p.view.at(round[to].Path); isSameThing(now, round[to].After) {
			movedTo[from] = to
			leaving[to] = true
		}
	}
	stays := p.madeToStay(round, leaving)
	decided := make([][]Action, len(round))
	for i, c := range round {
		isUnknown := c.Path == "" || (c.Missed != "" && !c.Before.Exists())
		if !isUnknown && (!stays.Covers(c.Path) || leaving[i] || c.Before.Exists()) {
			source := ""
			if to, isMove := movedTo[i]; isMove {
				source = round[to].Path
			}
			decided[i] = p.decide(c, source, leaving[i])
		} else if isUnknown && !c.Flags.Has(store.Routine) {
			p.Missed = append(p.Missed, Obstacle{c.Path, errors.New(c.Missed)})
		}
	}
	// What cannot go back stays where it went, and what cannot leave is no source.
	for settled := false; !settled; {
		settled = true
		for from, to := range movedTo {
			if len(decided[from]) > 0 && len(decided[to]) > 0 {
				continue
			}
			isBack := p.view.at(round[from].Path).Same(round[from].Before)
			if len(decided[to]) > 0 && !isBack {
				decided[to] = nil
				settled = false
			} else if len(decided[from]) > 0 {
				decided[from][0].From = ""
			}
		}
	}
	p.commit(slices.Concat(decided...))
}

// isSameThing reports whether what is on the disk is what was moved there. A tree may have changed inside.
func isSameThing(now, moved store.Version) bool {
	if moved.Whole { // an undo since may have made it anew
		return now.Mode.IsDir()
	}
	return now.IsUntouched(moved) || (!moved.IsKept() && now.Same(moved))
}

// commit adds a round to the plan, and has the view show its outcome.
func (p *planner) commit(actions []Action) {
	if len(actions) == 0 {
		return
	}
	p.Rounds = append(p.Rounds, actions)
	moved := map[string]node{}
	for _, a := range actions {
		if a.From != "" {
			moved[a.Path] = p.view.detach(a.From)
		} else if !a.Want.IsKept() && p.isSetAside(a.Want) {
			moved[a.Path] = p.setAside[a.Want.Inode]
		}
	}
	for _, a := range actions {
		if (a.Now.Whole || a.Now.Mode.IsFile()) && !a.Now.SameContent(a.Want) && p.view.at(a.Path).Exists() {
			p.setAside[a.Now.Inode] = p.view.detach(a.Path)
		}
		if taken, isMoved := moved[a.Path]; isMoved {
			p.view.attach(a.Path, taken, a.Want)
		} else {
			p.view.set(a.Path, a.Want)
		}
	}
}

func (p *planner) isSetAside(want store.Version) bool {
	return want.Exists() && p.setAside[want.Inode].version.IsUntouched(want)
}

// current returns what is at a change's path, read as closely as comparing needs.
func (p *planner) current(c Change) store.Version {
	now := p.view.at(c.Path)
	mayEqual := func(v store.Version) bool { return v.IsHashed() && v.Size == now.Size }
	if now.Mode.IsFile() && (mayEqual(c.After) || mayEqual(c.Before)) {
		return p.view.hashedAt(c.Path)
	}
	if now.Mode.IsDir() {
		now.Whole = c.After.Whole && !c.Before.IsFolder()
	}
	return now
}

// decide returns the actions that take one change back. source is where its Before is now, if
// it was moved, and leaving is set if its After is to be moved back elsewhere.
func (p *planner) decide(c Change, source string, leaving bool) []Action {
	now := p.current(c)
	if leaving && now.Mode.IsDir() {
		now.Whole = true
	}
	if c.Before.Exists() && c.After.Exists() && !c.Flags.Has(store.Routine) && !c.Before.IsFolder() {
		p.rewrites = true
	}
	if p.isAsBefore(c, now) && !leaving {
		p.Already++
		return nil
	}
	if p.named.Covers(c.Path) {
		c.Flags &^= store.Doubtful
	}
	if p.Wary && c.Flags.Has(store.Doubtful) && leftTimeForOthers(c.Record) {
		if !c.Flags.Has(store.Routine) {
			p.Doubted = append(p.Doubted, c.Path)
		}
		return nil
	}
	action := Action{Path: c.Path, Now: now, Want: c.Before, From: source, Flags: c.Flags}
	if source == "" && !p.findWanted(c, &action) {
		return nil
	}
	if action.Want.Whole && action.Want.Item != "" && now.Mode.IsDir() && !c.After.Exists() && !p.Force {
		return p.fillFolder(c, action)
	}
	cause := p.conflict(c, &action, leaving)
	isForced := p.Force || (!c.Before.Exists() && p.named[c.Path])
	if cause != nil && isForced && !errors.Is(cause, fs.ErrPermission) {
		action.Now.Whole = now.Mode.IsDir() && !action.Want.IsFolder()
		cause = nil
	}
	if cause == nil && action.Want.Whole && action.From == "" && !c.Flags.Has(store.Routine) {
		p.noteAltered(c, action.Want)
	}
	switch {
	case cause == nil:
		return []Action{action}
	case c.Flags.Has(store.Routine) && !p.isAskedFor(c):
		p.Skipped++
	case !c.Before.Exists():
		p.Stays = append(p.Stays, Obstacle{c.Path, cause})
	default:
		p.Conflicts = append(p.Conflicts, Obstacle{c.Path, cause})
	}
	return nil
}

func leftTimeForOthers(r *store.Record) bool {
	return r.Kind == store.Between || r.Ended.Sub(r.Began) > longStep
}

// isAskedFor reports whether a routine file matters all the same.
func (p *planner) isAskedFor(c Change) bool {
	return p.named.Covers(c.Path) || (c.Flags.Has(store.Recursive|store.Named) && !c.After.Exists())
}

func (p *planner) isAsBefore(c Change, now store.Version) bool {
	if c.Before.Whole {
		return now.SameInode(c.Before)
	}
	if now.SameInode(c.After) && !now.SameInode(c.Before) && now.Mode.IsFile() && !c.Before.IsHashed() {
		return false // another file with that size and date
	}
	now.Whole = false
	ownerDiffers := now.Owner != c.Before.Owner || now.Group != c.Before.Group
	wasGivenAway := c.After.Exists() && (c.After.Owner != c.Before.Owner || c.After.Group != c.Before.Group)
	return now.Same(c.Before) && (!ownerDiffers || !wasGivenAway)
}

// findWanted makes sure that an action's Want can be had, or says why not.
func (p *planner) findWanted(c Change, action *Action) bool {
	want := &action.Want
	onlyMode := action.Now.Mode.IsFile() && action.Now.SameContent(*want)
	if !want.Exists() || onlyMode || (want.IsKept() && !want.Mode.IsFile() && !want.Whole) {
		return true
	}
	_, cause := p.store.IntactItem(*want)
	if cause == nil || (errors.Is(cause, store.ErrAltered) && p.Force) {
		return true
	}
	if want.Mode.IsFile() && (want.Packed || want.Size == 0) && p.store.HasContent(*want) {
		want.Item = ""
		return true
	}
	if again, found := p.findDisplaced(*want); found {
		*want = want.WithContentOf(again)
		return true
	}
	if p.isSetAside(*want) {
		want.Item = ""
		want.Packed = false
		return true
	}
	if c.Missed != "" {
		cause = errors.New(c.Missed)
	} else if !want.IsKept() {
		cause = ErrMovedOn
	}
	if c.Flags.Has(store.Routine) && !p.isAskedFor(c) {
		p.Skipped++
	} else {
		p.Missed = append(p.Missed, Obstacle{c.Path, cause})
	}
	return false
}

// findDisplaced looks for a version among what undos have taken away since. An item that has
// come back is there once its undo has been taken back.
func (p *planner) findDisplaced(want store.Version) (store.Version, bool) {
	if p.displaced == nil {
		p.displaced = map[uint64][]store.Version{}
		for r := range p.store.RecordsWhere(p.Records[len(p.Records)-1].Name, nil) {
			if !IsUndo(&r.Header) {
				continue
			}
			changes, _ := r.ReadChanges()
			for _, c := range changes {
				p.displaced[c.Before.Inode] = append(p.displaced[c.Before.Inode], c.Before)
			}
		}
	}
	for _, v := range p.displaced[want.Inode] {
		if _, err := p.store.IntactItem(v); v.IsUntouched(want) && (err == nil || (v.Packed && p.store.HasContent(v))) {
			return v, true
		}
	}
	return want, false
}

// fillFolder brings back the entries of a tree whose folder exists again, one by one.
func (p *planner) fillFolder(tree Change, whole Action) []Action {
	if len(p.view.names(tree.Path)) == 0 {
		whole.Now.Whole = false
		return []Action{whole}
	}
	if tree.Flags.Has(store.Routine) && !p.named.Covers(tree.Path) { // it comes back whole or not at all
		if p.isAskedFor(tree) {
			p.Conflicts = append(p.Conflicts, Obstacle{tree.Path, fs.ErrExist})
		} else {
			p.Skipped++
		}
		return nil
	}
	var actions []Action
	tree.Before = whole.Want
	for _, c := range Entries(p.store, tree) {
		if c.Before.Mode.IsFile() {
			if e, err := p.store.Item(c.Before); err == nil && p.view.at(c.Path).Size == c.Before.Size {
				c.Before.Hash = store.Hashed(e).Hash
			}
		}
		actions = append(actions, p.decide(c, "", false)...)
	}
	return actions
}

// conflict says why an action may not displace what is there, or returns nil.
func (p *planner) conflict(c Change, action *Action, leaving bool) error {
	now := action.Now
	if err := p.mayWrite(*action); err != nil {
		return err
	}
	switch {
	case !now.Exists(), leaving:
		return nil
	case c.Before.IsFolder() && now.Mode.IsDir() && !c.After.Whole:
		// An undo that was cut short leaves the folders that it works in open to their owner.
		const owners = 0o700
		isKnownMode := now.Mode|owners == c.After.Mode|owners || now.Mode|owners == c.Before.Mode|owners
		if !c.After.IsFolder() || isKnownMode {
			return nil
		}
		return ErrChanged
	case c.After.Whole:
		// The entry of a tree that took another's place has no inode on record.
		if action.Now.Whole = now.Mode.IsDir(); !action.Now.Whole && c.After.Inode != 0 {
			return ErrChanged
		}
		return p.changedInside(c)
	case now.Mode.IsDir() && c.After.IsFolder():
		return p.holdsMore(c)
	case now.Same(c.After), isJobsOutput(c, now):
		return nil
	case now.Mode.IsDir() && len(p.view.names(c.Path)) == 0:
		return nil
	case !c.After.Exists():
		return fs.ErrExist
	}
	return p.merge(c, action)
}

// isJobsOutput reports whether what a file has gained since is the doing of the step's own job.
func isJobsOutput(c Change, now store.Version) bool {
	return c.Flags.Has(store.StillOpen) && now.SameInode(c.After) && now.Mode == c.After.Mode
}

// mayWrite foresees the lack of a right that the user cannot grant themselves.
func (p *planner) mayWrite(a Action) error {
	if a.Now.Exists() && a.Now.SameContent(a.Want) {
		if a.Now.Owner != os.Geteuid() && os.Geteuid() != 0 {
			return fs.ErrPermission
		}
		return nil
	}
	for dir := range fsx.Upwards(fsx.Parent(a.Path)) {
		stat, err := fsx.Lstat(dir)
		if err != nil || p.view.isAltered(dir) {
			continue
		}
		if !stat.Mode.IsDir() || stat.Owner == os.Geteuid() || fsx.CanChange(fsx.Cwd, dir) {
			return nil
		}
		break
	}
	if a.Now.Mode.IsFile() && a.Want.Mode.IsFile() && unix.Faccessat(fsx.Cwd, a.Path, unix.W_OK, unix.AT_EACCESS) == nil {
		return nil
	}
	return fs.ErrPermission
}

// noteAltered finds the files of a kept tree that a program has written to in the store.
func (p *planner) noteAltered(c Change, tree store.Version) {
	top, err := p.store.Item(tree)
	if err != nil {
		return
	}
	fsx.Walk(top, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool {
		if e.Stat.Mode.IsFile() && isNewer(e.Stat, c) {
			p.Altered = append(p.Altered, c.Path+e.Path[len(top.Path):])
		}
		return true
	}})
}
