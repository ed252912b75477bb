package tests

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
)

// An author makes lines that succeed in a project as it is. Each text that they write is unique.
type author struct {
	*rand.Rand
	// isFolder has the project's paths, as they will be after the commands so far.
	isFolder map[string]bool
	texts    int
	// isCareless lets it copy folders, rename over files, and replace a file that it also renames.
	isCareless bool
}

func (a *author) line(tree fileStates) string {
	a.isFolder = map[string]bool{}
	for name, state := range tree {
		if name != "." {
			a.isFolder[path.Clean(name)] = state[0] == 'd'
		}
	}
	var commands []string
	for count := 1 + a.IntN(3); len(commands) < count; {
		a.texts++
		if command := oneOf(a.Rand, []func() string{a.onFile, a.onFolder})(); command != "" {
			commands = append(commands, command)
		}
	}
	return strings.Join(commands, "; ")
}

// onFile returns a command, or "" if the one that it drew would fail. So does onFolder.
func (a *author) onFile() string {
	file, other := a.existing(false), a.place("a", "b", "c")
	_, isTaken := a.isFolder[other]
	switch choice := a.IntN(8); {
	case choice == 0 || file == "":
		a.isFolder[other] = false
		return fmt.Sprintf("seq -f text%d-%%g 5 >%s", a.texts, other)
	case choice == 1 && a.isCareless:
		return fmt.Sprintf("sed -i '1i text%d' %s", a.texts, file)
	case choice == 2:
		a.remove(file)
		return "rm " + file
	case choice < 5:
		return fmt.Sprintf("echo text%d >>%s", a.texts, file)
	case file != other && (!isTaken || a.isCareless):
		a.copy(file, other)
		a.remove(file)
		return "mv " + file + " " + other
	}
	return ""
}

func (a *author) onFolder() string {
	folder, other := a.existing(true), a.place("d", "e", "z")
	if _, isTaken := a.isFolder[other]; isTaken || strings.HasPrefix(other, folder+"/") {
		return ""
	}
	switch choice := a.IntN(6); {
	case choice == 0 || folder == "":
		a.isFolder[other] = true
		return "mkdir " + other
	case choice == 1:
		a.remove(folder)
		return "rm -r " + folder
	case choice == 2 && a.isCareless:
		a.copy(folder, other)
		return "cp -a " + folder + " " + other
	}
	a.copy(folder, other)
	a.remove(folder)
	return "mv " + folder + " " + other
}

// existing returns a folder or a file, or "" if there is none.
func (a *author) existing(isFolder bool) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(a.isFolder)), func(name string) bool { return a.isFolder[name] != isFolder })
	if len(names) == 0 {
		return ""
	}
	return oneOf(a.Rand, names)
}

// place returns one of some names, at the top or in a folder.
func (a *author) place(names ...string) string {
	return path.Join(oneOf(a.Rand, []string{"", a.existing(true)}), oneOf(a.Rand, names))
}

func (a *author) copy(from, to string) {
	for name, isFolder := range maps.Clone(a.isFolder) {
		if strings.HasPrefix(name+"/", from+"/") {
			a.isFolder[to+name[len(from):]] = isFolder
		}
	}
}

func (a *author) remove(top string) {
	maps.DeleteFunc(a.isFolder, func(name string, _ bool) bool { return strings.HasPrefix(name+"/", top+"/") })
}
