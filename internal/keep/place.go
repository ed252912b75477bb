package keep

import (
	"errors"
	"io/fs"
	"slices"

	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

var errNoArea = errors.New("its file system has no writable place for kept files")

// A spot is a place for an area on the volume of some folder.
type spot struct {
	area
	// exposed is set if the project's tools would come across it.
	exposed bool
}

// spotsFor lists where the entries of a folder could be kept without a copy, best
// first. Among folders that are equally out of the way, the highest is the least
// likely to be removed itself.
func (s *Store) spotsFor(dir string, volume fsx.Volume) []spot {
	onVolume := func(path string) bool {
		stat, err := fsx.Lstat(path)
		return err == nil && stat.Mode.IsDir() && stat.Volume == volume
	}
	var hidden, exposed []spot
	for _, temp := range s.Temps() {
		if fsx.Within(dir, temp) && onVolume(temp) {
			hidden = append(hidden, spot{area: s.tempArea(temp)})
		}
	}
	var inGit []spot
	inProject := false
	for _, above := range fsx.Lineage(dir) {
		if !onVolume(above) {
			continue
		}
		if onVolume(fsx.Join(above, ".git")) {
			inGit = append(inGit, spot{area: s.gitArea(above)})
		}
		inProject = inProject || fsx.Within(above, s.Project) || places.Repository(above) != ""
		if inProject || above == dir {
			exposed = append(exposed, spot{s.areaIn(above), true})
		} else {
			hidden = append(hidden, spot{area: s.areaIn(above)})
		}
	}
	return slices.Concat(hidden, inGit, exposed)
}

// A placement is where the entries of one folder are kept.
type placement struct {
	// near is on the folder's volume, or nil. It is not open yet if it is exposed.
	near *spot
	// mayCopy is set if the state folder may hold copies of them.
	mayCopy bool
}

// prefersCopy reports whether a copy in the state folder is better than the area nearby.
func (p placement) prefersCopy() bool { return p.mayCopy && (p.near == nil || p.near.exposed) }

func (r *Recorder) place(dir string, volume fsx.Volume) placement {
	s := r.store
	usable := func(a area) bool { return !r.Doomed.Covers(a.root) && r.refused[a.root] == nil }
	homeOK := s.realState != "" && usable(s.homeArea()) && r.homeIsWritable()
	if homeOK && r.homeVolume == volume {
		return placement{near: &spot{area: s.homeArea()}}
	}
	p := placement{mayCopy: homeOK && (r.homeVolume.Device == volume.Device || !fsx.IsConfidential(dir))}
	for _, candidate := range s.spotsFor(dir, volume) {
		existing, _ := state.Nearest(candidate.root)
		if usable(candidate.area) && fsx.CanChange(fsx.Cwd, existing) {
			p.near = &candidate
			break
		}
	}
	return p
}

func (r *Recorder) homeIsWritable() bool {
	if !r.homeChecked {
		existing, _ := state.Nearest(r.store.homeArea().root)
		stat, _ := fsx.Lstat(existing)
		r.homeVolume, r.homeWritable, r.homeChecked = stat.Volume, fsx.CanChange(fsx.Cwd, existing), true
	}
	return r.homeWritable
}

// A Prospect says where the files of a folder would be kept.
type Prospect struct {
	// Area is the folder that would hold them, and Site its kind.
	Area string
	Site Site
	// Copied is set if they would be copied there, and Overflow is then the area
	// for what is too large for that, if there is one.
	Copied   bool
	Overflow string
	// Exposed is set if Area is in the project.
	Exposed bool
}

// Try finds out where the entries of a folder would be kept, by making the area
// and removing it again. It touches none of the user's files.
func (r *Recorder) Try(dir string) (Prospect, error) {
	e := fsx.Entry{Dir: fsx.Cwd, Path: fsx.Join(dir, "name")}
	w, err := r.nearWriter(e)
	place := r.folderOf(e).placement
	var p Prospect
	if err == nil {
		p = Prospect{Area: w.area.root, Site: w.area.site, Exposed: place.near.exposed}
	}
	if place.prefersCopy() && !fsx.IsFull(err) {
		if home, homeErr := r.writerIn(r.store.homeArea()); homeErr == nil {
			return Prospect{Area: home.area.root, Site: InStateFolder, Copied: true, Overflow: p.Area}, nil
		}
	}
	if err != nil {
		return p, &fs.PathError{Op: "keep files from", Path: dir, Err: err}
	}
	return p, nil
}
