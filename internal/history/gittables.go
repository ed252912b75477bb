package history

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

// Refs and logs that are in reftables are read as the files that they would otherwise be, so all
// else that judges and rewinds git knows only one format.

var errTableGone = errors.New("git has merged a reftable of which no copy is kept")

// stack returns a worktree's tables. hasOne is false if its refs are files.
func (s gitState) stack(worktree string) (stack git.Stack, hasOne bool, err error) {
	list, err := s.at(worktree + git.TableList)
	if err != nil || !list.Mode.IsFile() {
		return nil, false, err
	}
	stack, err = s.stackOf(worktree, list)
	return stack, true, err
}

// stackOf returns the tables that a version of a worktree's list names.
func (r *repository) stackOf(worktree string, list store.Version) (git.Stack, error) {
	stack, isRead := r.stacks[list]
	if isRead {
		return stack, nil
	}
	path := r.path(worktree + git.TableList)
	names, err := r.history.Content(path, list)
	if err != nil {
		return nil, err
	}
	for name := range strings.FieldsSeq(string(names)) {
		table, err := r.table(fsx.Join(fsx.Parent(path), name))
		if err != nil {
			return nil, err
		}
		stack = append(stack, table)
	}
	r.stacks[list] = stack
	return stack, nil
}

// table goes by a path alone, as git never rewrites a table or uses its name again.
func (r *repository) table(path string) (table *git.Reftable, err error) {
	if table := r.tables[path]; table != nil {
		return table, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		data, err = r.formerTable(path)
	}
	if err != nil {
		return nil, err
	}
	if table, err = git.OpenReftable(data, r.format); err == nil {
		r.tables[path] = table
	}
	return table, err
}

// formerTable finds one that has gone.
func (r *repository) formerTable(path string) ([]byte, error) {
	var changes []Change
	for _, s := range r.spans {
		changes = append(changes, s.changes[path])
	}
	hasIt := func(c Change) bool { return c.Before.Exists() }
	if !slices.ContainsFunc(changes, hasIt) {
		changes = append(changes, r.meanwhile()[path]...)
	}
	for _, c := range changes {
		if data, err := r.history.Store.ReadContent(cmp.Or(c.Before, c.After)); err == nil && len(data) > 0 {
			return data, nil
		}
	}
	return nil, errTableGone
}

// readMeanwhile returns the changes to its stacks of all steps that have ended since the first of its own began.
func (r *repository) readMeanwhile() laterChanges {
	all := laterChanges{}
	began := store.RecordName(r.timeline.oldest.Began, "")
	for c := range changesSince(r.history.Store, began, func(other *store.Record) bool { return MayTouch(other, r.folder) }) {
		if isInStackFolder(c.Path) {
			all[c.Path] = append(all[c.Path], c)
		} else if c.Before.Whole && fsx.Within(c.Path, r.folder) { // such as a worktree's folder
			for below, e := range walkKept(r.history.Store, c.Before) {
				all[c.Path+below] = append(all[c.Path+below], entryOf(c, c.Path+below, e))
			}
		}
	}
	return all
}

// readTables adds to a span the changes to the refs and logs in each stack whose list it has written.
func (r *repository) readTables(s span) {
	for _, list := range slices.Collect(maps.Values(s.changes)) {
		worktree, name := splitWorktree(r.name(list.Path))
		if name != git.TableList || !list.After.Exists() {
			continue
		}
		parts := r.ownParts(s, list.Path)
		byOthers := map[string]store.Change{}
		for i := range parts[1:] {
			maps.Copy(byOthers, r.changesBetween(worktree, parts[i+1].After, parts[i].Before))
		}
		for _, part := range parts {
			for path, change := range r.changesBetween(worktree, part.Before, part.After) {
				c := Change{Change: change, Record: s.record, isInTable: true}
				c.Flags = list.Flags
				if newer := s.changes[path]; newer.isInTable {
					c.After = newer.After
				}
				s.changes[path] = c
				if _, isShared := byOthers[path]; isShared {
					s.parts[path] = parts
				}
			}
		}
	}
}

// ownParts returns a span's changes to a list, newest first, less what steps that ran beside it wrote there.
func (r *repository) ownParts(s span, path string) (parts []Change) {
	for _, part := range s.parts[path] {
		for _, other := range r.meanwhile()[path] {
			isInside := other.Before.Exists() && !isEarlier(other.Before, part.Before) && !isEarlier(part.After, other.After)
			isAll := other.Before.Same(part.Before) && other.After.Same(part.After)
			if other.Record.ID != s.record.ID && isInside && !isAll {
				later := part
				later.Before = other.After
				parts = append(parts, later)
				part.After = other.Before
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// changesBetween returns those from one version of a worktree's list to another, by their paths.
func (r *repository) changesBetween(worktree string, from, to store.Version) map[string]store.Change {
	before, fromErr := r.stackOf(worktree, from)
	after, toErr := r.stackOf(worktree, to)
	if err := cmp.Or(fromErr, toErr); err != nil {
		r.fail("refs", err)
		return nil
	}
	changes := map[string]store.Change{}
	isOfBoth := func(t *git.Reftable) bool { return slices.Contains(before, t) && slices.Contains(after, t) }
	for _, name := range slices.DeleteFunc(slices.Concat(before, after), isOfBoth).Names("") {
		if was, is := before.File(name), after.File(name); !bytes.Equal(was, is) {
			path := r.path(worktree + name)
			changes[path] = store.Change{Path: path, Before: fileLike(was), After: fileLike(is)}
		}
	}
	r.fail("refs", cmp.Or(before.Err(), after.Err()))
	return changes
}

// fileLike tells only whether there is such a file, and its size.
func fileLike(content []byte) store.Version {
	if len(content) == 0 {
		return store.Version{}
	}
	return store.Version{Mode: unix.S_IFREG, Size: int64(len(content))}
}

// wholeStacks returns the changes that made or removed one, with its worktree. Those are taken back as files.
func (s gitStep) wholeStacks() []Change {
	return slices.DeleteFunc(s.changed(roleTable), func(c Change) bool {
		worktree, _ := splitWorktree(s.name(c.Path))
		list := s.changes[s.path(worktree+git.TableList)]
		return list.Before.Exists() == list.After.Exists()
	})
}
