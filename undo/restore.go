package undo

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/journal"
	"safesh/internal/text"
)

// A Restoration is the outcome of an undo.
type Restoration struct {
	ID       string
	Restored []string
	// Left is what is still kept.
	Left []Obstacle
}

// An Obstacle says why something was not put back.
type Obstacle struct {
	// Path is where it belongs, or "" if its record no longer says.
	Path string
	// KeptAt is where it is.
	KeptAt string
	// Cause is fs.ErrExist if the name is in use again.
	Cause error
}

// A claim is an item with the index of its bundle.
type claim struct {
	item
	bundle int
}

// Restore puts back the roots of a deletion. It never replaces anything, and
// one root's failure does not stop the others.
func (s Store) Restore(id string) (Restoration, error) {
	r := Restoration{ID: id}
	var bundles []bundle
	var claims []claim
	for _, b := range bundlesIn(s.areas()...) {
		if b.id != id {
			continue
		}
		h, err := b.hold(wait) // the call that fills it may still be running
		if errors.Is(err, unix.ENOENT) {
			continue
		}
		if err != nil {
			r.Left = append(r.Left, Obstacle{KeptAt: b.path(), Cause: err})
			continue
		}
		c, _ := h.restorable()
		if c.damage != nil {
			r.Left = append(r.Left, Obstacle{KeptAt: h.path(), Cause: c.damage})
		}
		for _, it := range c.items {
			claims = append(claims, claim{it, len(bundles)})
		}
		bundles = append(bundles, h.bundle)
		h.close()
	}
	// A folder must be back before what was removed from it. If a line removed
	// one path twice, the first is what was there before the line.
	depth := func(c claim) int { return strings.Count(string(c.Path), "/") }
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Compare(depth(a), depth(b)) })
	stuck := map[claim]error{}
	for rest := claims; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].bundle == rest[0].bundle {
			n++
		}
		s.restoreFrom(&bundles[rest[0].bundle], rest[:n], &r, stuck)
		rest = rest[n:]
	}
	for _, c := range claims { // only now do the bundles have their final names
		if cause, ok := stuck[c]; ok {
			r.Left = append(r.Left, Obstacle{string(c.Path), filepath.Join(bundles[c.bundle].path(), string(c.Slot)), cause})
		}
	}
	if len(r.Restored) > 0 {
		s.log(journal.Entry{Event: journal.Restored, Deletion: id, Roots: text.Raws(r.Restored)})
	} else if len(r.Left) == 0 {
		return r, errNotKept
	}
	return r, nil
}

// restoreFrom puts back some items of one bundle. Those that another process
// has restored or released meanwhile are passed over.
func (s Store) restoreFrom(b *bundle, claims []claim, r *Restoration, stuck map[claim]error) {
	h, err := b.hold(wait)
	if err != nil {
		return
	}
	if h.released {
		h.close()
		return
	}
	for _, c := range claims {
		if _, err := statAt(h.dir, string(c.Slot)); isMissing(err) {
			continue
		}
		if err := h.restore(c.item); err != nil {
			stuck[c] = err
		} else {
			r.Restored = append(r.Restored, string(c.Path))
		}
	}
	s.settle(h)
	*b = h.bundle
}

func (h *held) restore(it item) error {
	path := string(it.Path)
	err := renameToNew(h.dir, string(it.Slot), path)
	if errors.Is(err, unix.ENOENT) {
		if err = os.MkdirAll(filepath.Dir(path), it.ParentMode.Perm()|0o700); err != nil {
			return errors.New(err.Error()) // it is not this name that exists
		}
		err = renameToNew(h.dir, string(it.Slot), path)
	}
	if isOccupied(err) {
		return fs.ErrExist
	}
	return err
}
