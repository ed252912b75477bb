package git

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"path/filepath"
	"strings"

	"safesh/internal/fsx"
)

// Folders returns the git folder of a worktree, and the one that it shares with the repository's
// other worktrees. Both are "" if top is no worktree's.
func Folders(top string) (own, common string) {
	own = fsx.Join(top, ".git")
	if target, isLinked := strings.CutPrefix(fsx.ReadSmall(fsx.Cwd, own), "gitdir: "); isLinked {
		own = resolve(top, target)
	}
	own = fsx.Physical(own)
	if top == "" || !fsx.Exists(own+"/HEAD") {
		return "", ""
	}
	return own, resolve(own, fsx.ReadSmall(fsx.Cwd, own+"/commondir"))
}

func resolve(dir, line string) string {
	path := strings.TrimSpace(line)
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return fsx.Physical(path)
}

// An ObjectFormat is the hash that names a repository's objects.
type ObjectFormat uint8

// The formats.
const (
	SHA1 ObjectFormat = iota
	SHA256
)

// FormatOf returns that of a common git folder.
func FormatOf(folder string) ObjectFormat {
	if strings.Contains(strings.ToLower(fsx.ReadSmall(fsx.Cwd, folder+"/config")), "objectformat = sha256") {
		return SHA256
	}
	return SHA1
}

func (f ObjectFormat) newHash() hash.Hash {
	if f == SHA256 {
		return sha256.New()
	}
	return sha1.New()
}

// BlobName returns the name that git gives to some content.
func (f ObjectFormat) BlobName(content []byte) string {
	hash := f.newHash()
	fmt.Fprintf(hash, "blob %d\x00", len(content))
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil))
}

// in returns a command for a git folder, that takes objects as they are stored.
func in(folder string, input []string, args ...string) Command {
	return Command{
		Dir: folder, Args: append([]string{"--git-dir=.", "--no-replace-objects"}, args...),
		Stdin: strings.NewReader(strings.Join(input, "\n") + "\n"),
	}
}

// Resolve returns the object that each of some names, such as HEAD:README, stands for. It
// is "" where the repository has none. No name may have a line break.
func Resolve(folder string, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	out, err := in(folder, names, "cat-file", "--batch-check=%(objectname)").Output()
	if err != nil {
		return nil, fmt.Errorf("looking for objects in %s: %w", folder, err)
	}
	objects := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if len(objects) != len(names) {
		return nil, fmt.Errorf("looking for objects in %s: git gave %d answers to %d names", folder, len(objects), len(names))
	}
	for i, object := range objects {
		if strings.Contains(object, " ") {
			objects[i] = ""
		}
	}
	return objects, nil
}

// Commits lists those that some objects lead to, and others do not. It passes over missing objects.
func Commits(folder string, from, notFrom []string) ([]string, error) {
	input := append([]string(nil), from...)
	for _, object := range notFrom {
		input = append(input, "^"+object)
	}
	out, err := in(folder, input, "rev-list", "--ignore-missing", "--stdin").Output()
	if err != nil {
		return nil, fmt.Errorf("listing commits in %s: %w", folder, err)
	}
	return strings.Fields(string(out)), nil
}

// AllReachable reports whether the refs of a repository are known to lead to each of some commits.
func AllReachable(folder string, commits []string) bool {
	out, err := in(folder, commits, "rev-list", "--max-count=1", "--stdin", "--not", "--all").Output()
	return err == nil && len(out) == 0
}

// A BlobChange has the names of a file's blobs in two commits, all zeros where there is none.
type BlobChange struct{ Old, New string }

// DiffCommits returns the files that differ between two commits, by path.
func DiffCommits(folder, from, to string) (map[string]BlobChange, error) {
	out, err := in(folder, nil, "diff-tree", "-r", "-z", "--no-renames", "--end-of-options", from, to).Output()
	if err != nil {
		return nil, fmt.Errorf("comparing commits in %s: %w", folder, err)
	}
	changes := map[string]BlobChange{}
	for rows := strings.Split(string(out), "\x00"); len(rows) >= 2; rows = rows[2:] {
		if fields := strings.Fields(rows[0]); len(fields) >= 4 {
			changes[rows[1]] = BlobChange{fields[2], fields[3]}
		}
	}
	return changes, nil
}
