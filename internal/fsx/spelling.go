package fsx

import (
	"path/filepath"
	"slices"
	"strings"
)

// A Speller gives paths as their folders list them. That matters on a disk which finds a name
// in any case or normal form, as those of macOS do: history knows a file by its path alone.
// The zero value is ready.
type Speller struct {
	// listings has the sorted names in each folder that finds them so, and nil for each that does not.
	listings map[string][]string
}

// Spell returns a clean, absolute path with as much of it respelled as exists.
func (s *Speller) Spell(path string) string {
	if path == "/" || !filepath.IsAbs(path) {
		return path
	}
	dir, name := Parent(path), filepath.Base(path)
	listing, isKnown := s.listings[dir]
	if isKnown && listing == nil {
		return path
	}
	if _, isListed := slices.BinarySearch(listing, name); isListed {
		return Join(s.Spell(dir), name)
	}
	stat, err := Lstat(path)
	other := inOtherCase(name)
	if err != nil || (other == name && !isKnown) {
		return Join(s.Spell(dir), name)
	}
	if s.listings == nil {
		s.listings = map[string][]string{}
	}
	if found, err := Lstat(Join(dir, other)); err != nil || !found.Same(stat) {
		s.listings[dir] = nil
		return path
	}
	return Join(s.Spell(dir), s.listedName(dir, name, stat))
}

// IsMisspelled reports whether what is found at a path is listed under another.
func (s *Speller) IsMisspelled(path string) bool { return s.Spell(path) != path }

// listedName reads a folder anew, and returns its name for an entry.
func (s *Speller) listedName(dir, name string, stat Stat) string {
	listing, _ := List(Cwd, dir+"/.")
	slices.Sort(listing)
	s.listings[dir] = listing
	if slices.Contains(listing, name) {
		return name
	}
	for _, listed := range listing {
		if strings.EqualFold(listed, name) || (!isASCII(listed) && !isASCII(name)) {
			if found, err := Lstat(Join(dir, listed)); err == nil && found.Same(stat) {
				return listed
			}
		}
	}
	return name
}

// inOtherCase changes the case of ASCII letters only, which all such disks agree on.
func inOtherCase(name string) string {
	other := []byte(name)
	for i, c := range other {
		if lower := c | ('a' - 'A'); 'a' <= lower && lower <= 'z' {
			other[i] ^= 'a' - 'A'
		}
	}
	return string(other)
}

func isASCII(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r >= 0x80 })
}
