package guard

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/store"
	"safesh/snapshot"
)

var errNoPath = errors.New("it has no absolute path to be put back to")

// pending is what waits for the real rm.
type pending struct {
	operands []string
	// deletes is set if one of them names something.
	deletes bool
	// forWatch is set if the watch is to decide what to keep of them.
	forWatch bool
	// noted is set if the journal has any of them, so that the step must not end before they go.
	noted bool
	// inPlace holds the roots among them that are kept file by file.
	inPlace []keptInPlace
	paths   fsx.PathSet
}

type keptInPlace struct {
	path    string
	weight  store.Weight
	entries []fsx.Entry
}

// run deletes as rm would, with rm's output and status, and keeps what goes.
// Whatever it does not move away itself goes to the real rm.
func (g guard) run() (Outcome, error) {
	if g.Call.Unknown {
		if status, err := tryFlags(g.Name, g.Call.Flags); err != nil || status != 0 {
			return Outcome{Status: status}, err
		}
	}
	if g.asksOnce() && len(g.terms.promised) == 0 {
		proceed, status, err := askOnce(g.Name, g.Call.Recursive, len(g.Call.Operands))
		if err == nil && !proceed {
			return Outcome{Status: status}, nil
		}
		if err == nil {
			g.Call.Interactive = false
			g.Call.Flags = withoutQuestions(g.Call.Flags)
		}
	}
	r := g.startRemoval()
	if err := r.acceptTerms(); err != nil {
		return Outcome{}, r.rollBack(err)
	}
	err := r.removeOperands()
	if r.unkeepable != nil {
		return Outcome{}, r.rollBack(r.unkeepable)
	}
	if len(r.waivedRoots) > 0 {
		g.log(journal.Entry{Event: journal.Removed, Request: g.terms.request, Reason: errWaived.Error(), Bytes: r.waivedBytes}, r.waivedRoots)
	}
	if r.noted && err == nil {
		err = r.flush()
	}
	outcome := r.finish()
	// The real rm can take this process over, unless a status or a review's notice is still to be given.
	nothingToAdd := r.status == 0 && g.terms.request == ""
	if err == nil && len(r.operands) > 0 && nothingToAdd {
		err = becomeRm(append(r.argv(), r.operands...), r.environment())
	}
	if err == nil || errors.Is(err, unix.E2BIG) {
		err = r.flush()
	}
	outcome.Status = r.status
	return outcome, err
}

// removeOperands goes on until the call has to stop, or a signal has ended the real rm.
func (r *removal) removeOperands() error {
	for _, operand := range r.Call.Operands {
		// Only another root of the review is sure not to lead into one that waits.
		mayOvertake := r.terms.promised[operand] && !r.immovablePaths[operand]
		if !mayOvertake && !r.takeImmovable() {
			return nil
		}
		if err := r.remove(operand); err != nil || r.unkeepable != nil || r.status >= 128 {
			return err
		}
	}
	r.takeImmovable()
	return nil
}

// argv returns the real rm's arguments, up to its operands.
func (r *removal) argv() []string {
	return slices.Concat([]string{r.Name}, r.Call.Flags, []string{"--"})
}

func (r *removal) environment() []string {
	if r.forWatch {
		return os.Environ()
	}
	return handledEnv()
}

// flush runs the real rm on what waits for it.
func (r *removal) flush() error {
	if len(r.operands) == 0 {
		return nil
	}
	status, err := runRm(r.argv(), r.operands, r.environment())
	for _, root := range r.inPlace {
		if slices.ContainsFunc(root.entries, func(e fsx.Entry) bool { return !fsx.Exists(e.Path) }) {
			r.count(root.path, root.weight)
		}
	}
	r.gone = r.gone || r.deletes
	r.pending = pending{}
	r.status = max(r.status, status)
	r.resolver = snapshot.Resolver{}
	return err
}

// resolve finds the root that the kernel would give rm for an operand.
func (r *removal) resolve(operand string) (snapshot.Root, error) {
	actual, err := fsx.Lstat(operand)
	if err != nil {
		return snapshot.Root{}, err
	}
	// `..` still works from a folder that has been removed, but not by its path.
	dir, rest := r.dir, operand
	for strings.HasPrefix(rest, "../") && strings.Trim(rest[3:], "/") != "" {
		dir = filepath.Dir(dir)
		rest = strings.TrimLeft(rest[3:], "/")
	}
	root, err := r.resolver.Resolve(dir, rest)
	if errors.Is(err, snapshot.ErrDotName) || root.Identity.Ino == actual.Inode {
		return root, err
	}
	if now, err := fsx.Lstat(operand); err != nil || !now.Same(actual) { // another process was at it meanwhile
		return r.resolve(operand)
	}
	return snapshot.Root{}, errNoPath
}

// examine resolves and surveys an operand. The entry has no Path if rm will remove nothing of it.
func (r *removal) examine(operand string) (top fsx.Entry, s survey, err error) {
	root, err := r.resolve(operand)
	if errors.Is(err, snapshot.ErrLinkSlash) && isBusybox() {
		root, err = r.resolve(strings.TrimRight(operand, "/"))
	}
	behindLink := errors.Is(err, snapshot.ErrLinkSlash)
	if err != nil && !behindLink {
		return top, s, err
	}
	if root.IsDir && !r.mayRecurse() && (behindLink || !r.removesEmpty(root.Path)) {
		return top, s, err
	}
	if top, err = fsx.EntryAt(root.Path); err != nil {
		return fsx.Entry{}, s, err
	}
	if weight, isKnown := r.terms.weights[top.Path]; isKnown && !r.Call.Verbose {
		weight.Routine = weight.Routine || r.store.HoldsNoWork(top)
		return top, survey{weight: weight}, nil
	}
	s = survey{asks: r.asks, oneDevice: r.Call.OneFileSystem, listing: r.Call.Verbose, workDir: r.here}
	s.walk(top, r.store.NewScale(top.Path))
	mayBeSpared := r.Call.Interactive || r.Call.Unknown || (root.IsDir && r.Call.PreserveAll)
	s.whole = s.whole && !behindLink && !mayBeSpared
	return top, s, nil
}

func (r *removal) removesEmpty(dir string) bool {
	if !r.Call.EmptyDirs {
		return false
	}
	names, _ := fsx.List(fsx.Cwd, dir)
	return len(names) == 0
}

// remove moves one operand into the store, or adds it to what waits for the real rm.
func (r *removal) remove(operand string) error {
	top, s, err := r.examine(operand)
	if why := refusalFor(operand, err); why != "" && !isGNU() {
		return r.refuse(operand, why)
	}
	r.applyTerms(top.Path)
	goes := top.Path != ""
	waived := r.terms.waived.Covers(top.Path)
	forWatch := goes && !waived && r.isForWatch(top, s)
	unkept := !goes || waived || forWatch || r.isScratch(top, s)
	// One rm asks all the questions, since it may read more of the answers than it needs.
	needsOwnRm := goes && (!unkept || forWatch != r.forWatch)
	if len(r.operands) > 0 && needsOwnRm && !r.Call.Interactive {
		if err := r.flush(); err != nil || r.status >= 128 {
			return err
		}
		return r.remove(operand)
	}
	switch {
	case errors.Is(err, unix.ENOENT) && r.Call.Force && !r.Call.NeverAsks:
		return nil // only -f itself is silent about a missing name
	case errors.Is(err, errNoPath):
		r.recordUnkept(fsx.Entry{Name: operand}, store.Weight{}, err)
	case waived:
		r.recordWaived(top, s.weight)
	case forWatch:
		r.forWatch = true
	case unkept || r.paths.Covers(top.Path):
	case r.terms.promised[operand] && !r.Call.Unknown && !fsx.Within(r.dir, top.Path):
		if (r.Call.Interactive && !r.Confirm(operand)) || r.take(operand, top, s) {
			return nil
		}
	case s.whole && r.take(operand, top, s):
		return nil
	case !s.whole:
		r.takePieces(s)
		r.keepInPlace(top, s.weight)
	}
	r.operands = append(r.operands, operand)
	r.deletes = r.deletes || goes
	return nil
}

// isForWatch reports whether the watch knows better: it has seen what the line made.
func (r *removal) isForWatch(top fsx.Entry, s survey) bool {
	if r.leftToWatch {
		return true
	}
	if r.Watch == nil || r.Call.Interactive || r.recorder.Promised {
		return false
	}
	born := s.weight.Born
	return isTempWork(r.Line, top.Path, born) || (isYoung(r.Line, born) && r.Watch.SawMade(top.Path))
}

// isScratch reports whether a root is not to be kept: the line made it in a
// temporary folder, or has only just made it in the place of one that it has kept. The second is not
// asked under the watch, which keeps modes too: on an overlay, a new mode gives a file a new creation time.
func (r *removal) isScratch(top fsx.Entry, s survey) bool {
	if r.recorder.Promised {
		return false
	}
	isJustMade := r.Watch == nil && isYoung(r.Line, s.weight.Born) && s.weight.Born > r.Line.Began.UnixNano()
	return isTempWork(r.Line, top.Path, s.weight.Born) || (isJustMade && r.keptEarlier()[top.Path])
}

// take moves a root away, now or after the others, and reports whether it does. If not, it
// has seen to it otherwise.
func (r *removal) take(operand string, top fsx.Entry, s survey) bool {
	op, err := r.recorder.Take(top, s.weight, r.flags)
	switch {
	case err == nil:
		r.taken = append(r.taken, op)
		r.count(top.Path, s.weight)
		printRemoved(operand, s.entries)
		if top.Stat.Mode.Type() != unix.S_IFREG { // later operands may lead through it
			r.resolver = snapshot.Resolver{}
		}
		return true
	case !fsx.Exists(top.Path): // another process was quicker
		return r.Call.Force
	case errors.Is(err, store.ErrImmovable) && r.terms.promised[operand]:
		r.immovable = append(r.immovable, immovableRoot{top, s})
		r.immovablePaths[operand] = true
		return true
	case errors.Is(err, store.ErrImmovable), errors.Is(err, unix.EACCES) && !r.terms.promised[operand]:
		r.keepInPlace(top, s.weight)
	default:
		r.recordUnkept(top, s.weight, err)
	}
	return false
}

// takePieces moves away what it can of a root that has to stay, unless rm is to
// speak of each file. The rest is left for keepInPlace.
func (r *removal) takePieces(s survey) {
	if r.Call.Interactive || r.Call.Verbose || r.Call.Unknown {
		return
	}
	for _, path := range s.pieces {
		piece, err := fsx.EntryAt(path)
		if err != nil {
			continue
		}
		if op, err := r.recorder.Take(piece, r.store.Weigh(piece), r.flags); err == nil {
			r.taken = append(r.taken, op)
		}
	}
}

// keepInPlace keeps a root file by file, for the real rm to remove.
func (r *removal) keepInPlace(top fsx.Entry, weight store.Weight) {
	if r.Line.Settings.Keep <= 0 {
		r.stopIfRequired(top.Path, store.ErrTurnedOff)
		return
	}
	entries, err := r.recorder.KeepTree(top, r.flags)
	if failure, ok := errors.AsType[*fs.PathError](err); ok && !r.stopIfRequired(failure.Path, failure.Err) {
		r.warn(failure.Path, weight, failure.Err)
	}
	if r.paths == nil {
		r.paths = fsx.PathSet{}
	}
	r.paths[top.Path] = true
	r.inPlace = append(r.inPlace, keptInPlace{top.Path, weight, entries})
	r.noted = true
}

// recordUnkept records that a root is about to go for good, if the terms allow that.
func (r *removal) recordUnkept(top fsx.Entry, weight store.Weight, cause error) {
	if path := cmp.Or(top.Path, top.Name); !r.stopIfRequired(path, cause) {
		r.recorder.Miss(top, weight, r.flags, cause)
		r.noted = true
		r.warn(path, weight, cause)
	}
}

func (r *removal) warn(path string, weight store.Weight, cause error) {
	r.warnOnce(cause)
	if r.Call.Recursive || !errors.Is(cause, store.ErrTurnedOff) {
		r.log(journal.Entry{Event: journal.Removed, Reason: cause.Error(), Bytes: weight.Size}, []string{path})
	}
}

func (r *removal) warnOnce(cause error) {
	if !r.warned && !r.quiet && !errors.Is(cause, store.ErrTurnedOff) {
		r.Unkept(cause)
	}
	r.warned = true
}

// refusalFor says why GNU rm removes nothing for an operand that another rm takes for a
// file or a folder: uutils empties d/., and busybox removes file/. err is from
// resolving it. For any other operand the result is "".
func refusalFor(operand string, err error) string {
	switch bare := strings.TrimRight(operand, "/"); {
	case errors.Is(err, snapshot.ErrDotName):
		return "Refusing to remove '.' or '..'"
	case bare != operand && fsx.IsMissing(err) && fsx.Exists(bare):
		return "Not a directory"
	}
	return ""
}

// refuse fails such an operand in rm's place, since no check has seen what it would remove.
func (r *removal) refuse(operand, why string) error {
	err := r.flush()
	fmt.Fprintf(os.Stderr, "%s: cannot remove %s: %s\n", r.Name, quoteAsRm(operand, false), why)
	r.status = max(r.status, 1)
	return err
}
