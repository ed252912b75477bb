package history

import (
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/regen"
	"safesh/internal/store"
)

// What a tool makes again is no reason to hold work back. Where it is left, its user is told to run the tool.

// tellOfRemade names the folders that are left. If there was nothing else to do, undo has failed.
func (p *planner) tellOfRemade() {
	if len(p.Rounds) == 0 {
		p.Conflicts = append(p.Conflicts, p.remade...)
		return
	}
	for _, o := range p.remade {
		if p.view.at(o.Path).Mode.IsDir() {
			p.Stale = append(p.Stale, o.Path)
		} else {
			p.Skipped++
		}
	}
}

// leaveToolsFoldersWhole takes nothing back in one of which a part has to stay. Old and new might not fit together.
func (p *planner) leaveToolsFoldersWhole() {
	folders := fsx.PathSet{}
	for _, path := range p.skipped {
		for regen.Inside(path, p.toolsFolders) {
			if path = fsx.Parent(path); !regen.Inside(path, p.toolsFolders) {
				folders[path] = true
			}
		}
	}
	if len(folders) == 0 {
		return
	}
	for _, a := range p.Actions() { // what is work or named, or was moved in or out, has to go back
		top, _ := folders.Covering(a.Path)
		source, _ := folders.Covering(a.From)
		isNamed := a.Flags.Has(store.Named) || p.named.Covers(a.Path)
		if !a.Flags.Has(store.Routine) || isNamed || (a.From != "" && source != top) {
			delete(folders, top)
			delete(folders, source)
		}
	}
	p.dropActions(func(a Action) bool {
		top, isInside := folders.Covering(a.Path)
		if isInside && !slices.Contains(p.Stale, top) {
			p.Stale = append(p.Stale, top)
		}
		return isInside
	})
}

// findStale looks at the top of the project, and at the files at the top of each tool's folder there,
// in one of which a package manager notes what it has installed.
func (p *planner) findStale() {
	project := string(p.Records[0].Project)
	wasChanged := func(stat fsx.Stat) bool {
		return slices.ContainsFunc(p.Records, func(r *store.Record) bool {
			return isAskedFor(r) && r.Began.UnixNano() <= stat.Modified && stat.Modified <= r.Ended.UnixNano()
		})
	}
	names, _ := fsx.List(fsx.Cwd, project)
	for _, name := range names {
		path := fsx.Join(project, name)
		stat, _ := fsx.Lstat(path)
		if planned, _ := p.view.find(path); planned != nil || !stat.Mode.IsDir() || slices.Contains(p.Stale, path) {
			continue
		}
		if !regen.Folder(fsx.Cwd, path) {
			continue
		}
		entries, _ := fsx.List(fsx.Cwd, path)
		hasChangedFile := slices.ContainsFunc(entries, func(name string) bool {
			entry, _ := fsx.Lstat(fsx.Join(path, name))
			return entry.Mode.IsFile() && wasChanged(entry)
		})
		if wasChanged(stat) || hasChangedFile {
			p.Stale = append(p.Stale, path)
		}
	}
}
