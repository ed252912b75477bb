package reading

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	shellpattern "mvdan.cc/sh/v3/pattern"

	"safesh/intercept"
)

// maxEntries bounds what is listed for all the wildcards of a line, and again for **. To open a
// directory counts as entriesPerOpen.
const maxEntries, entriesPerOpen = 100_000, 20

func (e *Effects) expander() *intercept.Expander {
	flat, deep := globber{left: maxEntries}, globber{left: maxEntries}
	return e.Trace.Expander(func(dir, pattern string, options intercept.Options) []string {
		if strings.Contains(pattern, "**") { // which must leave room for the others
			return deep.glob(dir, pattern, options)
		}
		return flat.glob(dir, pattern, options)
	})
}

// A globber matches wildcards until it has listed too much.
type globber struct{ left int }

// glob is an intercept.Glob.
func (g *globber) glob(dir, pattern string, options intercept.Options) []string {
	dots := options.Has("dotglob")
	found := []string{""}
	for part := range strings.SplitAfterSeq(pattern, "/") {
		if part == "" {
			break
		}
		name, isDir := strings.CutSuffix(part, "/")
		if strings.HasPrefix(name, "**") && options.Has("globstar") { // in fish, more may follow
			if found = g.withFoldersBelow(dir, found, dots); part == "**/" {
				continue
			}
		}
		var longer []string
		for _, start := range found {
			for _, match := range g.match(absolute(dir, start), name, dots) {
				if isDir {
					match += "/"
				}
				longer = append(longer, start+match)
			}
		}
		found = longer
	}
	return slices.DeleteFunc(found, func(name string) bool {
		_, err := os.Lstat(absolute(dir, name))
		return err != nil
	})
}

// withFoldersBelow adds those at any depth to some folders, which end in a slash. It follows no link.
func (g *globber) withFoldersBelow(dir string, folders []string, dots bool) []string {
	for i := 0; i < len(folders) && g.left > maxEntries/2; i++ { // the rest is to match in them
		for _, name := range g.match(absolute(dir, folders[i]), "*", dots) {
			if info, err := os.Lstat(absolute(dir, folders[i]+name)); err == nil && info.IsDir() {
				folders = append(folders, folders[i]+name+"/")
			}
		}
	}
	return folders
}

// match returns the names in a directory that one part of a pattern stands for.
func (g *globber) match(dir, pattern string, dots bool) []string {
	g.left--
	if g.left <= 0 {
		return nil
	}
	if !strings.ContainsAny(pattern, `*?[\`) {
		return []string{pattern}
	}
	file, err := os.Open(dir + "/.") // which fails for a pipe, and does not wait for it
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(g.left)
	g.left -= entriesPerOpen + len(names)
	slices.Sort(names)
	matches := matcher(pattern)
	return slices.DeleteFunc(names, func(name string) bool {
		hidden := name[0] == '.' && pattern[0] != '.' && !dots
		return hidden || !matches(name)
	})
}

// matcher compiles a pattern only if it has brackets, which package path does not read as a shell does.
func matcher(pattern string) func(name string) bool {
	if strings.Contains(pattern, "[") {
		expression, err := shellpattern.Regexp(pattern, shellpattern.EntireString)
		if compiled, compileErr := regexp.Compile(expression); err == nil && compileErr == nil {
			return compiled.MatchString
		}
	}
	return func(name string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	}
}
