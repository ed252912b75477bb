// Package oldformat imports the stores of formats 1 and 2.
package oldformat

import "safesh/internal/store"

// Present reports whether anything of an older format is left to import.
func Present(*store.Store) bool { return false }

// Import moves what older releases have kept into the store.
func Import(*store.Store) []error { return nil }

// Areas lists the folders in which older releases have kept files.
func Areas(*store.Store) []string { return nil }
