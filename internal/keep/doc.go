// Package keep is the store: it holds what lines have deleted or overwritten,
// puts it back, and lets go of it when its time is over.
//
// The unit is the line. A line has a part in each area that it used: a folder
// with a record of its operations, and a slot for each thing that was kept. The
// guard, the watch and the hooks all write through a Recorder. An undo is a line
// too, which is how it can be redone.
//
// A process may be killed between any two system calls. Each file is then in
// place, or kept, or released, because:
//
//   - an operation is in the record before its slot is filled, and before it happens;
//   - a record only grows, and an operation whose slot is missing did not happen;
//   - undo keeps whatever it displaces, by the same rules;
//   - what is released is renamed out of undo's sight before any of it is erased.
//
// An area's catalogue only says where to look, and is made again from the records
// if it is lost. Format 1, which the first release wrote, is read in place.
package keep
