package approval

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/internal/config"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/snapshot"
)

// examineCalls turns each call that matters into a deletion or a denial.
func (p *plan) examineCalls() {
	confined := len(p.analysis.Calls) > 0 && os.Getenv(ConfineVar) != ""
	var calls []int
	for i, call := range p.analysis.Calls {
		mayRecurse := call.Rm.Recursive || slices.ContainsFunc(call.Operands, func(w intercept.Word) bool { return w.MayBeFlag })
		if !call.Rm.Inert && (mayRecurse || confined) {
			calls = append(calls, i)
		}
	}
	if p.final {
		p.findReroutable(calls)
	}
	expanded, err := p.expandOperands(calls)
	if err != nil && slices.ContainsFunc(calls, func(i int) bool { return confined || p.analysis.Calls[i].Rm.Recursive }) {
		p.deny(Denial{Err: err})
	}
	for _, i := range calls {
		if call := p.analysis.Calls[i]; call.Remote {
			p.examineRemote(call)
		} else {
			p.examine(i, expanded, confined)
		}
	}
}

// reviews reports whether the gate reviews a call with these flags.
func (p *plan) reviews(rm intercept.Rm) bool {
	return rm.Recurses() && (rm.Force || p.reviewUnforced)
}

// examineRemote judges a call for another machine by its text.
func (p *plan) examineRemote(call intercept.Call) {
	if !call.Rm.Recursive {
		return
	}
	for _, word := range call.Operands {
		if word.Obstacle.Cause != 0 && p.reviews(call.Rm) {
			p.deny(Denial{Call: call.Text, Operand: word.Obstacle.Detail, Obstacle: word.Obstacle, Remote: true})
		} else if violation, ok := snapshot.CheckText(word.Text); ok && word.Obstacle.Cause == 0 {
			p.deny(Denial{Call: call.Text, Operand: word.Source, Violation: violation, Remote: true})
		}
	}
	p.refuseIfBroken(call.Text)
}

// An examination is the work on one local call.
type examination struct {
	*plan
	deletion
	// otherDir is the call's directory without links, if it is not the line's.
	otherDir string
	// recursive is set if the call recurses once its wildcards are expanded, and
	// needsReview if its flags then call for a review.
	recursive, needsReview bool
	refused                bool
	// corrected is the call's operands as they should be written; correctable is
	// cleared if one cannot be. guessed is as in correction.
	corrected            []string
	correctable, guessed bool
	// leftToGuard is set if the guard can review the call when it runs, so that only a
	// protected path is refused now. refusalWaived is set if anything else would have been.
	leftToGuard, refusalWaived bool
}

// examine adds a local call to the plan's deletions, leaves it to the guard, or denies the line.
func (p *plan) examine(index int, expanded map[patternKey][]string, confined bool) {
	e := &examination{plan: p, deletion: deletion{call: &p.analysis.Calls[index], index: index}, correctable: true}
	names := make([][]string, len(e.call.Operands))
	for i, word := range e.call.Operands {
		if p.resolvable(e.call, word) {
			names[i] = []string{word.Text}
			if word.Pattern != "" {
				names[i] = expanded[patternKey{expandContext{e.call.Dir, e.call.Options}, word.Pattern}]
			}
		}
	}
	e.needsReview = p.reviews(e.call.Rm)
	flagFile, recursive := e.flagFiles(names)
	if !recursive && !confined {
		return
	}
	if e.call.Dir != "" && e.call.Dir != p.line.Dir {
		e.otherDir = fsx.Physical(e.call.Dir)
	}
	e.recursive = recursive
	reachesGuard := e.call.OnPath || p.reroutable[index]
	e.leftToGuard = p.final && reachesGuard && !confined
	e.corrected = make([]string, len(e.call.Operands))
	for i, word := range e.call.Operands {
		e.correctOperand(i)
		if word.MayBeFlag && flagFile != "" && e.needsReview {
			e.corrected[i] = "./" + word.Spelled
			e.guessed = true
			e.refuse(Denial{Operand: word.Source, FlagFile: flagFile})
		}
		if e.isScratch(word) {
			e.scratch = append(e.scratch, i)
		} else {
			e.named = append(e.named, i)
			e.resolve(i, names[i])
		}
	}
	if recursive {
		p.refuseIfBroken(e.call.Text) // only now, since the roots may lie in other projects
	}
	e.decide(confined)
	e.recordCorrection()
}

// decide says what becomes of the call, once its operands have been resolved.
func (e *examination) decide(confined bool) {
	p := e.plan
	denial := e.worstObstacle()
	blocked := denial.Obstacle.Cause != 0
	hasOperands := len(e.call.Operands) > 0 || e.call.HiddenOperands
	unknownOperands := denial.Operand != "" || e.call.HiddenOperands
	reviewAtRuntime := p.settings.Dynamic == config.DynamicRuntime && e.call.OnPath && !confined
	switch {
	case !e.needsReview && !confined: // only a protected path stops it
	case !hasOperands, e.scratchOnly():
	case e.leftToGuard && (blocked || e.refusalWaived):
		p.leaveCallToGuard(e.index)
	case reviewAtRuntime && denial.Obstacle.Cause.Dynamic():
		p.leaveCallToGuard(e.index)
	case blocked && (e.needsReview || unknownOperands):
		e.refuse(denial)
	case e.needsReview:
		p.deletions = append(p.deletions, e.deletion)
		for _, i := range e.absent {
			if word := e.call.Operands[i]; word.Glob {
				p.Unmatched = append(p.Unmatched, word.Text)
			} else {
				p.Missing = append(p.Missing, word.Text)
			}
		}
	}
}

// refuse denies the line because of this call, unless the guard can decide later.
func (e *examination) refuse(denial Denial) {
	if e.leftToGuard && denial.Violation.Role == 0 {
		e.refusalWaived = true
		return
	}
	denial.Call = e.call.Text
	e.refused = true
	before := e.Denial
	e.deny(denial)
	if e.Denial != before {
		e.addHints(e.Denial)
	}
}

// flagFiles reads the flags again after expansion, because a file named -rf
// makes `rm *` recursive. It returns the first such file.
func (e *examination) flagFiles(names [][]string) (first string, recursive bool) {
	var files []string
	for i, word := range e.call.Operands {
		for _, name := range names[i] {
			if word.MayBeFlag && len(name) > 1 && name[0] == '-' {
				files = append(files, name)
			}
		}
	}
	if len(files) == 0 {
		return "", e.call.Rm.Recursive
	}
	// The files may come before or after the written flags, so take the worse.
	after := intercept.ParseRm(slices.Concat(e.call.Rm.Flags, files), false)
	before := intercept.ParseRm(slices.Concat(files, e.call.Rm.Flags), false)
	e.needsReview = e.needsReview || e.reviews(after) || e.reviews(before)
	return files[0], e.call.Rm.Recursive || e.needsReview || after.Recurses()
}

// worstObstacle returns what keeps the call's targets from being shown: a dynamic
// cause if there is one.
func (e *examination) worstObstacle() Denial {
	found := Denial{Obstacle: e.call.Obstacle}
	for _, word := range e.call.Operands {
		cause := word.Obstacle.Cause
		if cause == 0 || e.isScratch(word) {
			continue
		}
		if worst := found.Obstacle.Cause; worst == 0 || (cause.Dynamic() && !worst.Dynamic()) {
			found = Denial{Operand: word.Source, Obstacle: word.Obstacle}
		}
	}
	return found
}

func (e *examination) isScratch(word intercept.Word) bool { return word.Scratch && !e.settings.Strict }

// scratchOnly reports whether the call removes nothing but what mktemp made.
func (e *examination) scratchOnly() bool {
	switch e.call.Obstacle.Cause {
	case 0, intercept.Deferred, intercept.Embedded:
		return len(e.named) == 0 && !e.call.HiddenOperands
	}
	return false
}

// resolve finds the roots behind the names that operand i expands to.
func (e *examination) resolve(i int, names []string) {
	word := e.call.Operands[i]
	matched := false
	for _, name := range names {
		if e.call.Dir == "" && !filepath.IsAbs(name) {
			continue
		}
		e.relative = e.relative || !filepath.IsAbs(name)
		if word.Bare {
			dir, _ := filepath.Split(strings.TrimRight(name, "/"))
			if !filepath.IsAbs(dir) {
				dir = e.call.Dir + "/" + dir
			}
			if violation, ok := e.protected().CheckWildcard(dir); ok && e.recursive {
				e.refuse(Denial{Operand: word.Source, Violation: violation})
			}
		}
		root, err := e.resolver.Resolve(e.call.Dir, name)
		missing := errors.Is(err, fs.ErrNotExist)
		if missing && strings.HasSuffix(name, "/") {
			// To the kernel file/ names nothing, but busybox removes the file.
			if file, err := e.resolver.Resolve(e.call.Dir, strings.TrimRight(name, "/")); err == nil {
				e.unportable = true
				e.refuseIfProtected(i, file)
			}
		}
		dotName := errors.Is(err, snapshot.ErrDotName)
		e.unportable = e.unportable || dotName
		e.endsInDotName = e.endsInDotName || (dotName && !word.Glob)
		e.mayChange = e.mayChange || root.Path != e.plainPath(name)
		matched = matched || !missing
		switch {
		case missing, word.Glob && dotName:
		case word.Glob && isOwnTempDir(root.Path): // or /tmp/* could never be deleted
		case root.Path != "" && e.refuseIfProtected(i, root):
		case err == nil:
			e.deletion.roots = append(e.deletion.roots, root)
		case !e.needsReview:
		case dotName:
			matched = false // rm refuses it
		case errors.Is(err, snapshot.ErrLinkSlash):
			e.corrected[i] = strings.TrimRight(e.corrected[i], "/")
			e.correctable = e.correctable && !word.Glob
			e.guessed = true
			e.refuse(Denial{Operand: word.Source, LinkTarget: root.Path})
		default:
			e.refuse(Denial{Operand: word.Source, Err: err})
		}
	}
	e.mayChange = e.mayChange || word.Glob || !matched
	if !matched {
		e.absent = append(e.absent, i)
	}
}

// plainPath returns the path that a name would have if no link were in it.
func (e *examination) plainPath(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(e.call.Dir, name)
}

// refuseIfProtected denies the call if a root is protected, and reports whether it is.
func (e *examination) refuseIfProtected(i int, root snapshot.Root) bool {
	violation, ok := e.checkProtected(root, e.call.Dir)
	isWrittenOut := e.call.Operands[i].Obstacle.Cause != intercept.Expansion // or it is judged as the guard would
	holdsOtherDir := root.IsDir && fsx.Within(e.otherDir, root.Path)
	if !ok && isWrittenOut && holdsOtherDir {
		violation = snapshot.Violation{Role: snapshot.RoleWorkDir, Relation: snapshot.Holds, Path: e.otherDir}
		ok = true
		if e.otherDir == root.Path {
			violation.Relation = snapshot.Is
		}
	}
	if !ok {
		return false
	}
	// A folder named ~ is left behind by a quoted tilde, and rm -rf ~ is the
	// classic attempt to remove it.
	word := e.call.Operands[i]
	if strings.HasPrefix(word.Pattern, "~") && fsx.Exists(e.call.Dir+"/~") {
		e.corrected[i] = "./" + word.Spelled
		e.guessed = true
	} else {
		e.correctable = false
	}
	e.refuse(Denial{Operand: word.Source, Violation: violation})
	return true
}

func isOwnTempDir(path string) bool {
	return filepath.Base(path) == filepath.Base(state.TempDir()) && path == fsx.Physical(state.TempDir())
}
