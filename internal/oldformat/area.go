package oldformat

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/store"
)

// names are those of a format's files. The submatches of part are a time, the ID and in
// format 1, the digest of the session.
type names struct {
	part, slot *regexp.Regexp
	record     string
}

var namesOf = sync.OnceValue(func() map[int]names {
	pattern := regexp.MustCompile
	return map[int]names{
		1: {pattern(`^(\d{1,19})-([0-9a-f]{8})-([0-9a-f]+)(?:-\d+)?$`), pattern(`^\d+-[^/]`), "record.jsonl"},
		2: {pattern(`^([0-9a-f]{16})-([0-9a-f]{8})()$`), pattern(`\.kept$`), "record"},
	}
})

// An area is a folder of parts.
type area struct {
	format int
	dir    string
	// root is the area of format 3 on the same volume, or "" for the state folder's.
	root string
}

// anchorOf returns the folder whose files an area outside the state folder is for.
func anchorOf(root string) string {
	if strings.HasPrefix(filepath.Base(root), ".") {
		return fsx.Parent(root)
	}
	return fsx.Parent(fsx.Parent(root))
}

func (a area) isWritable() bool { return fsx.CanChange(fsx.Cwd, a.dir) }

// findAreas returns them in the order in which they are locked.
func findAreas(s *store.Store) []area {
	areas := areasOfFormat1(s)
	for _, root := range s.Roots() {
		a := area{format: 2, dir: root + "/lines"}
		if store.IsAreaName(filepath.Base(root)) {
			a.root = root
		}
		if isOwnFolder(a.dir) {
			areas = append(areas, a)
		}
	}
	slices.SortFunc(areas, func(a, b area) int { return cmp.Compare(a.dir, b.dir) })
	return areas
}

func areasOfFormat1(s *store.Store) (areas []area) {
	var seen []fsx.Stat // a bind mount gives an area a second path
	add := func(dir, root string) {
		if stat, _ := fsx.Lstat(dir); isOwnFolder(dir) && !slices.ContainsFunc(seen, stat.Same) {
			seen = append(seen, stat)
			areas = append(areas, area{format: 1, dir: dir, root: root})
		}
	}
	if s.StateDir != "" {
		add(fsx.Physical(s.StateDir)+"/kept", "")
	}
	digest := places.Digest(strconv.Itoa(os.Geteuid()), s.StateDir)
	anchors := slices.AppendSeq(slices.Clone(s.Temps()), fsx.Upwards(s.RealDir()))
	for _, dir := range state.Folders(s.StateDir) {
		for _, link := range list(dir + "/areas") {
			if target, _ := os.Readlink(dir + "/areas/" + link); filepath.IsAbs(target) && s.MayTouch(target) {
				anchors = append(anchors, filepath.Dir(target))
			}
		}
	}
	for _, anchor := range anchors {
		add(fsx.Join(anchor, ".safesh-kept-"+digest), fsx.Join(anchor, ".safesh-store-"+digest))
	}
	return areas
}

// isOwnFolder is false for a link, and for what another user may have put there.
func isOwnFolder(path string) bool {
	stat, _ := fsx.Lstat(path)
	return stat.Mode.IsDir() && stat.Owner == os.Geteuid()
}

func list(dir string) []string {
	names, _ := fsx.List(fsx.Cwd, dir)
	return names
}

func (a area) parts() (parts []*part) {
	for _, name := range list(a.dir) {
		if words := namesOf()[a.format].part.FindStringSubmatch(name); words != nil && isOwnFolder(a.dir+"/"+name) {
			parts = append(parts, &part{area: a, path: a.dir + "/" + name, stamp: words[1], id: words[2], session: words[3]})
		}
	}
	return parts
}

// findLines gathers the parts of each line.
func findLines(areas []area) (lines [][]*part) {
	byKey := map[string][]*part{}
	for _, a := range areas {
		for _, p := range a.parts() {
			key := p.id
			if a.format == 2 {
				key = filepath.Base(p.path)
			}
			byKey[key] = append(byKey[key], p)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		lines = append(lines, byKey[key])
	}
	return lines
}

// erase first renames each part as its own release would have. A process of that release
// which comes to add to the line then makes a new part.
func erase(parts []*part) error {
	for _, p := range parts {
		gone := p.path + ".gone"
		if p.format == 2 {
			gone = p.dir + "/gone/" + filepath.Base(p.path) + "." + places.NewID()
		}
		if unix.Rename(p.path, gone) != nil { // a full disk may have no room for the name
			gone = p.path
		}
		var err error
		for _, name := range list(gone) { // the record goes last, as slots without it are damage
			if name != namesOf()[p.format].record {
				err = errors.Join(err, fsx.EraseAt(fsx.Cwd, gone+"/"+name, gone+"/"+name))
			}
		}
		if err == nil {
			err = fsx.EraseAt(fsx.Cwd, gone, gone)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// eraseReleased finishes what an older release or an import began to erase.
func (a area) eraseReleased() {
	for _, name := range list(a.dir + "/gone") {
		_ = fsx.EraseAt(fsx.Cwd, a.dir+"/gone/"+name, name) // the next import tries again
	}
	for _, name := range list(a.dir) {
		if part, isGone := strings.CutSuffix(name, ".gone"); isGone && namesOf()[1].part.MatchString(part) {
			_ = fsx.EraseAt(fsx.Cwd, a.dir+"/"+name, name)
		}
	}
}

// removeIfEmpty cannot take a part that is made meanwhile, as it ends with an rmdir.
func (a area) removeIfEmpty(s *store.Store) {
	if len(a.parts()) > 0 || fsx.IsOccupied(unix.Rmdir(a.dir+"/gone")) {
		return
	}
	for _, name := range []string{"catalogue", "catalogue.new", ".git", ".DS_Store"} {
		_ = fsx.EraseAt(fsx.Cwd, a.dir+"/"+name, name)
	}
	if unix.Rmdir(a.dir) != nil || a.root == "" {
		return
	}
	if a.format == 2 {
		_, _ = s.IntakeAt(a.root) // so that the store removes the rest of it, if that is empty
		return
	}
	for _, dir := range state.Folders(s.StateDir) {
		_ = unix.Unlink(dir + "/areas/" + places.Digest(a.dir))
		_ = unix.Rmdir(dir + "/areas")
	}
}
