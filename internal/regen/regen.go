// Package regen recognises the folders and files that a tool makes, and can make again.
// That git ignores a folder is no sign of it: data is ignored too.
package regen

import (
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/fsx"
)

// An output is a set of folder names that count beside any of a project's files.
type output struct{ names, projectFiles string }

const (
	python = "pyproject.toml setup.py setup.cfg"
	gradle = "build.gradle build.gradle.kts settings.gradle settings.gradle.kts"
)

// outputs leaves out names that people also give to their own folders, such as
// build, dist and vendor, and folders that hold state, such as .terraform.
var outputs = [...]output{
	{"node_modules .next .nuxt .output .svelte-kit .astro .docusaurus .angular .turbo .parcel-cache .vite " +
		".nyc_output", "package.json"},
	{".next", "next.config.js next.config.mjs next.config.ts"},
	{".nuxt .output", "nuxt.config.js nuxt.config.ts"},
	{".gradle .kotlin", gradle},
	{".tox", "tox.ini tox.toml " + python},
	{".nox", "noxfile.py"},
	{".eggs", python},
	{"target", "Cargo.toml pom.xml build.sbt"},
	{".dart_tool", "pubspec.yaml"},
	{".build", "Package.swift"},
	{".stack-work", "stack.yaml"},
	{"dist-newstyle", "cabal.project"},
	{"_build", "mix.exs rebar.config dune-project"},
	{"elm-stuff", "elm.json"},
	{".zig-cache zig-cache zig-out", "build.zig"},
}

// File reports whether a name is that of an object, swap or log file.
func File(name string) bool {
	switch filepath.Ext(name) {
	case ".o", ".lo", ".gch", ".pyc", ".pyo", ".class", ".swp", ".swo", ".swx", ".log":
		return true
	}
	return false
}

// Folder reports whether a folder is regenerable. Its path is taken from the
// open folder dir, which may be fsx.Cwd.
func Folder(dir int, path string) bool {
	if !isOutput(dir, path) && !hasFile(dir, path+"/CACHEDIR.TAG") && !hasFile(dir, path+"/pyvenv.cfg") {
		return false
	}
	// `python -m venv .` does not make a whole repository regenerable.
	_, err := fsx.StatAt(dir, path+"/.git")
	return err != nil
}

// Inside reports whether an absolute path lies in a regenerable folder of its
// own project. known remembers the folders that were looked at.
func Inside(path string, known map[string]bool) bool {
	dir := filepath.Dir(path)
	inside, ok := known[dir]
	if !ok && dir != path {
		isProject := fsx.Exists(dir + "/.git")
		inside = !isProject && (Folder(fsx.Cwd, dir) || Inside(dir, known))
		known[dir] = inside
	}
	return inside
}

func isOutput(dir int, path string) bool {
	parent, name := filepath.Split(path)
	if name == "__pycache__" { // Python makes one beside any module
		return true
	}
	for _, o := range outputs {
		if !strings.Contains(o.names, name) || !slices.Contains(strings.Fields(o.names), name) {
			continue
		}
		for file := range strings.FieldsSeq(o.projectFiles) {
			if hasFile(dir, parent+file) {
				return true
			}
		}
	}
	return false
}

func hasFile(dir int, path string) bool {
	stat, err := fsx.StatAt(dir, path)
	return err == nil && !stat.Mode.IsDir()
}
