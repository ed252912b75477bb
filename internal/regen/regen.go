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

// File reports whether a name is that of an object, swap or log file, or of a tool's notes.
func File(name string) bool {
	switch filepath.Ext(name) {
	case ".o", ".lo", ".gch", ".pyc", ".pyo", ".class", ".swp", ".swo", ".swx", ".DS_Store",
		".eslintcache", ".stylelintcache", ".tsbuildinfo":
		return true
	}
	return IsLog(name) || filepath.Base(name) == ".coverage"
}

// IsToolsFile is File without the logs.
func IsToolsFile(name string) bool { return File(name) && !IsLog(name) }

// IsLog reports whether a name is that of a log, which may have someone's results in it.
func IsLog(name string) bool {
	return filepath.Ext(name) == ".log" || filepath.Base(name) == "nohup.out"
}

// Folder reports whether all of a folder is regenerable. Its path is taken from the
// open folder dir, which may be fsx.Cwd.
func Folder(dir int, path string) bool {
	return IsMarked(dir, path) && (!IsVisibleEnvironment(dir, path) || isOnlyEnvironment(dir, path))
}

// markers make the folder that has one a tool's.
var markers = [...]string{"CACHEDIR.TAG", "pyvenv.cfg"}

// IsMarker reports whether a path is that of such a file.
func IsMarker(path string) bool { return slices.Contains(markers[:], filepath.Base(path)) }

// IsMarked reports whether a folder is a tool's, whatever else may have been put in it.
func IsMarked(dir int, path string) bool {
	hasMarker := func(name string) bool { return hasFile(dir, path+"/"+name) }
	if !isOutput(dir, path) && !slices.ContainsFunc(markers[:], hasMarker) {
		return false
	}
	_, err := fsx.StatAt(dir, path+"/.git")
	return err != nil
}

// environmentNames are what Python's tools put at the top of a virtual environment.
var environmentNames = [...]string{
	"pyvenv.cfg", "bin", "lib", "lib64", "include", "share", "etc", "man", "CACHEDIR.TAG", ".gitignore", ".lock", ".DS_Store",
}

// IsVisibleEnvironment reports whether a folder is a virtual environment that is not hidden. People keep
// their own files in those, as after `python -m venv app`.
func IsVisibleEnvironment(dir int, path string) bool {
	return !strings.HasPrefix(filepath.Base(path), ".") && hasFile(dir, path+"/pyvenv.cfg")
}

// IsForeign reports whether a name at the top of a virtual environment is none of its own.
func IsForeign(name string) bool { return !slices.Contains(environmentNames[:], name) }

func isOnlyEnvironment(dir int, path string) bool {
	names, err := fsx.List(dir, path)
	return err == nil && !slices.ContainsFunc(names, IsForeign)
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

// MayBeInside is a quick test for Inside, by the names in a relative path. It knows no marked folder.
func MayBeInside(path string) bool {
	for name := range strings.SplitSeq(filepath.Dir(path), "/") {
		if slices.ContainsFunc(outputs[:], func(o output) bool { return o.hasName(name) }) {
			return true
		}
	}
	return false
}

func (o output) hasName(name string) bool {
	return strings.Contains(o.names, name) && slices.Contains(strings.Fields(o.names), name)
}

func isOutput(dir int, path string) bool {
	parent, name := filepath.Split(path)
	switch name {
	case "__pycache__": // Python makes one beside any module
		return true
	case "site-packages": // in lib/python3.N
		return hasFile(dir, parent+"../../pyvenv.cfg")
	}
	for _, o := range outputs {
		if !o.hasName(name) {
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
