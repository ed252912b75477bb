// Package undo is the rm guard, and the keeping, restoring and expiring of what
// it removes. It is the only code that removes users' files.
//
// A root is kept by renaming it into a holding area on its own mount, so
// nothing is ever copied. The roots of one rm call in one area are a bundle: a
// folder with a record and a slot for each root. The bundles that share an ID
// are a deletion, which is what people undo and purge.
//
// A process may be killed between any two system calls. A root is then in
// place, or restorable, or released as a whole, because:
//
//   - a root's line is in the record before the root is moved;
//   - a root is kept exactly as long as its slot exists, and no record is ever
//     rewritten;
//   - a bundle is renamed to a name that undo ignores before any of it is erased.
//
// Whoever changes a bundle holds the lock on its folder.
package undo
