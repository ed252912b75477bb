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

// EmptyTree names the tree with no files, which git knows in every repository.
func (f ObjectFormat) EmptyTree() string {
	hash := f.newHash()
	hash.Write([]byte("tree 0\x00"))
	return hex.EncodeToString(hash.Sum(nil))
}

// ask runs git in a git folder, on objects as they are stored.
func ask(folder string, input []string, args ...string) (string, error) {
	out, err := Command{
		Dir: folder, Args: append([]string{"--git-dir=.", "--no-replace-objects"}, args...),
		Stdin: strings.NewReader(strings.Join(input, "\n") + "\n"),
	}.Output()
	return string(out), err
}

// Resolve returns the object that each of some names, such as HEAD:README, stands for, or nil if git
// gives no answer. It is "" where the repository has none. No name may have a line break.
func Resolve(folder string, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	out, err := ask(folder, names, "cat-file", "--batch-check=%(objectname)")
	objects := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	if err != nil || len(objects) != len(names) {
		return nil
	}
	for i, object := range objects {
		if strings.Contains(object, " ") {
			objects[i] = ""
		}
	}
	return objects
}

// Commits lists those that some objects lead to, and others do not. It passes over missing objects.
func Commits(folder string, from, notFrom []string) ([]string, error) {
	input := append([]string(nil), from...)
	for _, object := range notFrom {
		input = append(input, "^"+object)
	}
	out, err := ask(folder, input, "rev-list", "--ignore-missing", "--stdin")
	if err != nil {
		return nil, fmt.Errorf("listing commits in %s: %w", folder, err)
	}
	return strings.Fields(out), nil
}

// IsTracking reports whether a branch is known to have an upstream that a ref follows.
func IsTracking(folder, branch string) bool {
	out, _ := ask(folder, nil, "for-each-ref", "--format=%(upstream)", branch)
	return strings.TrimSpace(out) != ""
}

// AllReachable reports whether the refs of a repository are known to lead to each of some commits.
func AllReachable(folder string, commits []string) bool {
	out, err := ask(folder, commits, "rev-list", "--max-count=1", "--stdin", "--not", "--all")
	return err == nil && out == ""
}

// A BlobChange has the names of a file's blobs in two commits, all zeros where there is none.
type BlobChange struct{ Old, New string }

// DiffCommits returns the files that differ between two commits, by path, or nil if git gives no answer.
func DiffCommits(folder, from, to string) map[string]BlobChange {
	out, err := ask(folder, nil, "diff-tree", "-r", "-z", "--no-renames", "--end-of-options", from, to, "--")
	if err != nil {
		return nil
	}
	changes := map[string]BlobChange{}
	for rows := strings.Split(out, "\x00"); len(rows) >= 2; rows = rows[2:] {
		if fields := strings.Fields(rows[0]); len(fields) >= 4 {
			changes[rows[1]] = BlobChange{fields[2], fields[3]}
		}
	}
	return changes
}
