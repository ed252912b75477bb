package history

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"strings"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

// maxCompared bounds the bytes that are read to tell whether git has them. A larger loss is announced unasked.
const maxCompared = 64 << 20

// A gitContent knows which files git can give back, byte for byte.
type gitContent struct {
	store *store.Store
	// blobs has those of each repository's index and latest commit.
	blobs map[string]map[string]bool
	read  int64
}

func newGitContent(s *store.Store) *gitContent {
	return &gitContent{store: s, blobs: map[string]map[string]bool{}}
}

// all reports whether git has every file that an operation took.
func (g *gitContent) all(o Operation) bool {
	repository := places.Repository(fsx.Parent(o.Path))
	if repository == "" || o.Before.IsFolder() {
		return false
	}
	if !o.Before.Whole {
		return g.has(repository, o.Before)
	}
	top, err := g.store.Item(o.Before)
	return err == nil && fsx.Walk(top, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool {
		return !e.Stat.Mode.IsFile() || e.Stat.Size == 0 || g.has(repository, store.InTree(o.Before, e.Path[len(top.Path):], e))
	}})
}

func (g *gitContent) has(repository string, v store.Version) bool {
	if g.read += v.Size; g.read > maxCompared {
		return false
	}
	content, err := g.store.ReadContent(v)
	if err != nil {
		return false
	}
	sum := sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...))
	return g.blobsOf(repository)[hex.EncodeToString(sum[:])]
}

func (g *gitContent) blobsOf(repository string) map[string]bool {
	if blobs, known := g.blobs[repository]; known {
		return blobs
	}
	blobs := map[string]bool{}
	for _, args := range [][]string{{"ls-files", "-z", "--stage"}, {"ls-tree", "-z", "-r", "HEAD"}} {
		listing, _ := git.Command{Dir: repository, Args: args}.Output()
		for row := range strings.SplitSeq(string(listing), "\x00") {
			fields, _, _ := strings.Cut(row, "\t")
			for field := range strings.FieldsSeq(fields) {
				blobs[field] = true
			}
		}
	}
	g.blobs[repository] = blobs
	return blobs
}
