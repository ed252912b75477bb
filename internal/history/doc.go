// Package history gives the store's records their meaning. It folds what is known of a
// step into a list of changes, finds and chooses steps, and takes them back.
//
// Folding and undoing both go backwards in time over a view of the disk: each change is
// compared with what the view has at its path, and then its Before takes that place. A
// tree that was moved or kept whole stays one change, so changes can depend on each other.
// They are then taken back in rounds, the newest first.
package history
