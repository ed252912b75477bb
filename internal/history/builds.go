package history

import (
	"slices"
	"sync"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// cargoFile is the one of buildFiles whose output no checkpoint sees into.
const cargoFile = "Cargo.toml"

// buildFiles are the patterns of those whose builds take a source with an old date for unchanged.
var buildFiles = [...]string{
	cargoFile, "Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "build.ninja", "meson.build",
	"pom.xml", "tsconfig.json", "*.csproj", "Rakefile", "Snakefile",
}

// renewDates has a reverted file get the present date, if output that was built from it may stay.
func (p *planner) renewDates() {
	mayHaveBuilt := sync.OnceValue(p.leavesLaterWork)
	renews := map[string]bool{}
	var isBuiltIn func(dir string) bool
	isBuiltIn = func(dir string) bool {
		if _, isKnown := renews[dir]; !isKnown && fsx.Within(dir, p.store.Project) {
			files := buildFilesIn(dir)
			isBuiltHere := slices.Contains(files, cargoFile) || (len(files) > 0 && mayHaveBuilt())
			renews[dir] = isBuiltHere || (dir != p.store.Project && isBuiltIn(fsx.Parent(dir)))
		}
		return renews[dir]
	}
	for _, round := range p.Rounds {
		for i, a := range round {
			isCopiedWork := a.Want.Mode.IsFile() && a.Want.Item == "" && !a.Flags.Has(store.Routine)
			round[i].renewsDate = isCopiedWork && a.Now.Exists() && isBuiltIn(fsx.Parent(a.Path))
		}
	}
}

func buildFilesIn(dir string) []string {
	names, _ := fsx.List(fsx.Cwd, dir)
	return slices.DeleteFunc(names, func(name string) bool {
		return !slices.ContainsFunc(buildFiles[:], func(pattern string) bool { return NameFits(pattern)(name) })
	})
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
