package reading

import (
	"path/filepath"
	"strings"

	"safesh/intercept"
)

// siblings returns the paths that a command may write beside its files, and names after them.
func (list *pathList) siblings(c intercept.Command) (paths []string) {
	suffix := nameSuffix(c)
	if suffix == "" {
		return nil
	}
	for _, operand := range c.Operands {
		if !isOperand(operand.Text()) {
			continue
		}
		for _, path := range list.pathsOf(operand) {
			if stem, hasSuffix := strings.CutSuffix(path, suffix); hasSuffix {
				paths = append(paths, stem)
			} else {
				paths = append(paths, path+suffix)
			}
		}
	}
	return paths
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
	case "ssh-keygen":
		return ".pub"
	case "sed", "perl":
		for _, arg := range c.Args() {
			if backup, isLong := strings.CutPrefix(arg, "--in-place="); isLong {
				return backup
			}
			if letters, backup, _ := strings.Cut(arg, "i"); backup != "" && strings.TrimRight(letters, "Eanlprsuwz0123456789") == "-" {
				return backup
			}
		}
	}
	return ""
}
