package history

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

// A stackUpdate changes refs and logs in reftables, by one more table on top. That is made
// only under git's own lock, since every ref of the repository shares the list of tables.
type stackUpdate struct {
	repo     *repository
	worktree string
	// now and want have the contents by the names of the files that they stand for.
	now, want map[string][]byte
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

// planStacks takes out of some files those that belong in a stack, and adds a round for each stack.
func (w *rewinding) planStacks(files gitFiles) {
	updates := map[string]*stackUpdate{}
	for name, file := range maps.Clone(files) {
		worktree, rest := splitWorktree(name)
		if _, hasStack, _ := w.now.stack(worktree); !hasStack || !git.IsInStack(rest) {
			continue
		}
		if updates[worktree] == nil {
			updates[worktree] = &stackUpdate{w.repo, worktree, map[string][]byte{}, map[string][]byte{}}
		}
		updates[worktree].now[rest] = w.now.file(name)
		updates[worktree].want[rest] = file.content
		delete(files, name)
		if rest == "HEAD" && !w.view.at(w.repo.path(name)).Exists() {
			files[name] = gitFile{content: []byte(stubHead)}
		}
	}
	for worktree, update := range updates {
		path := w.repo.path(worktree + git.TableList)
		list := w.view.hashedAt(path)
		action := Action{Path: path, Now: list, Want: store.Version{Mode: list.Mode, Owner: list.Owner, Group: list.Group}, update: update}
		action.round = len(w.Rounds)
		w.Rounds = append(w.Rounds, []Action{w.checked(action)})
	}
}

// updateStack is a round of its own. A kill meanwhile leaves the lock behind, as it would git's.
func (a *applier) updateStack(planned Action) error {
	lock := planned.Path + ".lock"
	if err := takeLock(lock); err != nil {
		return err
	}
	defer os.Remove(lock)
	disk := view{store: a.store}
	defer disk.close()
	u, list := planned.update, disk.hashedAt(planned.Path)
	stack, err := u.repo.stackOf(u.worktree, list)
	if err != nil {
		return err
	}
	for name, content := range u.now {
		if !bytes.Equal(stack.File(name), content) {
			return ErrChanged
		}
	}
	name, table, err := stack.NextTable(u.want, slices.Collect(maps.Values(u.repo.tables)), u.repo.format)
	names, readErr := os.ReadFile(planned.Path)
	if err = cmp.Or(err, readErr); err != nil {
		return err
	}
	write := func(path string, now store.Version, content []byte) error {
		like := planned.Want
		like.Modified = time.Now().UnixNano()
		want, err := a.store.PutBytes(path, like, content)
		if err != nil {
			return err
		}
		failed := len(a.Failed)
		if a.round([]Action{{Path: path, Now: now, Want: want, Flags: planned.Flags, round: planned.round}}); len(a.Failed) > failed {
			err = a.Failed[failed].Cause
			a.Failed = a.Failed[:failed]
		}
		return err
	}
	if err := write(fsx.Join(fsx.Parent(planned.Path), name), store.Version{}, table); err != nil {
		return err // a list that names a missing table would leave git no ref at all
	}
	return write(planned.Path, list, append(names, name+"\n"...))
}

// takeLock makes one of git's lock files.
func takeLock(path string) error {
	for {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		switch {
		case err == nil:
			return file.Close()
		case !errors.Is(err, fs.ErrExist):
			return err
		case !isReleased(path):
			return errors.New("git is at work there")
		}
	}
}

// isReleased waits for a lock file to go, for longer than git holds one to write a ref.
func isReleased(lock string) bool {
	for deadline := time.Now().Add(time.Second); fsx.Exists(lock); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
