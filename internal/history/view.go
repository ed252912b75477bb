package history

import (
	"maps"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// A view is the disk as it would be with some paths set to other versions.
type view struct {
	store *store.Store
	// checkpoints are asked before the disk is, and have to be up to date.
	checkpoints []*store.Checkpoint
	// opened has the folders about whose entries they are not asked.
	opened  fsx.PathSet
	root    node
	cursor  fsx.Cursor
	speller fsx.Speller
	// unreachable is the last folder that could not be opened.
	unreachable string
	// item is the last one that was looked up, and itemPath where it lies.
	item, itemPath string
}

// A node is a path that has been set, or that has such a path below it.
type node struct {
	children map[string]*node
	isSet    bool
	version  store.Version
	// content says where the entries below it are, if not where those of its parent are.
	content *source
}

// A source is a path on the disk or in a kept tree. The zero source has nothing in it.
type source struct {
	disk string
	// tree is kept, and below is a path in it.
	tree  store.Version
	below string
}

func (s source) join(rest string) source {
	if s.disk != "" {
		s.disk = strings.TrimSuffix(s.disk, "/") + rest
	}
	s.below += rest
	return s
}

func (v *view) close() { v.cursor.Close() }

// find returns a path's node if it has one, and where the path is unless that is set.
func (v *view) find(path string) (n *node, at source) {
	path = strings.TrimSuffix(path, "/")
	n = &v.root
	at = source{disk: "/"}
	below := path
	for rest := path; rest != "" && n != nil; {
		if n.content != nil {
			at = *n.content
			below = rest
		}
		name, _, _ := strings.Cut(rest[1:], "/")
		n = n.children[name]
		rest = rest[1+len(name):]
	}
	if below == "" {
		return n, at
	}
	return n, at.join(below)
}

func (v *view) makeNode(path string) *node {
	n := &v.root
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if n.children == nil {
			n.children = map[string]*node{}
		}
		if n.children[name] == nil {
			n.children[name] = &node{}
		}
		n = n.children[name]
	}
	return n
}

// isSet reports whether a path itself has been set, or lies in a folder that has been set to nothing.
func (v *view) isSet(path string) bool {
	n, at := v.find(path)
	return (n != nil && n.isSet) || (at.disk == "" && at.tree.Item == "")
}

// isAltered reports whether a path has been set, or lies in something that has.
func (v *view) isAltered(path string) bool {
	n, at := v.find(path)
	return (n != nil && n.isSet) || at.disk != path
}

// hasAlteredEntries reports whether anything below a folder has been set, or is not the disk's own.
func (v *view) hasAlteredEntries(dir string) bool {
	n, _ := v.find(dir)
	return (n != nil && len(n.children) > 0) || v.isAltered(fsx.Join(dir, "\x00"))
}

// at returns the version at a path. A file that is only on the disk has no Hash yet.
func (v *view) at(path string) store.Version {
	n, at := v.find(path)
	if n != nil && n.isSet {
		return n.version
	}
	if e, known := v.inCheckpoint(at.disk); known {
		return e.Version
	}
	e, found := v.entry(at)
	switch {
	case !found:
		return store.Version{}
	case at.disk == "":
		return store.InTree(at.tree, at.below, e)
	}
	return store.VersionOf(e)
}

func (v *view) inCheckpoint(path string) (store.Entry, bool) {
	if path == "" || (len(v.opened) > 0 && v.opened.Covers(fsx.Parent(path))) {
		return store.Entry{}, false
	}
	for _, c := range v.checkpoints {
		if e, known := c.Lookup(path); known {
			return e, true
		}
	}
	return store.Entry{}, false
}

// entry serves until the next call.
func (v *view) entry(at source) (fsx.Entry, bool) {
	path := at.disk
	if path == "" {
		path = v.pathInStore(at)
	}
	if path == "" || fsx.Parent(path) == v.unreachable {
		return fsx.Entry{}, false
	}
	dir, name, err := v.cursor.At(path)
	if err != nil {
		v.unreachable = fsx.Parent(path)
		return fsx.Entry{}, false
	}
	stat, err := fsx.StatAt(dir, name)
	return fsx.Entry{Dir: dir, Name: name, Path: path, Stat: stat}, err == nil && !v.speller.IsMisspelled(path)
}

// pathInStore returns "" if the source's tree is not there.
func (v *view) pathInStore(at source) string {
	if at.tree.Item != v.item {
		top, _ := v.store.Item(at.tree)
		v.item = at.tree.Item
		v.itemPath = top.Path
	}
	if v.itemPath == "" {
		return ""
	}
	return v.itemPath + at.below
}

// real returns the entry that has a path's content, on the disk or in the store. It serves
// until the next call.
func (v *view) real(path string) (fsx.Entry, bool) {
	n, at := v.find(path)
	if n != nil && n.content != nil {
		at = *n.content
	}
	return v.entry(at)
}

// hashedAt is at, with the Hash of a file that can be read.
func (v *view) hashedAt(path string) store.Version {
	version := v.at(path)
	if !version.Mode.IsFile() || version.IsHashed() {
		return version
	}
	if e, found := v.real(path); found {
		if read := store.Hashed(e); read.Size == version.Size {
			version.Hash = read.Hash
		}
	}
	return version
}

// names lists what is in a folder. Some of the names may have nothing at them.
func (v *view) names(dir string) []string {
	var names []string
	if e, found := v.real(dir); found && e.Stat.Mode.IsDir() {
		names, _ = fsx.List(e.Dir, e.Name)
	}
	if n, _ := v.find(dir); n != nil {
		names = slices.AppendSeq(names, maps.Keys(n.children))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// set puts a version at a path. A folder that takes a folder's place keeps its entries,
// and so does a file whose mode alone is set. Where nothing was, it keeps those that were set before it.
func (v *view) set(path string, version store.Version) {
	now := v.at(path)
	n := v.makeNode(path)
	staysInPlace := version.IsFolder() && now.Mode.IsDir()
	if !staysInPlace && (version.Item != "" || !now.IsUntouched(version)) {
		if now.Exists() || !version.IsFolder() {
			n.children = nil
		}
		n.content = &source{tree: version}
	}
	n.isSet = true
	n.version = version
}

// detach empties a path, and returns what was there, for attach.
func (v *view) detach(path string) node {
	version := v.at(path)
	_, at := v.find(path)
	n := v.makeNode(path)
	taken := node{children: n.children, isSet: true, version: version, content: n.content}
	if taken.content == nil {
		taken.content = &at
	}
	*n = node{isSet: true, content: &source{}}
	return taken
}

func (v *view) attach(path string, taken node, version store.Version) {
	taken.version = version
	*v.makeNode(path) = taken
}

// setBelow returns what has been put in a folder or further down, by path.
func (v *view) setBelow(dir string) map[string]store.Version {
	versions := map[string]store.Version{}
	var walk func(dir string, n *node)
	walk = func(dir string, n *node) {
		for name, child := range n.children {
			if child.version.Exists() {
				versions[fsx.Join(dir, name)] = child.version
			}
			walk(fsx.Join(dir, name), child)
		}
	}
	if n, _ := v.find(dir); n != nil {
		walk(dir, n)
	}
	return versions
}

// alteredTops lists the paths that have been set, less those that lie in one which brings its own entries.
func (v *view) alteredTops() (paths []string) {
	var walk func(path string, n *node)
	walk = func(path string, n *node) {
		if n.isSet {
			paths = append(paths, path)
		}
		if n.content != nil {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(n.children)) {
			walk(fsx.Join(path, name), n.children[name])
		}
	}
	walk("/", &v.root)
	return paths
}
