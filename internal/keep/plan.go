package keep

import (
	"errors"
	"io/fs"
	"strings"
	"sync"
	"time"

	"safesh/internal/fsx"
)

// Why something is not put back, besides fs.ErrExist and what the system says.
var (
	// ErrChanged is for what the line left, and something else has changed since.
	ErrChanged = errors.New("it has been changed since that line")
	// ErrUnseen is for a file that a hook kept, and that has changed since.
	ErrUnseen     = errors.New("a hook kept it before the tool ran, and cannot tell that change from later ones")
	errMovedOn    = errors.New("it is no longer where that line moved it")
	errNotMounted = errors.New("the disk that it was on is not mounted")
)

// A step takes back one change.
type step struct {
	*Change
	// spot is where the place for it is now, before any step, or "" if that comes
	// with an earlier step.
	spot string
	// occupied is set if something is at spot. merges is set if that is a folder
	// which stays, and is filled.
	occupied, merges bool
	// inPlace is set for a rewrite of a file that is not in the store, which is
	// done before anything moves.
	inPlace bool
	// conflict is why it must not be taken. needless is set if it has no effect.
	conflict error
	needless bool
	// above is the nearest folder above a moved file that no step touches.
	above string
	// borrowed is set if source is another line's, and is only copied.
	borrowed bool
	// strays are SQLite's files that have to make way for it. lateStrays are those that
	// come with an earlier step.
	strays, lateStrays []string
}

// A planner finds out what each change would meet, and touches nothing.
type planner struct {
	store   *Store
	line    *Line
	force   bool
	named   fsx.PathSet
	steps   []*step
	ahead   map[string]*step // by path, those that decide what is there
	leaving fsx.PathSet      // what the moves take away first
	cursor  fsx.Cursor
	mounted map[string]bool
	// aboveReturned holds the folders above the line's returned paths.
	aboveReturned fsx.PathSet
	// databases holds the paths in the listed folders that have sidecars, and each
	// folder that cannot be listed.
	listed, databases fsx.PathSet
}

func (s *Store) plan(line *Line, chosen []*Change, sel Selection, force bool) []*step {
	p := planner{
		store: s, line: line, force: force, named: fsx.PathSet{},
		ahead: make(map[string]*step, len(chosen)), leaving: fsx.PathSet{}, mounted: map[string]bool{},
		listed: fsx.PathSet{}, databases: fsx.PathSet{},
	}
	defer p.cursor.Close()
	for _, path := range sel.Paths {
		p.named[path] = true
	}
	for _, c := range chosen {
		if c.kind == moveBack || c.kind == takeAway {
			p.leaving[c.source] = true
		}
	}
	for _, c := range chosen {
		if c.kind < missed {
			p.add(c)
		}
	}
	p.checkDatabases()
	for _, st := range p.steps {
		if errors.Is(st.conflict, ErrChanged) && st.op.flags.Has(ByHook) && line.ended == 0 {
			st.conflict = ErrUnseen
		}
	}
	return p.steps
}

func (p *planner) add(c *Change) {
	st := &step{Change: c, spot: c.Path}
	if c.isForOtherNames() {
		st.spot, st.inPlace = c.file.path, true
		if stat, _ := p.cursor.Stat(st.spot); stat.Inode == c.op.stat.Inode && p.mayDisplace(st, st.spot, stat) {
			p.steps = append(p.steps, st)
		}
		return
	}
	if above := p.above(c); above != nil {
		if above.conflict != nil {
			return // it stays with its folder
		}
		st.spot = above.holds(c.Path)
	}
	p.steps = append(p.steps, st)
	switch c.kind {
	case takeAway:
		p.checkLeft(st, c.source)
		return
	case rewrite:
		if st.inPlace = c.file.in == nil && c.file.path != "" && c.file.path == st.spot; st.spot != "" {
			p.checkLeft(st, st.spot)
		}
		return
	case moveBack:
		p.checkMoved(st)
	}
	if p.ahead[c.Path] = st; st.conflict == nil && !st.needless && st.spot != "" && !p.leaving[st.spot] {
		p.checkSpot(st)
	}
}

// above returns the nearest step that decides what is at a change's place.
func (p *planner) above(c *Change) *step {
	if c.kind == takeAway {
		return nil
	}
	for path := range fsx.Upwards(c.Path) {
		if st := p.ahead[path]; st != nil && (path != c.Path || c.kind == rewrite || !st.isWhole()) {
			return st
		}
	}
	return nil
}

// holds returns where a path at or below the step's is now.
func (st *step) holds(path string) string {
	switch {
	case st.merges || st.needless:
		return fsx.Rebase(path, st.Path, st.spot)
	case st.kind == moveBack && !st.stored:
		return fsx.Rebase(path, st.Path, st.source)
	}
	return ""
}

// look returns what is at a path. A link or a file in the way is a conflict.
func (p *planner) look(st *step, path string) (stat fsx.Stat, found bool) {
	stat, err := p.cursor.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		st.conflict = err
	}
	if st.op.part.area.site == InStateFolder && !p.isMounted(path) {
		st.conflict = errNotMounted
	}
	return stat, err == nil
}

// isMounted is false if a path was on a mount whose point is now a bare folder.
func (p *planner) isMounted(path string) bool {
	for dir := range fsx.Upwards(fsx.Parent(path)) {
		note := p.line.folders[dir]
		if note == nil || !note.flags.Has(mountTop) {
			continue
		}
		mounted, known := p.mounted[dir]
		if !known {
			here, err := fsx.Lstat(dir)
			above, _ := fsx.Lstat(fsx.Parent(dir))
			sameFolder := here.Inode == note.stat.Inode && here.Born == note.stat.Born
			mounted = p.force || err == nil && (here.Volume != above.Volume || sameFolder)
			p.mounted[dir] = mounted
		}
		return mounted
	}
	return true
}

// checkLeft checks that what is at a path, if anything, is as the line left it.
func (p *planner) checkLeft(st *step, path string) {
	stat, found := p.look(st, path)
	st.occupied, st.needless = found, !found && st.kind == takeAway
	if found && st.conflict == nil && !p.mayDisplace(st, path, stat) {
		st.conflict = ErrChanged
	}
}

func (p *planner) checkMoved(st *step) {
	stat, found := p.look(st, st.source)
	switch {
	case st.conflict != nil, found && st.stored:
	case !found || stat.Mode.Type() != st.op.stat.Mode.Type():
		now, _ := p.cursor.Stat(st.Path)
		if st.needless = now.Inode == st.op.stat.Inode && now.Born == st.op.stat.Born; !st.needless {
			st.conflict = errMovedOn
		}
	case stat.Mode.IsDir():
	case stat.Size == st.op.stat.Size && stat.Modified == st.op.stat.Modified:
	case !p.mayDisplace(st, st.source, stat):
		st.conflict = &fs.PathError{Op: "move back", Path: st.source, Err: ErrChanged}
	}
}

func (p *planner) checkSpot(st *step) {
	stat, found := p.look(st, st.spot)
	if st.occupied = found; !found || st.conflict != nil {
		return
	}
	if st.isWhole() && st.kind != moveBack && stat.Inode == st.op.stat.Inode && stat.Born == st.op.stat.Born &&
		stat.Mode.Type() == st.op.stat.Mode.Type() && (st.kind == bringBack || stat.Born != 0) && !st.op.flags.Has(copied) {
		st.needless = true // it is there already
		return
	}
	if st.IsDir && stat.Mode.IsDir() {
		names, err := fsx.List(fsx.Cwd, st.spot)
		empty := err == nil && len(names) == 0
		inUse := fsx.Within(fsx.Physical(p.store.Dir), st.spot)
		sameMode := stat.Mode == st.op.stat.Mode // or the folders are swapped, so that redo has the other mode
		switch {
		case st.kind == remake && (empty && sameMode || st.Routine), st.kind != moveBack && empty && inUse:
			p.merge(st)
			return
		case empty:
			return
		case st.kind != moveBack && p.store.undoMade(st.spot, stat):
			p.merge(st)
			return
		case p.holdsOnlyReturned(st.spot, stat):
			return
		}
	}
	if !p.mayDisplace(st, st.spot, stat) {
		if st.conflict = fs.ErrExist; p.line.left[st.spot] != nil {
			st.conflict = ErrChanged
		}
	}
}

// merge leaves a folder where it is, and plans a step for each entry of the kept one.
func (p *planner) merge(st *step) {
	st.merges = true
	if st.kind != bringBack {
		return
	}
	names, err := fsx.List(fsx.Cwd, st.source)
	st.conflict = err
	for _, name := range names {
		if inner, ok := st.Inside(fsx.Join(st.Path, name)); ok && !p.leaving[inner.source] {
			p.add(inner)
		}
	}
}

// mayDisplace reports whether what is at a path is the line's own doing, or may be
// treated so. It is kept in any case.
func (p *planner) mayDisplace(st *step, path string, stat fsx.Stat) bool {
	l := p.line
	resumed := st.op.staged != nil && st.op.staged.slot == ""
	if p.force || resumed || st.op.flags.Has(ByHook) && p.named.Covers(st.Path) {
		return true
	}
	left := l.left[path]
	switch {
	case l.ended == 0:
		return p.store.IsOwn(l) && st.kind == rewrite
	case st.kind == rewrite && stat.Inode == st.op.stat.Inode && (left == nil || left.stat.Inode != stat.Inode):
		// It has been moved back since, so only its times can tell.
	case left == nil && l.named[path] && !l.interrupted, left != nil && left.stat.Mode.Type() != stat.Mode.Type():
		return false
	case left != nil && !stat.Mode.IsDir():
		samePermissions := (left.stat.Mode^stat.Mode)&0o777 == 0
		return left.stat.Size == stat.Size && left.stat.Modified == stat.Modified && samePermissions || l.stagesTheSame(path)
	}
	soon := time.Now().Add(time.Second).UnixNano()
	placed := sync.OnceValue(func() map[string]*Line { return p.store.placedByUndos(path) })
	return p.walkOthers(path, stat, func(e fsx.Entry) bool {
		born, modified := e.Stat.Born > l.ended, e.Stat.Modified > l.ended && e.Stat.Modified < soon
		born = born && !cameWith(e, placed()) // a copy that came back is no newer than its original
		if e.Stat.Mode.IsDir() {
			return !born || !modified
		}
		return !born && !modified || strings.HasSuffix(e.Path, "/.git/index") // a look with `git status` is no change
	})
}
