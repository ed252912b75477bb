package keep

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/text"
)

// The names of format 1.
const (
	legacyHomeName   = "kept"
	legacyStem       = ".safesh-kept-"
	legacyIndexName  = "areas"
	legacyRecordName = "record.jsonl"
	legacyGoneSuffix = ".gone"
)

func (s *Store) legacyHomeArea() area {
	return area{s.realState + "/" + legacyHomeName, InStateFolder, true}
}

func (s *Store) legacyAreaIn(dir string) area {
	return area{fsx.Join(dir, legacyStem+s.digest), Beside, true}
}

// A bundle is what one rm call moved into one area of format 1. Its name is
// TIME-ID-SESSION[-BYTES][.gone]. The bundles that share an ID are a line.
type bundle struct {
	area        area
	name        string
	made        int64
	id, session string
	bytes       int64 // -1 if the call never ended
	released    bool
}

func parseBundle(a area, name string) (bundle, bool) {
	plain, released := strings.CutSuffix(name, legacyGoneSuffix)
	words := strings.Split(plain, "-")
	if len(words) < 3 || len(words) > 4 {
		return bundle{}, false
	}
	made, err := strconv.ParseInt(words[0], 10, 64)
	b := bundle{a, name, made, words[1], words[2], -1, released}
	if len(words) == 4 && err == nil {
		b.bytes, err = strconv.ParseInt(words[3], 10, 64)
	}
	return b, err == nil
}

func bundlesIn(a area) (bundles []bundle) {
	names, _ := fsx.List(fsx.Cwd, a.root)
	for _, name := range names {
		if b, ok := parseBundle(a, name); ok {
			bundles = append(bundles, b)
		}
	}
	return bundles
}

// legacyKey has a time that no line of format 2 has.
func legacyKey(id string) Key { return Key{Began: -1, ID: id} }

// legacyBundles lists those that are not released, in the order of their IDs and
// then of their times. Nothing adds to them, so they are listed once.
func (s *Store) legacyBundles(areas []area) []bundle {
	if !s.legacyRead {
		s.legacy, s.legacyRead = nil, true
		for _, a := range areas {
			if a.legacy {
				s.legacy = append(s.legacy, slices.DeleteFunc(bundlesIn(a), func(b bundle) bool { return b.released })...)
			}
		}
		slices.SortFunc(s.legacy, func(a, b bundle) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.made, b.made)) })
	}
	return s.legacy
}

func (s *Store) legacyParts(areas []area, id string) (parts []*part) {
	bundles := s.legacyBundles(areas)
	i, _ := slices.BinarySearchFunc(bundles, id, func(b bundle, id string) int { return cmp.Compare(b.id, id) })
	for ; i < len(bundles) && bundles[i].id == id; i++ {
		if p, ok := s.legacyPart(bundles[i]); ok {
			parts = append(parts, p)
		}
	}
	return parts
}

// listing says what the name does. The bundle may hold anything.
func (b bundle) listing() listing {
	return listing{
		state: listedOpen, time: b.made, key: legacyKey(b.id), session: b.session, last: b.made,
		traits: Loss | hasWork | hasRecursive | hasTree, work: max(b.bytes, 0), covers: []string{"/"},
	}
}

type legacyHeader struct {
	Version int       `json:"version"`
	Area    text.Raw  `json:"area"`
	Until   time.Time `json:"until"`
}

type legacyItem struct {
	Slot       text.Raw    `json:"slot"`
	Path       text.Raw    `json:"path"`
	Bytes      int64       `json:"bytes"`
	ParentMode fs.FileMode `json:"parent_mode"`
}

// legacyPart reads a bundle as a part with a recursive rm of each root.
func (s *Store) legacyPart(b bundle) (*part, bool) {
	p := &part{area: b.area, path: b.area.root + "/" + b.name}
	p.Header = Header{Key: legacyKey(b.id), Time: time.Unix(0, b.made), Session: b.session}
	if stat, err := fsx.Lstat(p.path); err != nil || !isOwnFolder(stat) {
		return nil, false
	}
	if b.session == places.Digest(s.Session) {
		p.Session = s.Session
	}
	data, _ := os.ReadFile(p.path + "/" + legacyRecordName)
	first, rest, _ := bytes.Cut(data, []byte("\n"))
	var head legacyHeader
	if json.Unmarshal(first, &head) != nil || head.Version == 0 {
		p.damage = errDamaged
	} else if head.Version != 1 {
		p.damage = fmt.Errorf("its record has version %d, and this safesh reads version 1 there", head.Version)
	}
	p.Header.area, p.keep = string(head.Area), head.Until.Sub(p.Time)
	s.locate(p)
	for line := range bytes.Lines(rest) {
		var item legacyItem
		if p.damage == nil && json.Unmarshal(line, &item) == nil && isLegacySlot(string(item.Slot)) {
			p.addLegacyRoot(item, b.made)
		}
	}
	return p, true
}

func (p *part) addLegacyRoot(item legacyItem, made int64) {
	root := &Op{kind: opRemove, id: filepath.Base(p.path) + "/" + string(item.Slot), order: made}
	root.flags, root.slot, root.path, root.files = ByGuard|Recursive, string(item.Slot), string(item.Path), 1
	stat, err := fsx.Lstat(p.path + "/" + root.slot)
	if err != nil || !isEntryPath(root.path) || !p.adopt(root) {
		return
	}
	root.stat = stat
	root.stat.Size, root.stat.Disk = item.Bytes, item.Bytes
	parent := &Op{kind: noteFolder, path: fsx.Parent(root.path), part: p}
	parent.stat = fsx.Stat{Mode: unix.S_IFDIR | fsx.Mode(item.ParentMode.Perm()), Owner: -1, Group: -1}
	p.rows = append(p.rows, parent, root)
	if p.Dir == "" {
		p.Dir, p.Project, p.Command = parent.path, parent.path, "rm -r "+text.Show(root.path)
	}
}

// isLegacySlot reports whether a name is a number, a dash and a root's own name.
func isLegacySlot(name string) bool {
	number, _, found := strings.Cut(name, "-")
	_, err := strconv.ParseUint(number, 10, 32)
	return found && err == nil && !strings.Contains(name, "/")
}

func legacySlots(path string) (map[string]bool, error) {
	names, err := fsx.List(fsx.Cwd, path)
	slots := map[string]bool{}
	for _, name := range names {
		if isLegacySlot(name) {
			slots[name] = true
		}
	}
	if fsx.IsMissing(err) {
		err = nil
	}
	return slots, err
}

func (s *Store) removeLegacyArea(a area) {
	_ = unix.Unlink(a.root + "/.DS_Store")
	if unix.Rmdir(a.root) == nil && a.site != InStateFolder {
		for _, dir := range state.Folders(s.StateDir) {
			_ = unix.Unlink(filepath.Join(dir, legacyIndexName, places.Digest(a.root)))
		}
	}
}
