package history

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/store"
	"safesh/internal/text"
)

// dropBlocked makes a conflict of each change that needs a folder where something else is, and stays.
func (p *planner) dropBlocked(round Round, decided [][]Action) {
	planned := fsx.PathSet{}
	for _, actions := range decided {
		for _, a := range actions {
			planned[a.Path] = true
		}
	}
	obstacles, told := map[string]string{}, fsx.PathSet{}
	for i, actions := range decided {
		if len(actions) == 0 || !actions[0].Want.Exists() || actions[0].Now.Exists() {
			continue
		}
		parent := fsx.Parent(round[i].Path)
		obstacle, isKnown := obstacles[parent]
		if !isKnown {
			obstacle = p.inPlaceOfFolder(parent, planned)
			obstacles[parent] = obstacle
		}
		if obstacle != "" {
			decided[i] = nil
			delete(planned, round[i].Path)
			if !told[obstacle] && !p.isFinal(obstacle, p.view.at(obstacle)) {
				told[obstacle] = !round[i].Flags.Has(store.Routine) // which is only counted
				p.report(&p.Conflicts, round[i], fmt.Errorf("%s is in its way, and is no folder", text.Show(obstacle)))
			}
		}
	}
}

// inPlaceOfFolder returns the path at or above a folder's at which there is something else, or "".
func (p *planner) inPlaceOfFolder(folder string, planned fsx.PathSet) string {
	for dir := range fsx.Upwards(folder) {
		switch v := p.view.at(dir); {
		case planned[dir], v.Mode.IsDir():
			return ""
		case v.Exists():
			return dir
		}
	}
	return ""
}

// foreseeParents has the view show the folders that makeParent will make for some actions.
func (p *planner) foreseeParents(actions []Action) {
	seen := fsx.PathSet{}
	for _, a := range actions {
		if !a.Want.Exists() {
			continue
		}
		for dir := range fsx.Upwards(fsx.Parent(a.Path)) {
			if seen[dir] || p.view.at(dir).Exists() || dir == "/" {
				seen[dir] = true
				break
			}
			p.madeParents = append(p.madeParents, dir)
			was, _ := p.later().lastFolder(p.store, dir)
			p.view.set(dir, store.Version{Mode: cmp.Or(was.Mode, unix.S_IFDIR|0o755), Owner: was.Owner, Group: was.Group})
		}
	}
}

// removeMadeParents adds a round for those that files have only passed through.
func (p *planner) removeMadeParents() {
	var actions []Action
	p.going = fsx.PathSet{}
	slices.SortFunc(p.madeParents, fsx.ComparePaths)
	for _, dir := range slices.Backward(slices.Compact(p.madeParents)) {
		final, isKnown := p.final()[dir]
		now := p.view.at(dir)
		isEmpty := !slices.ContainsFunc(p.view.names(dir), func(name string) bool {
			path := fsx.Join(dir, name)
			return !p.going[path] && p.view.at(path).Exists()
		})
		hasNoWork := isEmpty || (isKnown && p.holdsMore(dir) == nil)
		if !final.Exists() && now.IsFolder() && hasNoWork {
			p.going[dir] = true
			actions = append(actions, Action{Path: dir, Now: now})
		}
	}
	slices.Reverse(actions)
	p.commit(actions)
}

// makeParent makes a folder that has gone since, with the mode and owner that it last had.
func (a *applier) makeParent(path string) error {
	dir, name, err := a.enter(path)
	if err != nil {
		return err
	}
	a.note(store.Made, &task{Action: Action{Path: path}}, store.Version{}, "")
	was, takenBy := a.plan.later().lastFolder(a.store, path)
	if takenBy == nil || !a.plan.isAsked[takenBy.Name] {
		a.Parents = append(a.Parents, path)
	}
	if takenBy == nil {
		return unix.Mkdirat(dir, name, 0o777)
	}
	if err := unix.Mkdirat(dir, name, ownersRights); err != nil {
		return err
	}
	made, err := fsx.StatAt(dir, name)
	if err != nil {
		return err
	}
	made.Mode = was.Mode
	a.opened[path] = made
	return fsx.SetMetadata(dir, name, fsx.Stat{Mode: was.Mode | ownersRights, Owner: was.Owner, Group: was.Group})
}

// lastFolder returns the last version of one that has gone, and the record that took it. Both are zero if none did.
func (later laterChanges) lastFolder(s *store.Store, folder string) (was store.Version, takenBy *store.Record) {
	for above := range fsx.Upwards(folder) {
		for _, c := range later[above] {
			tookFolder := c.Before.Mode.IsDir() && !c.After.SameInode(c.Before)
			isOlder := takenBy != nil && c.Record.Name <= takenBy.Name
			if !tookFolder || isOlder || (above != folder && !c.Before.Whole) {
				continue
			}
			if above == folder {
				was, takenBy = c.Before, c.Record
			} else if e, found := s.EntryInTree(c.Before, folder[len(above):]); found && e.Stat.Mode.IsDir() {
				was, takenBy = store.VersionOf(e), c.Record
			}
		}
	}
	return was, takenBy
}

// Reopened returns the folders that this user could not look into before some actions, and now can.
func Reopened(actions []Action) (folders []string) {
	const toLookInto = unix.S_IRUSR | unix.S_IXUSR
	isOpen := func(v store.Version) bool { return os.Geteuid() == 0 || v.Mode&toLookInto == toLookInto }
	for _, a := range actions {
		if a.Now.IsFolder() && a.Want.IsFolder() && !isOpen(a.Now) && isOpen(a.Want) {
			folders = append(folders, a.Path)
		}
	}
	return folders
}
