package history

import (
	"slices"

	"safesh/internal/fsx"
)

// MayLeaveStaleBuild reports whether a request may leave output of the files that it reverts, in
// a project whose build would take a file with an old date for unchanged.
func (h *History) MayLeaveStaleBuild(request Request) bool {
	has := func(name string) bool { return fsx.Exists(fsx.Join(h.Store.Project, name)) }
	if has("Cargo.toml") { // no checkpoint sees into its output
		return true
	}
	if !slices.ContainsFunc([]string{"Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "build.ninja", "meson.build"}, has) {
		return false
	}
	if len(request.Paths) > 0 || h.QuietSince(request.Records) != nil {
		return true
	}
	isAsked := namesOf(request.Records)
	for r := range h.Store.RecordsWhere(request.oldest().Name, nil) {
		if !isAsked[r.Name] && h.InProject(r) {
			return true
		}
	}
	return false
}
