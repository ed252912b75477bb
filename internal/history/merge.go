package history

import (
	"slices"
	"strings"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

// largestMerged bounds the size of a text that is merged.
const largestMerged = 16 << 20

// merge lets an action keep what has changed since, or says why it cannot. With Force
// nothing is merged, as the old version is wanted exactly.
func (p *planner) merge(c Change, action *Action) error {
	now := action.Now
	areFiles := now.Mode.IsFile() && c.Before.Mode.IsFile()
	isPlainEdit := areFiles && now.Mode == c.After.Mode && action.From == ""
	regainsPrivileges := isPrivileged(c.Before) && (c.Before.Mode != now.Mode || !c.Before.SameOwner(now))
	if !isPlainEdit || regainsPrivileges || p.Force || c.Flags.Has(store.Routine) {
		return ErrChanged
	}
	merged, ok := p.mergeText(c, now, action.Want)
	if !ok {
		return ErrChanged
	}
	action.Want = merged.WithRightsOf(c.Before)
	action.Merged = true
	return nil
}

// mergeText returns now with the changes that lead from c's After to wanted, if they are on other
// lines than its own. The content is put in the store, which drops it unless a record comes to need it.
func (p *planner) mergeText(c Change, now, wanted store.Version) (merged store.Version, ok bool) {
	if c.Before.SameContent(c.After) {
		return now, true
	}
	source := p.realPath(c.Path)
	var texts [3][]byte
	for i, v := range []store.Version{c.After, now, wanted} {
		if v.Size > largestMerged {
			return merged, false
		}
		var err error
		if texts[i], err = p.history.Content(source, v); err != nil {
			return merged, false
		}
	}
	text, err := git.MergeText(texts[0], texts[1], texts[2])
	if err != nil {
		return merged, false
	}
	now.Modified = time.Now().UnixNano()
	now.Attributes = wanted.Attributes
	merged, err = p.putBytes(c.Path, now, text)
	return merged, err == nil
}

// hasMostLines tells a file that has been edited from one that has been given another text.
func (p *planner) hasMostLines(path string, now, earlier store.Version) bool {
	if max(now.Size, earlier.Size) > largestMerged {
		return false
	}
	lines := func(v store.Version) []string {
		content, _ := p.history.Content(p.realPath(path), v)
		return strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
	}
	isThere, old := pathSet(lines(now)), lines(earlier)
	all := len(old)
	gone := len(slices.DeleteFunc(old, func(line string) bool { return isThere[line] }))
	return 2*gone < all
}

// realPath returns where the content at a path is now. The view may have brought it from elsewhere.
func (p *planner) realPath(path string) string {
	if e, found := p.view.real(path); found {
		return e.Path
	}
	return path
}

// putBytes keeps content for a path whose folder may have yet to come back.
func (p *planner) putBytes(path string, like store.Version, content []byte) (store.Version, error) {
	for !fsx.Exists(fsx.Parent(path)) {
		path = fsx.Parent(path)
	}
	return p.store.PutBytes(path, like, content)
}
