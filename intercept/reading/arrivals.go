package reading

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/internal/fsx"
)

// arrivals returns the paths that a copy or a move gives its files in a folder. isPlain is set if
// it writes to no others there, as long as its wildcards match what they do now.
func (list *pathList) arrivals(c intercept.Command) (paths []string, isPlain bool) {
	name, last := filepath.Base(c.Name()), len(c.Operands)-1
	if last < 1 || !slices.Contains([]string{"cp", "mv", "ln", "install", "rsync"}, name) {
		return nil, false
	}
	destinations := list.pathsOf(c.Operands[last])
	isComputed := c.Fed || slices.ContainsFunc(c.Operands, intercept.Value.IsComputed)
	harmless := map[string]string{"cp": "aRrfinpuvLPH", "mv": "finuv", "ln": "sfivr"}[name]
	isPlain = harmless != "" && len(destinations) == 1 && !isComputed
	folders := slices.DeleteFunc(destinations, func(path string) bool {
		stat, _ := fsx.Lstat(fsx.Physical(path))
		return !stat.Mode.IsDir()
	})
	if len(folders) == 0 {
		return nil, false
	}
	for _, source := range c.Operands[:last] {
		for _, text := range list.Texts(source) {
			isPlain = isPlain && list.keepsItsName(text, source, harmless)
			for _, folder := range folders {
				if isOperand(text) && len(paths) < maxPaths {
					paths = append(paths, filepath.Join(folder, filepath.Base(text)))
				}
			}
		}
	}
	return paths, isPlain && len(paths) < maxPaths/2
}

// keepsItsName reports whether an argument is a file that will arrive under its own name,
// or has only harmless options. What is not there may be a pattern of another shell.
func (list *pathList) keepsItsName(text string, at intercept.Value, harmless string) bool {
	if !isOperand(text) {
		return strings.Trim(text[1:], harmless) == ""
	}
	meansContents := strings.HasSuffix(filepath.Base(text), ".") || (runtime.GOOS == "darwin" && strings.HasSuffix(text, "/"))
	return !meansContents && slices.ContainsFunc(list.Paths(text, at), fsx.Exists)
}
