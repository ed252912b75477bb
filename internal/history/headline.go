package history

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/store"
	"safesh/internal/text"
)

// manyChanges is the number from which a record has a headline.
const manyChanges = 2000

// headlineOf prefers work to what a tool makes again.
func headlineOf(project string, operations []Operation) *store.Headline {
	if len(operations) < manyChanges {
		return nil
	}
	groups := Groups(operations)
	if work := slices.DeleteFunc(slices.Clone(groups), Group.IsMinor); len(work) > 0 {
		groups = work
	}
	largest := slices.MaxFunc(groups, func(a, b Group) int { return cmp.Compare(a.Files, b.Files) })
	return &store.Headline{
		Path: text.Raw(strings.TrimPrefix(largest.Path, project+"/")), IsDir: largest.IsDir(), Verb: string(largest.Verb), Files: largest.Files,
		More: int64(len(groups) - 1), NotKept: slices.ContainsFunc(groups, func(g Group) bool { return g.NotKept }),
	}
}

// outline is Describe for a list. It goes by a headline, if the step has one.
func (h *History) outline(step Step) Found {
	i := slices.IndexFunc(step.Records, func(r *store.Record) bool { return r.Headline != nil })
	if i < 0 {
		return h.Describe(step)
	}
	r := step.Records[i]
	g := Group{Files: r.Headline.Files, Disk: r.Bytes, NotKept: r.Headline.NotKept}
	g.Verb = Verb(r.Headline.Verb)
	g.Path = string(r.Headline.Path)
	if g.Path != "" && !filepath.IsAbs(g.Path) {
		g.Path = filepath.Join(string(r.Project), g.Path)
	}
	g.Before.Mode = unix.S_IFREG
	if r.Headline.IsDir {
		g.Before.Mode = unix.S_IFDIR
	}
	return Found{Step: step, Groups: []Group{g}, More: r.Headline.More}
}
