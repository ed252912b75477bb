package history

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"safesh/internal/fsx"
	"safesh/internal/regen"
	"safesh/internal/store"
	"safesh/internal/text"
)

// Why a path is left as it is. fs.ErrExist is for one that was deleted and exists again.
var (
	ErrChanged = errors.New("it has changed since")
	ErrLarge   = errors.New("it is over 100 MiB")
	// ErrMayHoldLoss is for what a step made, such as an archive, if it or a later one took what was not kept.
	ErrMayHoldLoss = errors.New("it may hold what cannot come back")
	ErrMovedIn     = errors.New("it was moved here from a place that is not known")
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

func (r Request) oldest() *store.Record { return r.Records[len(r.Records)-1] }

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
	// inPlace is set if the file has to stay the one that it is, for a program that writes to it.
	inPlace bool
	// unlinks is set if a hard link to another file has taken its place. That file must keep its mode.
	unlinks bool
	// renewsDate is set if the file is to have the present date, and not that of Want.
	renewsDate bool
	// update is set if Path is a list of reftables. Want is then known only when it is written.
	update *stackUpdate
	// round is the index of the one that has it.
	round int
}

// hasContent reports whether the file that is there can stay, as it has the content that is wanted.
func (a Action) hasContent() bool {
	return a.Now.Mode.IsFile() && a.Now.SameContent(a.Want) && !a.unlinks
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
	// Stays has what the steps made, and is left. MadeBy has the ID of the step for each path.
	Stays  []Obstacle
	MadeBy map[string]string
	// OthersRefs has the refs that changed meanwhile, and are left to the worktrees that are on them.
	OthersRefs []string
	// Stale has the folders of tools that changed or went while the steps ran, and were not kept.
	Stale []string
	// Altered has the files in kept trees that come back, though they were written to meanwhile.
	Altered []string
	// Skipped counts the routine files that are left alone, and Already what is as it was before.
	Skipped, Already int
	// IsPartial is set if the records have changes at other paths than those asked for.
	IsPartial bool
	// LeavesGit is set if they changed git's state, and the request has NoGit.
	LeavesGit bool
	// Overrides is set if a file that has been removed or written again since is put back all the same.
	Overrides bool
	// Held is set if a conflict or a doubt holds everything back, as old and new files might not fit together.
	Held bool
	// Damage says that not all of the records could be read.
	Damage error
	// linksBack has the files with several names that are back already under one of them.
	linksBack []Action
	// isAsked has the names of the Records.
	isAsked map[string]bool
	// later returns the changes of the first of those, and of every record since.
	later func() laterChanges
}

// Actions returns those of all rounds.
func (p *Plan) Actions() []Action {
	if len(p.Rounds) == 1 {
		return slices.Clip(p.Rounds[0])
	}
	return slices.Concat(p.Rounds...)
}

// PathAfter returns where the plan leaves what is at a path, if it moves a folder above that.
func (p *Plan) PathAfter(path string) string {
	for _, a := range p.Actions() {
		if a.From != "" && a.From != path {
			path = fsx.Rebase(path, a.From, a.Path)
		}
	}
	return path
}

// IsComplete reports whether all that was asked for would be back.
func (p *Plan) IsComplete() bool {
	return len(p.Conflicts)+len(p.Missed)+len(p.Altered)+len(p.Doubted) == 0 && p.Damage == nil
}

// IsDoubtful reports whether it would take back work that someone else may have done.
func (p *Plan) IsDoubtful() bool {
	return slices.ContainsFunc(p.Actions(), func(a Action) bool {
		return a.Flags.Has(store.Doubtful|store.Unconfirmed) && !a.Flags.Has(store.Routine)
	})
}

// A planner works out a plan against a view of the disk, which it changes as the plan would.
type planner struct {
	*Plan
	history *History
	store   *store.Store
	view    view
	named   fsx.PathSet
	// toolsFolders is for regen.Inside.
	toolsFolders map[string]bool
	// going has the paths that the round in hand is to leave empty.
	going     fsx.PathSet
	displaced func() *displaced
	// blocked has the deleted files that cannot come back where they were.
	blocked filesBySize
	// setAside has what the rounds so far take away, by inode. A later one may want it elsewhere.
	setAside map[uint64]node
	// final returns the version that each path is to have after the last round.
	final func() map[string]store.Version
	// ownRecords returns those of the request, and of every undo since.
	ownRecords func() []*store.Record
	losses     losses
	// renamed returns the last path of what the records have moved, by its first.
	// origins returns the first path by the last, also if that has been filled again.
	renamed, origins func() map[string]string
	keptInodes       func() map[uint64]bool
	// linkedFiles returns the changes since to files with several names, by inode.
	linkedFiles func() map[uint64][]Change
	// renamedSince has the new paths of what other steps have renamed since, by the old.
	renamedSince map[string]string
	// stashed has the answers of stashedBy.
	stashed map[*store.Record]fsx.PathSet
	// madeParents has the folders that are made only because something is to be put in them.
	madeParents []string
	// remade has the routine files and folders that are left, though a line took them by name.
	remade []Obstacle
	// skipped has the other routine paths that are left.
	skipped []string
	// lastCommit is the name of the newest record that has made a commit, if git is to be rewound.
	lastCommit string
	// rewrites is set once a change is found that did more than delete or make.
	rewrites bool
}

// newPlanner returns one whose view has to be closed.
func (h *History) newPlanner(request Request) *planner {
	p := &planner{
		Plan:    &Plan{Request: request, MadeBy: map[string]string{}, isAsked: namesOf(request.Records)},
		history: h, store: h.Store, view: view{store: h.Store}, named: pathSet(request.Paths), setAside: map[uint64]node{},
		toolsFolders: map[string]bool{}, blocked: filesBySize{},
		renamedSince: map[string]string{}, stashed: map[*store.Record]fsx.PathSet{},
	}
	p.displaced = sync.OnceValue(func() *displaced { return readDisplaced(h.Store, request.oldest()) })
	p.ownRecords = sync.OnceValue(func() []*store.Record {
		later := slices.Collect(h.Store.RecordsWhere(request.oldest().Name, nil))
		return append(slices.DeleteFunc(later, func(r *store.Record) bool { return !r.IsUndo() }), request.Records...)
	})
	justBefore := strings.TrimSuffix(request.oldest().Name, request.oldest().ID)
	p.later = sync.OnceValue(func() laterChanges { return changesIn(h.Store, "/", justBefore) })
	p.linkedFiles = sync.OnceValue(func() map[uint64][]Change {
		return p.later().byInode(func(c Change) bool { return c.Before.Linked })
	})
	return p
}

// Plan works out how to take something back. It changes no file.
func (h *History) Plan(request Request) *Plan {
	p := h.newPlanner(request)
	defer p.view.close()
	var batches [][]Change
	batches, p.Damage = h.readRequest(request)
	p.IsPartial = h.isPartial(request)
	batches = p.leaveAbsentDisks(batches)
	p.markRetraced(batches)
	p.unfollowProject(batches)
	p.followRenames(batches)
	p.markMovedIn(batches)
	p.losses = lossesIn(batches)
	if !p.NoGit {
		p.lastCommit = lastCommitIn(batches)
	}
	withGit := batches
	p.keptInodes = sync.OnceValue(func() map[uint64]bool { return keptInodes(withGit) })
	batches, repositories := p.splitGit(append(p.halfDone(batches), batches...))
	p.final = sync.OnceValue(func() map[string]store.Version { return finalVersions(batches) })
	p.renamed = sync.OnceValue(func() map[string]string { return renamedBy(batches) })
	p.origins = sync.OnceValue(func() map[string]string { return originsIn(batches) })
	entangled := p.entangledDoubts(batches)
	for _, round := range Net(p.joinDatabases(batches), len(request.Paths) > 0) {
		p.planRenamesAndRound(round)
	}
	p.removeMadeParents()
	hasObstacle := slices.ContainsFunc(p.Conflicts, p.holdsOthersBack) || p.Damage != nil
	isAllOrNothing := len(p.Paths) == 0 && !p.Force
	hasMore := len(p.Rounds)+len(repositories.byFolder) > 0
	mayNotFit := len(entangled) > 0 || (hasObstacle && p.rewrites && hasMore)
	if mayNotFit && isAllOrNothing {
		p.Doubted = fsx.Outermost(append(p.Doubted, entangled...))
		p.hold()
	}
	p.leaveToolsFoldersWhole()
	p.renewDates()
	p.planGit(repositories)
	p.holdBrokenStacks()
	p.tellOfRemade()
	if len(p.Paths) == 0 && len(p.Rounds) > 0 {
		p.findStale()
	}
	return p.Plan
}

func (p *planner) dropActions(isDropped func(Action) bool) {
	for i := range p.Rounds {
		p.Rounds[i] = slices.DeleteFunc(p.Rounds[i], isDropped)
	}
	p.Rounds = slices.DeleteFunc(p.Rounds, func(round []Action) bool { return len(round) == 0 })
}

func (p *planner) hold() {
	p.Rounds = nil
	p.Held = true
}

// holdsOthersBack is false for a log, for an absent disk, and for another user's file outside the project, as after sudo.
func (p *planner) holdsOthersBack(conflict Obstacle) bool {
	isOthers := errors.Is(conflict.Cause, fs.ErrPermission) && !fsx.Within(conflict.Path, string(p.oldest().Project))
	return !isOthers && !errors.Is(conflict.Cause, errNotMounted) && !regen.IsLog(conflict.Path)
}

func (p *planner) planRenamesAndRound(round Round) {
	inside, rest := p.joinRenamedFolders(round)
	if len(inside) > 0 {
		p.planRenamesAndRound(inside)
	}
	p.carryLaterEdits(rest)
	p.planRound(rest)
}

func (p *planner) planRound(round Round) {
	moves := round.Moves()
	// movedTo has the change at the other end of each move, if what was moved is still there.
	movedTo := map[int]int{}
	leaving := map[int]bool{}
	for from, to := range moves {
		p.rewrites = p.rewrites || !round[from].Flags.Has(store.Routine)
		if isSameThing(p.view.at(round[to].Path), round[to].After) || p.isEqualCopy(round[to]) {
			movedTo[from] = to
			leaving[to] = true
		}
	}
	stays := p.madeToStay(round, leaving)
	decided := make([][]Action, len(round))
	for i, c := range round {
		isUnknown := c.Path == "" || (c.Missed != "" && !c.Before.Exists())
		isLeft := stays.Covers(c.Path) && !leaving[i] && !c.Before.Exists()
		if !isUnknown && !isLeft {
			source := ""
			if to, isMove := movedTo[i]; isMove {
				source = round[to].Path
				c.Before = p.withLaterMode(c.Before, round[to])
			}
			decided[i] = p.decide(c, source, leaving[i])
		} else if isUnknown && !c.Flags.Has(store.Routine) {
			p.Missed = append(p.Missed, Obstacle{c.Path, errors.New(c.Missed)})
		}
	}
	p.dropBlocked(round, decided)
	p.keepRenamed(round, decided)
	// What cannot go back stays where it went, and what cannot leave is no source.
	for settled := false; !settled; {
		settled = true
		for from, to := range movedTo {
			if len(decided[from]) > 0 && len(decided[to]) > 0 {
				continue
			}
			isBack := p.view.at(round[from].Path).Same(round[from].Before)
			isAnother := slices.Contains(p.madeParents, round[to].Path)
			if len(decided[to]) > 0 && (!isBack || isAnother) {
				decided[to] = nil
				settled = false
			} else if len(decided[from]) > 0 {
				decided[from] = p.withoutSource(round[from], decided[from], round[to].Path)
			}
		}
	}
	p.commit(slices.Concat(decided...))
}

// withoutSource is for the actions of a move whose other end has to stay.
func (p *planner) withoutSource(c Change, actions []Action, source string) []Action {
	if want := actions[0].Want; want.Mode.IsFile() && !want.IsKept() && !want.Linked {
		p.report(&p.Missed, c, fmt.Errorf("it stays where it was moved to, at %s", text.Show(source)))
		return nil
	}
	actions[0].From = ""
	return actions
}

// withLaterMode gives a file that is to be moved back the mode that it has been given since it arrived.
func (p *planner) withLaterMode(file store.Version, arrival Change) store.Version {
	if now := p.view.at(arrival.Path); now.Mode.IsFile() && now.Mode != arrival.After.Mode && !p.Force {
		file.Mode = now.Mode
	}
	return file
}

// isSameThing reports whether what is on the disk is what was moved there. A tree may have changed inside.
func isSameThing(now, moved store.Version) bool {
	if moved.Whole { // an undo since may have made it anew
		return now.Mode.IsDir()
	}
	return now.IsUntouched(moved) || (!moved.IsKept() && now.Same(moved))
}

// isEqualCopy reports whether one has taken the place of a moved file of which no copy is kept, as after an idle sed -i.
func (p *planner) isEqualCopy(arrival Change) bool {
	return !arrival.After.IsKept() && arrival.After.IsHashed() && p.current(arrival).Same(arrival.After)
}

// commit adds a round to the plan, and has the view show its outcome.
func (p *planner) commit(actions []Action) {
	if len(actions) == 0 {
		return
	}
	for i := range actions {
		actions[i].round = len(p.Rounds)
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
		hasContent := a.Now.Whole || a.Now.Mode.IsFile()
		if hasContent && !a.Now.SameContent(a.Want) && p.view.at(a.Path).Exists() {
			p.setAside[a.Now.Inode] = p.view.detach(a.Path)
		}
		if taken, isMoved := moved[a.Path]; isMoved {
			p.view.attach(a.Path, taken, a.Want)
		} else {
			p.view.set(a.Path, a.Want)
		}
	}
	p.foreseeParents(actions)
}

func (p *planner) isSetAside(want store.Version) bool {
	return want.Exists() && p.setAside[want.Inode].version.IsUntouched(want)
}
