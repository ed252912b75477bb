package history

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"safesh/internal/git"
)

// ErrPushed says that git's state is rewound only if the request has Git.
var ErrPushed = errors.New("that would rewind a pushed commit")

// checkPushed refuses to take commits off a branch if they were pushed from here, by the steps or
// later. What only came from a remote, as by a pull, may go.
func (w *rewinding) checkPushed() {
	pushes := sync.OnceValue(w.pushes)
	for _, name := range slices.Sorted(maps.Keys(w.refs)) {
		tip := w.now.ref(name)
		if tip == "" || !strings.HasPrefix(name, "refs/heads/") {
			continue
		}
		pushed, isUnknown := pushes(), w.hidesPushes(name)
		if isUnknown {
			pushed = []string{tip}
		}
		if len(pushed) == 0 {
			continue
		}
		staying := []string{w.refs[name]}
		if w.refs[name] == "" {
			staying = w.branchTips()
		}
		going, err := git.Commits(w.repo.folder, []string{tip}, staying)
		unpushed, otherErr := git.Commits(w.repo.folder, []string{tip}, slices.Concat(staying, pushed))
		switch err = cmp.Or(err, otherErr); {
		case err != nil:
			w.refuse(fmt.Errorf("perhaps %w (%w)", ErrPushed, err))
		case len(unpushed) == len(going):
		case isUnknown:
			w.refuse(fmt.Errorf("perhaps %w of %s, whose pushes this clone does not record", ErrPushed, RefName(name)))
		default:
			w.refuse(fmt.Errorf("%w of %s", ErrPushed, RefName(name)))
		}
	}
}

// hidesPushes reports whether a branch has an upstream for which git keeps no ref, as a new one
// has in a shallow or single-branch clone.
func (w *rewinding) hidesPushes(branch string) bool {
	settings, _ := w.now.read("config") // what is not known is no sign of a push
	_, section, _ := strings.Cut(string(settings), `[branch "`+strings.TrimPrefix(branch, "refs/heads/")+`"]`)
	section, _, _ = strings.Cut(section, "\n[")
	isReadOnly := strings.Contains(section, "merge = refs/pull/") || strings.Contains(section, "merge = refs/merge-requests/")
	return strings.Contains(section, "merge = ") && !isReadOnly && !git.IsTracking(w.repo.folder, branch)
}

// pushes returns the commits that were pushed since the steps began. It leaves out a remote's branch
// if the local one of that name keeps all that was pushed to it.
func (w *rewinding) pushes() (commits []string) {
	for _, log := range w.filesIn("logs/refs/remotes") {
		var pushed []string
		for _, e := range git.Missing(w.now.log(log), w.steps[len(w.steps)-1].before.log(log)) {
			if e.IsPush() {
				pushed = append(pushed, e.New)
			}
		}
		_, branch, _ := strings.Cut(strings.TrimPrefix(log, "logs/refs/remotes/"), "/")
		if len(pushed) > 0 && !w.keeps("refs/heads/"+branch, pushed) {
			commits = append(commits, pushed...)
		}
	}
	return commits
}

// keeps reports whether a branch is known to lead to some commits once it is rewound.
func (w *rewinding) keeps(branch string, commits []string) bool {
	tip := resolve(w.ref, branch)
	if tip == "" {
		return false
	}
	others, err := git.Commits(w.repo.folder, commits, []string{tip})
	return err == nil && len(others) == 0
}

// branchTips returns the values that the branches are to have.
func (w *rewinding) branchTips() (tips []string) {
	for _, name := range slices.AppendSeq(w.filesIn("refs/heads"), maps.Keys(w.now.packedRefs())) {
		if tip := resolve(w.ref, name); tip != "" && strings.HasPrefix(name, "refs/heads/") {
			tips = append(tips, tip)
		}
	}
	return tips
}
