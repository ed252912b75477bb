package regen

import "path/filepath"

// File reports whether a name is that of an object, swap or log file.
func File(name string) bool {
	switch filepath.Ext(name) {
	case ".o", ".lo", ".gch", ".pyc", ".pyo", ".class", ".swp", ".swo", ".swx", ".log":
		return true
	}
	return false
}
