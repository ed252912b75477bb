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
	"safesh/internal/state"
	"safesh/internal/text"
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

func (p *plan) guards(rm intercept.Rm) bool {
	return rm.Recursive && !rm.Inert && (rm.Force || p.recursive)
}

// examineRemote judges a call for another machine by its text.
func (p *plan) examineRemote(call intercept.Call) {
	if !call.Rm.Recursive {
		return
	}
	for _, word := range call.Operands {
		if word.Obstacle.Cause != 0 && p.guards(call.Rm) {
			p.deny(Denial{Call: call.Text, Operand: word.Obstacle.Detail, Obstacle: word.Obstacle, Remote: true})
		} else if violation, ok := snapshot.CheckText(word.Text); ok && word.Obstacle.Cause == 0 {
			p.deny(Denial{Call: call.Text, Operand: word.Source, Violation: violation, Remote: true})
		}
	}
}

// An examination is the work on one local call.
type examination struct {
	*plan
	intercept.Call
	deletion
	// moved is the call's directory without links, if it is not the line's.
	moved              string
	recursive, guarded bool
	missing, unmatched []string
	// mended is the call's operands as they should be written; mendable is
	// cleared if one cannot be.
	mended            []string
	mendable, refused bool
}

func (p *plan) examine(index int, expanded map[wordAt][]string, confined bool) {
	e := &examination{plan: p, Call: p.analysis.Calls[index], deletion: deletion{call: index}, mendable: true}
	names := make([][]string, len(e.Operands))
	for i, word := range e.Operands {
		if resolvable(word) {
			if names[i] = []string{word.Text}; word.Pattern != "" {
				names[i] = expanded[wordAt{site{e.Dir, e.Options}, word.Pattern}]
			}
		}
	}
	e.guarded = p.guards(e.Rm)
	flagFile, recursive := e.flagFiles(names)
	if !recursive && !confined {
		return
	}
	if e.Dir != "" && e.Dir != p.line.Dir {
		e.moved = snapshot.Physical(e.Dir)
	}
	e.recursive = recursive
	dynamic := e.hidden()
	for i, word := range e.Operands {
		e.mended = append(e.mended, word.Spelled)
		switch {
		case word.MayBeFlag && flagFile != "" && e.guarded:
			e.mended[i] = "./" + word.Spelled
			e.refuse(Denial{Operand: word.Source, FlagFile: flagFile})
		case word.Obstacle.Cause == intercept.Directory && e.LikelyDir != "":
			e.mended[i] = text.Show(e.LikelyDir+"/") + word.Spelled
		case e.Dir != p.line.Dir && e.Obstacle.Cause != 0, word.Obstacle.Cause == intercept.Directory, word.Spelled == "":
			e.mendable = false
		}
		e.resolve(i, names[i])
	}
	switch {
	case !e.guarded && !confined, len(e.Operands) == 0 && !e.Fed:
	case e.scratchOnly():
	case dynamic.Obstacle.Cause != 0 && p.settings.Dynamic == config.DynamicRuntime && e.OnPath && !confined && dynamic.Obstacle.Cause.Dynamic():
		p.Runtime = true
	case dynamic.Obstacle.Cause != 0 && (e.guarded || dynamic.Operand != "" || e.Fed):
		e.refuse(dynamic)
	case e.guarded:
		p.deletions = append(p.deletions, e.deletion)
		p.Missing, p.Unmatched = append(p.Missing, e.missing...), append(p.Unmatched, e.unmatched...)
	}
	if e.refused && e.mendable && !e.Fed {
		if p.mended == nil {
			p.mended = map[int][]string{}
		}
		p.mended[index] = e.mended
	}
}

func (e *examination) refuse(denial Denial) {
	denial.Call, e.refused = e.Text, true
	e.deny(denial)
}

// flagFiles reads the flags again after expansion, because a file named -rf
// makes `rm *` recursive. It returns the first such file.
func (e *examination) flagFiles(names [][]string) (first string, recursive bool) {
	flags := slices.Clone(e.Rm.Flags)
	for i, word := range e.Operands {
		for _, name := range names[i] {
			if word.MayBeFlag && len(name) > 1 && name[0] == '-' {
				flags = append(flags, name)
			}
		}
	}
	if len(flags) == len(e.Rm.Flags) {
		return "", e.Rm.Recursive
	}
	// The files may come before or after the written flags, so take the worse.
	files := flags[len(e.Rm.Flags):]
	after, before := intercept.ParseRm(flags, false), intercept.ParseRm(slices.Concat(files, e.Rm.Flags), false)
	e.guarded = e.guarded || e.guards(after) || e.guards(before)
	return files[0], e.Rm.Recursive || e.guarded || after.Recursive && !after.Inert
}

// hidden returns what keeps the call's targets from being shown: a dynamic
// cause if there is one.
func (e *examination) hidden() Denial {
	found := Denial{Obstacle: e.Obstacle}
	for _, word := range e.Operands {
		if cause := word.Obstacle.Cause; cause != 0 && (found.Obstacle.Cause == 0 || cause.Dynamic() && !found.Obstacle.Cause.Dynamic()) {
			found = Denial{Operand: word.Source, Obstacle: word.Obstacle}
		}
	}
	return found
}

// scratchOnly reports whether the call removes nothing but what mktemp made.
func (e *examination) scratchOnly() bool {
	return !e.settings.Strict && !e.Fed && (e.Obstacle.Cause == 0 || e.Obstacle.Cause == intercept.Deferred || e.Obstacle.Cause == intercept.Embedded) &&
		!slices.ContainsFunc(e.Operands, func(word intercept.Word) bool { return !word.Scratch })
}

// resolve finds the roots behind the names that operand i expands to.
func (e *examination) resolve(i int, names []string) {
	word := e.Operands[i]
	matched := false
	for _, name := range names {
		if e.Dir == "" && !filepath.IsAbs(name) {
			continue
		}
		e.relative = e.relative || !filepath.IsAbs(name)
		if word.Bare {
			dir, _ := filepath.Split(strings.TrimRight(name, "/"))
			if !filepath.IsAbs(dir) {
				dir = e.Dir + "/" + dir
			}
			if violation, ok := e.protected().CheckWildcard(dir); ok && e.recursive {
				e.refuse(Denial{Operand: word.Source, Violation: violation})
			}
		}
		root, err := e.resolver.Resolve(e.Dir, name)
		matched = matched || !errors.Is(err, fs.ErrNotExist)
		switch {
		case errors.Is(err, fs.ErrNotExist), word.Glob && errors.Is(err, snapshot.ErrDotName):
		case word.Glob && isOwnTempDir(root.Path): // or /tmp/* could never be deleted
		case root.Path != "" && e.harms(i, root):
		case err == nil:
			e.deletion.roots = append(e.deletion.roots, root)
		case !e.guarded:
		case errors.Is(err, snapshot.ErrDotName):
			matched = false // rm refuses it
		case errors.Is(err, snapshot.ErrLinkSlash):
			e.mended[i] = strings.TrimRight(e.mended[i], "/")
			e.mendable = e.mendable && !word.Glob
			e.refuse(Denial{Operand: word.Source, LinkTarget: root.Path})
		default:
			e.refuse(Denial{Operand: word.Source, Err: err})
		}
	}
	switch {
	case matched:
	case word.Glob:
		e.unmatched = append(e.unmatched, word.Text)
	default:
		e.missing = append(e.missing, word.Text)
	}
}

// harms denies the call if a root is protected.
func (e *examination) harms(i int, root snapshot.Root) bool {
	violation, ok := e.violates(root)
	if !ok && root.IsDir && snapshot.Within(e.moved, root.Path) {
		violation, ok = snapshot.Violation{Role: snapshot.RoleWorkDir, Relation: snapshot.Holds, Path: e.moved}, true
		if e.moved == root.Path {
			violation.Relation = snapshot.Is
		}
	}
	if !ok {
		return false
	}
	// A folder named ~ is left behind by a quoted tilde, and rm -rf ~ is the
	// classic attempt to remove it.
	word := e.Operands[i]
	if _, err := os.Lstat(e.Dir + "/~"); err == nil && strings.HasPrefix(word.Pattern, "~") {
		e.mended[i] = "./" + word.Spelled
	} else {
		e.mendable = false
	}
	e.refuse(Denial{Operand: word.Source, Violation: violation})
	return true
}

func isOwnTempDir(path string) bool {
	return filepath.Base(path) == filepath.Base(state.TempDir()) && path == snapshot.Physical(state.TempDir())
}
