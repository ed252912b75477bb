package snapshot

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/fsx"
)

// addSkippedFiles finds the files that git status does not look at: those that are
// marked skip-worktree or assume-unchanged, and those under a gitlink that has
// no repository of its own.
func (q *gitQuery) addSkippedFiles(top string, inside map[Identity][]*Part) {
	var paths, blobs []string
	for row := range strings.SplitSeq(q.ask(top, "ls-files", "--stage", "-v", "-z"), "\x00") {
		if strings.HasPrefix(row, "H 100") { // nearly every row
			continue
		}
		head, name, _ := strings.Cut(row, "\t")
		fields := strings.Fields(head)
		if len(fields) < 3 {
			continue
		}
		tag, mode, blob := fields[0], fields[1], fields[2]
		path := filepath.Join(top, name)
		switch {
		case mode == "160000":
			q.gitlink(path, inside)
		case tag != "H" && tag != "M" && q.all.holds(path):
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
				paths = append(paths, path)
				blobs = append(blobs, blob)
			} else if err == nil && (mode != "120000" || !q.linkIs(top, path, blob)) {
				q.Modified.add(path, 1)
			}
		}
	}
	for batch := range slices.Chunk(paths, pathspecLimit) {
		hashes := strings.Fields(q.ask(top, slices.Concat([]string{"hash-object", "--no-filters", "--"}, batch)...))
		for i, hash := range hashes[:min(len(hashes), len(batch))] {
			if hash != blobs[i] {
				q.Modified.add(batch[i], 1)
			}
		}
		blobs = blobs[len(batch):]
	}
}

func (q *gitQuery) linkIs(top, path, blob string) bool {
	target, err := os.Readlink(path)
	return err == nil && target == q.ask(top, "cat-file", "blob", blob)
}

// gitlink counts what lies where the index has only a commit's name.
func (q *gitQuery) gitlink(path string, inside map[Identity][]*Part) {
	if fsx.Exists(path + "/.git") {
		return // it is asked for itself
	}
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		q.addFolder(&q.Untracked, path, inside)
	}
}
