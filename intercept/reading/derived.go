package reading

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/internal/fsx"
)

// Some commands write to paths that they make of their operands.

// arrivals returns the paths that a copy or a move gives its files in a folder. isPlain is set if
// it writes to no others there, as long as its wildcards match what they do now.
func (list *pathList) arrivals(c intercept.Command) (paths []string, isPlain bool) {
	name, last := filepath.Base(c.Name()), len(c.Operands)-1
	if last < 1 || !slices.Contains([]string{"cp", "mv", "ln", "install", "rsync"}, name) {
		return nil, false
	}
	destinations := list.pathsOf(c.Operands[last])
	isComputed := c.Fed || slices.ContainsFunc(c.Operands, intercept.Value.IsComputed)
	isPlain = (name == "cp" || name == "mv") && len(destinations) == 1 && !isComputed
	folders := slices.DeleteFunc(destinations, func(path string) bool {
		stat, _ := fsx.Lstat(fsx.Physical(path))
		return !stat.Mode.IsDir()
	})
	if len(folders) == 0 {
		return nil, false
	}
	for _, source := range c.Operands[:last] {
		for _, text := range list.Texts(source) {
			isPlain = isPlain && list.keepsItsName(text, source)
			for _, folder := range folders {
				if isOperand(text) && len(paths) < maxPaths {
					paths = append(paths, filepath.Join(folder, filepath.Base(text)))
				}
			}
		}
	}
	return paths, isPlain && len(paths) < maxPaths/2
}

// keepsItsName reports whether an argument of cp or mv is a file that will arrive under its own name,
// or an option that leaves that so. What is not there may be a pattern of another shell.
func (list *pathList) keepsItsName(text string, at intercept.Value) bool {
	if !isOperand(text) {
		return strings.Trim(text[1:], "aRrfinpuvLPH") == ""
	}
	meansContents := strings.HasSuffix(filepath.Base(text), ".") || (runtime.GOOS == "darwin" && strings.HasSuffix(text, "/"))
	return !meansContents && slices.ContainsFunc(list.Paths(text, at), fsx.Exists)
}

// nameSuffix returns what a command adds to the names of its files, or takes off them, or "".
func nameSuffix(c intercept.Command) string {
	switch filepath.Base(c.Name()) {
	case "gzip", "gunzip":
		return ".gz"
	case "bzip2", "bunzip2":
		return ".bz2"
	case "xz", "unxz":
		return ".xz"
	case "zstd", "unzstd":
		return ".zst"
	case "sed", "perl":
		for _, arg := range c.Args() {
			if _, backup, _ := strings.Cut(arg, "i."); backup != "" && !isOperand(arg) {
				return "." + backup
			}
		}
	}
	return ""
}

// siblings returns the paths that a command may make beside its files.
func (list *pathList) siblings(c intercept.Command) (paths []string) {
	suffix := nameSuffix(c)
	if suffix == "" {
		return nil
	}
	for _, operand := range c.Operands {
		for _, path := range slices.DeleteFunc(list.pathsOf(operand), func(path string) bool { return !fsx.Exists(path) }) {
			if stem, hasSuffix := strings.CutSuffix(path, suffix); hasSuffix {
				paths = append(paths, stem)
			} else {
				paths = append(paths, path+suffix)
			}
		}
	}
	return paths
}
