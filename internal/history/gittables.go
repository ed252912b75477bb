package history

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

// Refs and logs that are in reftables are read as the files that they would otherwise be, so all
// else that judges and rewinds git knows only one format. An undo puts one more table on top.

// stack returns a worktree's tables. hasOne is false if its refs are files.
func (s gitState) stack(worktree string) (stack git.Stack, hasOne bool, err error) {
	list, err := s.at(worktree + git.TableList)
	if err != nil || !list.Mode.IsFile() {
		return nil, false, err
	}
	if stack, isRead := s.stacks[list]; isRead {
		return stack, true, nil
	}
	names, err := s.read(worktree + git.TableList)
	if err != nil {
		return nil, true, err
	}
	for name := range strings.FieldsSeq(string(names)) {
		table, err := s.table(besideList(worktree, name))
		if err != nil {
			return nil, true, err
		}
		stack = append(stack, table)
	}
	s.stacks[list] = stack
	return stack, true, nil
}

func besideList(worktree, table string) string {
	return worktree + filepath.Join(filepath.Dir(git.TableList), table)
}

// table reads each only once, as git never rewrites one.
func (s gitState) table(name string) (*git.Reftable, error) {
	if table := s.tables[name]; table != nil {
		return table, nil
	}
	data, err := s.read(name)
	if err != nil {
		return nil, err
	}
	table, err := git.ParseReftable(data, s.format)
	if err == nil {
		s.tables[name] = table
	}
	return table, err
}

// readTables adds to a span the changes to the refs and logs in each stack whose list it has changed.
func (r *repository) readTables(s span) {
	for _, list := range slices.Collect(maps.Values(s.changes)) {
		worktree, name := splitWorktree(r.name(list.Path))
		if name != git.TableList || !list.Before.Exists() || !list.After.Exists() {
			continue
		}
		before, _, err := r.state(s, atStart).stack(worktree)
		r.fail(name, err)
		after, _, err := r.state(s, atEnd).stack(worktree)
		r.fail(name, err)
		isOfBoth := func(t *git.Reftable) bool { return slices.Contains(before, t) && slices.Contains(after, t) }
		for _, file := range slices.DeleteFunc(slices.Concat(before, after), isOfBoth).Names() {
			if was, is := before.File(file), after.File(file); !bytes.Equal(was, is) {
				c := Change{Record: s.record, isInTable: true}
				c.Change = store.Change{Path: r.path(worktree + file), Before: fileLike(was), After: fileLike(is), Flags: list.Flags}
				s.changes[c.Path] = c
				s.parts[c.Path] = s.parts[list.Path]
			}
		}
	}
}

// fileLike tells only whether there is such a file, and its size.
func fileLike(content []byte) store.Version {
	if len(content) == 0 {
		return store.Version{}
	}
	return store.Version{Mode: unix.S_IFREG, Size: int64(len(content))}
}

// lostTables returns the changes that took a whole stack, as with its worktree.
func (s gitStep) lostTables() []Change {
	return slices.DeleteFunc(s.changed(roleTable), func(c Change) bool {
		worktree, _ := splitWorktree(s.name(c.Path))
		return !c.Before.Exists() || !isRemovedFile(s.changes[s.path(worktree+git.TableList)])
	})
}

// addOtherRefs is for those that would be files of state or scratch, such as CHERRY_PICK_HEAD and ORIG_HEAD.
func (w *rewinding) addOtherRefs(files gitFiles) {
	for _, step := range w.steps {
		for _, c := range slices.Concat(step.changed(roleState), step.changed(roleScratch)) {
			name := w.repo.name(c.Path)
			if !c.isInTable || w.goes(name) {
				continue
			}
			now, isSet := files[name]
			if !isSet {
				now.content = w.now.file(name)
			}
			switch before := step.before.file(name); {
			case bytes.Equal(now.content, before):
			case bytes.Equal(now.content, step.after.file(name)), len(now.content) == 0, w.Force:
				files[name] = gitFile{content: before}
			case roleOf(name) == roleState:
				w.movedOn(name, "changed")
			}
		}
	}
}

// writeTables takes out of some files those that belong in a stack, and plans a new table for each stack.
func (w *rewinding) writeTables(files gitFiles) {
	updates := map[string]map[string][]byte{}
	for name, file := range maps.Clone(files) {
		worktree, rest := splitWorktree(name)
		if _, hasStack, _ := w.now.stack(worktree); !hasStack || !git.IsInStack(rest) {
			continue
		}
		if updates[worktree] == nil {
			updates[worktree] = map[string][]byte{}
		}
		updates[worktree][rest] = file.content
		delete(files, name)
		if rest == "HEAD" && !w.view.at(w.repo.path(name)).Exists() { // git knows a worktree by this file
			files[name] = gitFile{content: []byte("ref: refs/heads/.invalid\n")}
		}
	}
	for worktree, update := range updates {
		list := worktree + git.TableList
		stack, _, err := w.now.stack(worktree)
		w.repo.fail(list, err)
		name, table, err := stack.NextTable(update, slices.Collect(maps.Values(w.repo.tables)), w.repo.format)
		if err != nil {
			w.refuse(err)
		}
		w.write(gitFiles{besideList(worktree, name): {content: table}})
		w.write(gitFiles{list: {content: slices.Concat(w.now.file(list), []byte(name+"\n"))}})
	}
}

// checkTableList is for the moment before the list of a stack is replaced. Git could not read a repository
// whose list names a missing table: one that undo has failed to write, or that git has merged since the plan.
func checkTableList(path, newList string, now store.Version) error {
	if !hasContent(path, now) {
		return ErrChanged
	}
	for name := range strings.FieldsSeq(fsx.ReadSmall(fsx.Cwd, newList)) {
		if _, err := fsx.Lstat(fsx.Join(fsx.Parent(path), name)); err != nil {
			return fsx.PathError("find", name, err)
		}
	}
	return nil
}
