package history

import (
	"path/filepath"
	"slices"
	"sync"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// The builds of these files take a source with an old date for unchanged. No checkpoint sees into
// the output of the second kind, so it never goes back with its sources.
var (
	buildFiles = []string{
		"Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "build.ninja", "meson.build", "tsconfig.json", "Rakefile", "Snakefile",
	}
	unseenBuildFiles = []string{"Cargo.toml", "pom.xml"}
)

// renewDates has a reverted file get the present date, if output that was built from it may stay.
func (p *planner) renewDates() {
	mayHaveBuilt := sync.OnceValue(p.leavesLaterWork)
	renews := map[string]bool{}
	var isBuiltIn func(dir string) bool
	isBuiltIn = func(dir string) bool {
		if _, isKnown := renews[dir]; !isKnown {
			has := func(name string) bool { return fsx.Exists(fsx.Join(dir, name)) }
			isBuiltHere := slices.ContainsFunc(unseenBuildFiles, has) || (slices.ContainsFunc(buildFiles, has) && mayHaveBuilt())
			isTop := dir == p.store.Project || dir == "/"
			renews[dir] = isBuiltHere || (!isTop && isBuiltIn(fsx.Parent(dir)))
		}
		return renews[dir]
	}
	for _, round := range p.Rounds {
		for i, a := range round {
			isCopiedWork := a.Want.Mode.IsFile() && a.Want.Item == "" && !a.Flags.Has(store.Routine)
			if isCopiedWork && a.Now.Exists() {
				isForMSBuild := filepath.Ext(a.Path) == ".cs" && mayHaveBuilt() // whose project files have any name
				round[i].renewsDate = isForMSBuild || isBuiltIn(fsx.Parent(a.Path)) || isBuiltIn(p.store.Project)
			}
		}
	}
}

// leavesLaterWork reports whether anything that ran with the steps or after them is not taken back.
func (p *planner) leavesLaterWork() bool {
	if len(p.Paths) > 0 || p.history.QuietSince(p.Records) != nil {
		return true
	}
	for r := range p.store.RecordsWhere(p.oldest().Name, nil) {
		if !p.isAsked[r.Name] && p.history.InProject(r) {
			return true
		}
	}
	return false
}
