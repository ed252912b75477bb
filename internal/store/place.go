package store

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

var errNoArea = errors.New("its file system has no writable place for kept files")

// A candidate is a place for an area on the volume of some folder.
type candidate struct {
	area
	// exposed is set if the project's tools would come across it.
	exposed bool
}

// candidatesFor lists where the entries of a folder could be moved to, best first. Among
// folders that are equally out of the way, the highest is the least likely to be removed.
func (s *Store) candidatesFor(dir string, volume fsx.Volume) []candidate {
	onVolume := func(path string) bool {
		stat, err := fsx.Lstat(path)
		return err == nil && stat.Mode.IsDir() && stat.Volume == volume
	}
	if home, writable := s.homeVolume(); writable && home == volume {
		return []candidate{{area: s.homeArea()}}
	}
	var hidden, inGit, exposed []candidate
	for _, temp := range s.Temps() {
		if fsx.Within(dir, temp) && onVolume(temp) {
			hidden = append(hidden, candidate{area: s.tempArea(temp)})
		}
	}
	inProject := false
	for _, above := range fsx.Lineage(dir) {
		if !onVolume(above) {
			continue
		}
		if onVolume(fsx.Join(above, ".git")) {
			inGit = append(inGit, candidate{area: s.gitArea(above)})
		}
		inProject = inProject || fsx.Within(above, s.Project) || places.Repository(above) != ""
		if inProject || above == dir {
			exposed = append(exposed, candidate{s.areaIn(above), true})
		} else {
			hidden = append(hidden, candidate{area: s.areaIn(above)})
		}
	}
	return slices.Concat(hidden, inGit, exposed)
}

func (s *Store) homeVolume() (volume fsx.Volume, writable bool) {
	if s.realState == "" {
		return volume, false
	}
	existing, writable := state.CanClaim(s.homeArea().root)
	stat, _ := fsx.Lstat(existing)
	return stat.Volume, writable
}

// A placement is where the entries of one folder can be kept.
type placement struct {
	// near are the places on the folder's volume, best first. They may not exist yet.
	near []candidate
	// mayCopy is set if the state folder may hold their content.
	mayCopy bool
}

// place chooses for the entries of dir. No area is made in a doomed folder.
func (s *Store) place(dir string, volume fsx.Volume, doomed fsx.PathSet) placement {
	usable := func(a area) bool {
		existing, _ := state.Nearest(a.root)
		return !doomed.Covers(a.root) && s.avoided[a.root] == nil && fsx.CanChange(fsx.Cwd, existing)
	}
	var p placement
	if home, writable := s.homeVolume(); writable && usable(s.homeArea()) {
		p.mayCopy = home.Device == volume.Device || !fsx.IsConfidential(dir)
	}
	p.near = slices.DeleteFunc(s.candidatesFor(dir, volume), func(candidate candidate) bool { return !usable(candidate.area) })
	return p
}

// isExposed reports whether nothing can be moved into the store without showing in the project.
func (p placement) isExposed() bool { return len(p.near) == 0 || p.near[0].exposed }

// useFirst returns the first of some areas that can be used.
func (s *Store) useFirst(spots []candidate) (area, error) {
	failure := errNoArea
	for i, candidate := range spots {
		err := s.use(candidate.area)
		if err == nil {
			return candidate.area, nil
		}
		if fsx.IsFull(err) || errors.Is(err, fsx.ErrLocked) {
			return area{}, err
		}
		s.avoided[candidate.root] = err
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

func (s *Store) projectPlacement(doomed fsx.PathSet) placement {
	existing, _ := state.Nearest(s.Project)
	stat, _ := fsx.Lstat(existing)
	return s.place(existing, stat.Volume, doomed)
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
	a, err := s.useFirst(s.projectPlacement(doomed).near)
	if err != nil {
		return a, cmp.Or(homeErr, err)
	}
	return a, nil
}

// IsOutOfSight reports whether the project's content can be kept where its tools do not see it.
func (s *Store) IsOutOfSight() bool {
	p := s.projectPlacement(nil)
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
		return Prospect{}, &fs.PathError{Op: "keep files from", Path: dir, Err: err}
	}
	p := s.place(dir, stat.Volume, doomed)
	near, err := s.useFirst(p.near)
	isExposed := err != nil || slices.Contains(p.near, candidate{near, true})
	if p.mayCopy && isExposed && s.use(s.homeArea()) == nil {
		return Prospect{Area: s.homeArea().root, Site: InStateFolder, Copied: true, Overflow: near.root}, nil
	}
	if err != nil {
		return Prospect{}, &fs.PathError{Op: "keep files from", Path: dir, Err: err}
	}
	return Prospect{Area: near.root, Site: near.site, Exposed: isExposed}, nil
}
