package history

import (
	"safesh/internal/fsx"
	"safesh/internal/store"
)

// setOf returns the keys of some items.
func setOf[T any](items []T, key func(T) string) map[string]bool {
	set := map[string]bool{}
	for _, item := range items {
		set[key(item)] = true
	}
	return set
}

func pathSet[Path ~string](paths []Path) fsx.PathSet {
	return setOf(paths, func(path Path) string { return string(path) })
}

func namesOf(records []*store.Record) map[string]bool {
	return setOf(records, func(r *store.Record) string { return r.Name })
}

func idsOf(records []*store.Record) map[string]bool {
	return setOf(records, func(r *store.Record) string { return r.ID })
}

// addTo adds a path to one of some sets, which it makes if need be.
func addTo[Key comparable](sets map[Key]fsx.PathSet, key Key, path string) {
	if sets[key] == nil {
		sets[key] = fsx.PathSet{}
	}
	sets[key][path] = true
}
