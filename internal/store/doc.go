// Package store holds what undo needs: content by hash, whole trees and large files as
// they were moved there, the records of steps, and the latest checkpoint of each project.
// It knows nothing of shells, nor of what the records mean.
//
// A store is a set of areas: one in the state directory, and one for each other mount
// from which something could not be copied. docs/design.md describes what is in an area.
// A record names content by its hash and an item by its name, never by where they lie, so
// an area can be moved.
//
// One undo or tidying runs at a time, and holds the first area's directory of running steps.
// Three more locks order the processes that share an area. Whoever uses its content holds the
// area's directory shared, and compaction takes it exclusively. Whoever appends to a pack
// holds the directory of packs. And whoever adds to a running step holds its journal
// shared, while folding takes it exclusively.
package store
