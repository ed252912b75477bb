package store

import (
	"cmp"
	"errors"
	"slices"

	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

var errNoArea = errors.New("its file system has no writable place for kept files")

// areasNear lists where the entries of a folder could be moved to, best first. The exposed ones
// are those that the project's tools would come across. Among folders that are equally out of
// the way, the highest is the least likely to be removed.
func (s *Store) areasNear(dir string, volume fsx.Volume) (hidden, exposed []area) {
	onVolume := func(path string) bool {
		stat, err := fsx.Lstat(path)
		return err == nil && stat.Mode.IsDir() && stat.Volume == volume
	}
	for _, temp := range s.Temps() {
		if fsx.Within(dir, temp) && onVolume(temp) {
			hidden = append(hidden, s.tempArea(temp))
		}
	}
	var inGit []area
	inProject := false
	for _, above := range fsx.Lineage(dir) {
		if !onVolume(above) {
			continue
		}
		if onVolume(fsx.Join(above, ".git")) {
			inGit = append(inGit, s.gitArea(above))
		}
		inProject = inProject || fsx.Within(above, s.Project) || places.Repository(above) != ""
		if inProject || above == dir {
			exposed = append(exposed, s.areaIn(above))
		} else {
			hidden = append(hidden, s.areaIn(above))
		}
	}
	return append(hidden, inGit...), exposed
}

// volumeOf returns the zero Volume for a path that cannot be seen.
func volumeOf(path string) fsx.Volume {
	stat, _ := fsx.Lstat(path)
	return stat.Volume
}

func (s *Store) homeVolume() (volume fsx.Volume, writable bool) {
	if s.realState == "" {
		return volume, false
	}
	existing, writable := state.CanClaim(s.homeArea().root)
	return volumeOf(existing), writable
}

// A placement is where the entries of one folder can be kept.
type placement struct {
	// near are the places on the folder's volume, best first. They may not exist yet.
	// hidden are the first of them, which the project's tools would not come across.
	near, hidden []area
	// mayCopy is set if the state folder may hold their content.
	mayCopy bool
}

// place chooses for the entries of dir. No area is made in a doomed folder.
func (s *Store) place(dir string, volume fsx.Volume, doomed fsx.PathSet) (p placement) {
	isUnusable := func(a area) bool {
		existing, _ := state.Nearest(a.root)
		return doomed.Covers(a.root) || s.avoided[a.root] || !fsx.CanChange(fsx.Cwd, existing)
	}
	home, writable := s.homeVolume()
	if writable && !isUnusable(s.homeArea()) {
		p.mayCopy = home.Device == volume.Device || !fsx.IsConfidential(dir)
	}
	hidden := []area{s.homeArea()}
	var exposed []area
	if !writable || home != volume {
		hidden, exposed = s.areasNear(dir, volume)
	}
	p.hidden = slices.DeleteFunc(hidden, isUnusable)
	p.near = slices.Concat(p.hidden, slices.DeleteFunc(exposed, isUnusable))
	return p
}

// isExposed reports whether nothing can be moved into the store without showing in the project.
func (p placement) isExposed() bool { return len(p.hidden) == 0 }

// useFirst returns the first of some areas that can be used.
func (s *Store) useFirst(areas []area) (area, error) {
	failure := errNoArea
	for i, a := range areas {
		err := s.use(a)
		if err == nil {
			return a, nil
		}
		if fsx.IsFull(err) || errors.Is(err, fsx.ErrLocked) {
			return area{}, err
		}
		s.avoided[a.root] = true
		if i == 0 {
			failure = err
		}
	}
	return area{}, failure
}

// contentArea returns where the content of a placement's files goes.
func (s *Store) contentArea(p placement) (area, error) {
	if p.mayCopy {
		if err := s.use(s.homeArea()); err == nil || p.isExposed() {
			return s.homeArea(), err
		}
	}
	return s.useFirst(p.near)
}

func (s *Store) projectPlacement(project string, doomed fsx.PathSet) placement {
	existing, _ := state.Nearest(project)
	return s.place(existing, volumeOf(existing), doomed)
}

// primary returns the area for this line's records: the state folder's, or in a sandbox
// one beside the project.
func (s *Store) primary(doomed fsx.PathSet) (area, error) {
	var homeErr error
	if s.Writable() {
		if homeErr = s.use(s.homeArea()); homeErr == nil {
			return s.homeArea(), nil
		}
	}
	a, err := s.useFirst(s.projectPlacement(s.Project, doomed).near)
	if err != nil {
		return a, cmp.Or(homeErr, err)
	}
	return a, nil
}

// Reach returns the folder whose paths this line's records can speak for. In a sandbox that is not all of them.
func (s *Store) Reach() string {
	if s.Writable() {
		return "/"
	}
	if near := s.projectPlacement(s.Project, nil).near; len(near) > 0 {
		return s.reach(near[0])
	}
	return "/"
}

// IsOutOfSight reports whether a project's content can be kept where its tools do not see it.
func (s *Store) IsOutOfSight(project string) bool {
	p := s.projectPlacement(project, nil)
	return p.mayCopy || !p.isExposed()
}

// A Prospect says where the files of a folder would be kept.
type Prospect struct {
	// Area is the folder that would hold them, and Site its kind.
	Area string
	Site Site
	// Copied is set if whole trees would be copied there, and Overflow is then the area
	// for those that are too large for that, if there is one.
	Copied   bool
	Overflow string
	// Exposed is set if Area is in the project.
	Exposed bool
}

// Try finds out where a tree from a folder would be kept, by making the area. Release
// removes it again. It touches none of the user's files.
func (s *Store) Try(dir string, doomed fsx.PathSet) (Prospect, error) {
	stat, err := fsx.Lstat(dir)
	if err != nil {
		return Prospect{}, fsx.PathError("keep files from", dir, err)
	}
	p := s.place(dir, stat.Volume, doomed)
	near, err := s.useFirst(p.near)
	isExposed := !slices.Contains(p.hidden, near)
	if p.mayCopy && isExposed && s.use(s.homeArea()) == nil {
		return Prospect{Area: s.homeArea().root, Site: InStateFolder, Copied: true, Overflow: near.root}, nil
	}
	if err != nil {
		return Prospect{}, fsx.PathError("keep files from", dir, err)
	}
	return Prospect{Area: near.root, Site: near.site, Exposed: isExposed}, nil
}
