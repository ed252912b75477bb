package undo

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"safesh/internal/journal"
)

// A Purge is the outcome of freeing space.
type Purge struct {
	Deletions int
	Bytes     int64
	Failures  []error
}

// Purge erases one deletion for good.
func (s Store) Purge(id string) (Purge, error) {
	bundles := bundlesIn(s.areas()...)
	if !slices.ContainsFunc(bundles, func(b bundle) bool { return b.id == id }) {
		return Purge{}, errNotKept
	}
	return s.purge(slices.DeleteFunc(bundles, func(b bundle) bool { return b.id != id })), nil
}

// PurgeAll erases all that is kept, for every session and on every disk.
func (s Store) PurgeAll() Purge {
	areas := s.areas()
	p := s.purge(bundlesIn(areas...))
	for _, area := range areas {
		s.tidy(area)
	}
	return p
}

func (s Store) purge(bundles []bundle) Purge {
	var p Purge
	var released []bundle
	ids := map[string]bool{}
	for _, b := range bundles {
		c, err := s.purgeBundle(&b)
		if errors.Is(err, unix.ENOENT) {
			continue
		}
		if err != nil {
			p.Failures = append(p.Failures, err)
			continue
		}
		released, ids[b.id] = append(released, b), true
		p.Bytes += max(b.bytes, c.bytes())
	}
	for _, b := range released {
		if err := s.erase(b, wait, never); err != nil {
			p.Failures = append(p.Failures, err)
		}
	}
	p.Deletions = len(ids)
	return p
}

// purgeBundle releases a bundle, and returns what was in it.
func (s Store) purgeBundle(b *bundle) (contents, error) {
	h, err := b.hold(wait)
	if err != nil {
		return contents{}, err
	}
	defer h.close()
	c, holds := h.restorable()
	if err := h.release(); err != nil {
		return c, err
	}
	*b = h.bundle
	if holds {
		s.log(journal.Entry{Event: journal.Purged, Deletion: b.id, Roots: c.paths(), Bytes: c.bytes()})
	}
	return c, nil
}
