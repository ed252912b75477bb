package keep

import (
	"cmp"
	"errors"
	"strings"

	"safesh/internal/fsx"
)

func (r *Recorder) writerIn(a area) (*writer, error) {
	if w := r.writers[a.root]; w != nil {
		if r.Brief || w.alive() {
			return w, nil
		}
		w.closeFiles()
		delete(r.writers, a.root)
	}
	if err := r.refused[a.root]; err != nil {
		return nil, err
	}
	w, err := r.openWriter(a)
	if err != nil {
		if !fsx.IsFull(err) {
			r.refused[a.root] = err
		}
		return nil, err
	}
	r.writers[a.root] = w
	if w.added.alias = r.alias; r.alias != "" {
		_ = w.write(&Op{kind: noteAlias, id: r.alias}, "") // the line's own ID serves without it
	}
	return w, nil
}

func (r *Recorder) folderOf(e fsx.Entry) *folder {
	dir := fsx.Parent(e.Path)
	f := r.folders[dir]
	if f == nil {
		stat, err := fsx.Lstat(dir)
		if err != nil && e.Dir != fsx.Cwd && !strings.Contains(e.Name, "/") {
			stat, _ = fsx.StatAt(e.Dir, "") // its path is too long
		}
		if len(r.folders) > maxRemembered {
			clear(r.folders)
		}
		f = &folder{r.place(dir, stat.Volume), stat.Volume}
		r.folders[dir] = f
	}
	return f
}

// nearWriter returns the writer on an entry's own volume.
func (r *Recorder) nearWriter(e fsx.Entry) (*writer, error) {
	for {
		near := r.folderOf(e).near
		if near == nil {
			return nil, errNoArea
		}
		w, err := r.writerIn(near.area)
		if r.refused[near.root] == nil && (err == nil || fsx.IsFull(err)) {
			return w, err
		}
		clear(r.folders) // for the next best place
	}
}

// usualWriter returns the writer for what needs no slot on the entry's volume.
func (r *Recorder) usualWriter(e fsx.Entry) (*writer, error) {
	if !r.folderOf(e).prefersCopy() {
		if w, err := r.nearWriter(e); !errors.Is(err, errNoArea) || !r.folderOf(e).mayCopy {
			return w, err
		}
	}
	return r.writerIn(r.store.homeArea())
}

// nearReaches reports whether a record on an entry's volume is trusted with another path too.
func (r *Recorder) nearReaches(e fsx.Entry, path string) bool {
	near := r.folderOf(e).near
	return near == nil || near.anchor() == "" || fsx.Within(path, near.anchor())
}

// anyWriter returns a writer for a row that has no slot, and belongs to no volume.
func (r *Recorder) anyWriter(e fsx.Entry) (w *writer, err error) {
	s := r.store
	if s.realState != "" && r.homeIsWritable() {
		if w, err = r.writerIn(s.homeArea()); err == nil {
			return w, nil
		}
	}
	if w, err = r.tempWriter(e); err == nil || e.Path == "" {
		return w, err
	}
	return r.nearWriter(e)
}

func (r *Recorder) tempWriter(fsx.Entry) (*writer, error) {
	temps := r.store.Temps()
	return r.writerIn(r.store.tempArea(temps[len(temps)-1]))
}

// MakeWay moves the areas out of the git folders that are about to go with root.
func (r *Recorder) MakeWay(root string) {
	top := root
	if strings.HasSuffix(root, "/.git") {
		top = cmp.Or(strings.TrimSuffix(root, "/.git"), "/")
	}
	for _, a := range append(r.store.indexedAreas(indexName, nearby), r.store.gitArea(top)) {
		if a.site != InGitFolder || !fsx.Within(a.root, root) || !fsx.Exists(a.root) {
			continue
		}
		if w := r.writers[a.root]; w != nil {
			w.flush(true)
			w.closeFiles()
			delete(r.writers, a.root)
		}
		r.store.evict(a, root)
		r.Avoid(a.anchor())
	}
	r.Avoid(top)
}

// Avoid makes sure that no area is made in the git folder of top from now on.
func (r *Recorder) Avoid(top string) {
	if a := r.store.gitArea(top); r.refused[a.root] == nil && fsx.Exists(fsx.Parent(a.root)) {
		r.refused[a.root] = errNoArea
		clear(r.folders)
	}
}
