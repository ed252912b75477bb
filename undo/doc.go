// Package undo is the first release's way into the rm guard and the store, and
// still works as it did. New code uses internal/guard and internal/keep, where a
// deletion is a line, and may have replaced and moved files too.
package undo
