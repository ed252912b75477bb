package snapshot

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/text"
)

// listLimit is the size of the largest tree whose entries are listed.
const listLimit = 10_000

// A Tree is what a walk found. It is the same each time for the same files.
type Tree struct {
	Counts Counts
	// Parts has an element for each root, in their order.
	Parts []Part
	// Entries is in no order. See WalkOptions.List.
	Entries []Entry

	// The rest needs WalkOptions.Sizes.

	// Bytes is the size of the regular files.
	Bytes int64
	// Generated counts the entries that were exempt from MaxEntries.
	Generated int64
	// Sample holds up to 100 paths, the shallowest first.
	Sample []string
	// Largest are the biggest folders right below a single root, or else the
	// biggest of several roots.
	Largest []Folder
	Newest  []Recent
	// Outside has the first of OutsideCount links that lead out of their root.
	Outside      []Link
	OutsideCount int64

	// gitPaths has each entry named .git, and each git directory of another name.
	gitPaths []string
	exempt   bool // see WalkOptions.ExemptGenerated
}

// Counts are numbers of entries, the roots among them.
type Counts struct {
	Total    int64 `json:"total"`
	Files    int64 `json:"files"`
	Dirs     int64 `json:"dirs"`
	Symlinks int64 `json:"symlinks"`
	Other    int64 `json:"other"`
}

func (c *Counts) add(kind Kind) {
	c.Total++
	switch kind {
	case File:
		c.Files++
	case Dir:
		c.Dirs++
	case Symlink:
		c.Symlinks++
	default:
		c.Other++
	}
}

// A Part is the share of one root in a Tree.
type Part struct {
	Root                 Root
	Entries, Dirs, Bytes int64
	// Fingerprint covers the path and type of every entry.
	Fingerprint uint64
	Weight      Weight

	regenerable int64 // the entries in generated folders that are not folders
}

// A Weight is what keeping a Part would take. It is zero if the walk read no sizes,
// or met a file with several names.
type Weight struct {
	// Files counts all that is no folder, and Disk is the bytes of all blocks.
	Files int64 `json:"files"`
	Disk  int64 `json:"disk"`
	// Routine is set if the name of each file says that a tool makes it again.
	Routine bool `json:"routine,omitempty"`
}

// files counts what would have to be given back.
func (p Part) files() int64 { return p.Entries - p.Dirs - p.regenerable }

// Kind is the type of an entry.
type Kind uint8

// The kinds that are told apart by name. The others are devices, pipes and sockets.
const (
	File    Kind = unix.DT_REG
	Dir     Kind = unix.DT_DIR
	Symlink Kind = unix.DT_LNK
)

// kindOf and mode rely on the type bits of a mode being those of a directory entry.
func kindOf(mode fsx.Mode) Kind { return Kind(mode.Type() >> 12) }

func (k Kind) mode() fsx.Mode { return fsx.Mode(k) << 12 }

// An Entry is one name in a tree.
type Entry struct {
	Path text.Raw `json:"path"`
	Kind Kind     `json:"kind"`
}

// A Folder is a folder with the size of all the files beneath it.
type Folder struct {
	Path  string
	Bytes int64
}

func (f Folder) compare(g Folder) int {
	return cmp.Or(cmp.Compare(g.Bytes, f.Bytes), strings.Compare(f.Path, g.Path))
}

// A Recent is a file with the time of its last change.
type Recent struct {
	Path     string
	Modified time.Time
}

func (r Recent) compare(s Recent) int {
	return cmp.Or(s.Modified.Compare(r.Modified), strings.Compare(r.Path, s.Path))
}

// A Link is a symbolic link and its text.
type Link struct{ Path, Target string }

func (l Link) compare(m Link) int { return strings.Compare(l.Path, m.Path) }

func (l Link) destination() string {
	if filepath.IsAbs(l.Target) {
		return filepath.Clean(l.Target)
	}
	return filepath.Join(l.Path, "..", l.Target)
}

type sampled struct {
	depth     int
	dir, name string
}

func (s sampled) compare(t sampled) int {
	if s.depth != t.depth {
		return s.depth - t.depth
	}
	if order := strings.Compare(s.dir, t.dir); order != 0 {
		return order
	}
	return strings.Compare(s.name, t.name)
}

// A ranking keeps the first few values in an order.
type ranking[T any] struct {
	values  []T
	limit   int
	compare func(T, T) int
}

func (r *ranking[T]) wants(value T) bool {
	return len(r.values) < r.limit || r.compare(value, r.values[r.limit-1]) < 0
}

func (r *ranking[T]) add(values ...T) {
	for _, value := range values {
		if r.wants(value) {
			at, _ := slices.BinarySearchFunc(r.values, value, r.compare)
			r.values = slices.Insert(r.values, at, value)
			r.values = r.values[:min(len(r.values), r.limit)]
		}
	}
}

// findings are one worker's part of a Tree.
type findings struct {
	entries      []Entry
	sample       ranking[sampled]
	newest       ranking[Recent]
	outside      ranking[Link]
	outsideCount int64
	gitPaths     ranking[string]
}

func newFindings() findings {
	return findings{
		sample:   ranking[sampled]{limit: 100, compare: sampled.compare},
		newest:   ranking[Recent]{limit: 3, compare: Recent.compare},
		outside:  ranking[Link]{limit: 3, compare: Link.compare},
		gitPaths: ranking[string]{limit: gitPathLimit + 1, compare: cmp.Compare[string]},
	}
}

// tree puts together what the workers have found.
func (w *walker) tree(workers []*worker) Tree {
	tree := Tree{exempt: w.options.ExemptGenerated}
	var total sums
	largest := ranking[Folder]{limit: 5, compare: Folder.compare}
	for i, root := range w.roots {
		s := w.totals[i]
		total.merge(s)
		part := Part{Root: root, Entries: s.Total, Dirs: s.Dirs, Bytes: s.bytes, Fingerprint: s.fingerprint, regenerable: s.regenerable}
		if w.options.Sizes && !s.linked {
			part.Weight = Weight{Files: s.Total - s.Dirs, Disk: s.disk, Routine: !s.irreplaceable}
		}
		tree.Parts = append(tree.Parts, part)
		if root.IsDir && len(w.roots) > 1 {
			largest.add(Folder{root.Path, s.bytes})
		}
	}
	for _, top := range w.tops {
		largest.add(*top)
	}
	all := newFindings()
	for _, worker := range workers {
		if total.Total <= listLimit {
			tree.Entries = append(tree.Entries, worker.entries...)
		}
		tree.OutsideCount += worker.outsideCount
		all.sample.add(worker.sample.values...)
		all.newest.add(worker.newest.values...)
		all.outside.add(worker.outside.values...)
		all.gitPaths.add(worker.gitPaths.values...)
	}
	for _, s := range all.sample.values {
		tree.Sample = append(tree.Sample, filepath.Join(s.dir, s.name))
	}
	tree.Counts = total.Counts
	tree.Bytes = total.bytes
	tree.Generated = total.Total - w.counted.Load()
	tree.Largest = largest.values
	tree.Newest = all.newest.values
	tree.Outside = all.outside.values
	tree.gitPaths = all.gitPaths.values
	return tree
}
