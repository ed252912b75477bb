package guard

import (
	"cmp"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// A survey works out what rm would do to a root, and changes nothing.
type survey struct {
	// asks is set if rm would ask before it removes a write-protected entry.
	asks bool
	// oneDevice is set if rm would stop at another device, such as a subvolume.
	oneDevice bool
	// listing is set if the caller needs the entries that rm -v would name.
	listing bool
	// workDir is never moved. A script that removes the folder it is in must not
	// find itself in the store, where `..` is something else.
	workDir fsx.Stat

	// whole is set if rm would remove all of the root without a word.
	whole bool
	// pieces are the largest folders inside it of which that is true.
	pieces  []string
	weight  store.Weight
	entries []entry
}

// A parent is what a folder lets this user do to its entries.
type parent struct {
	stat     fsx.Stat
	writable bool
}

// allowsRemoving reports whether the folder's entry may be removed.
func (p parent) allowsRemoving(entry fsx.Stat) bool {
	user := os.Geteuid()
	isOwner := user == 0 || user == entry.Owner || user == p.stat.Owner
	sticky := p.stat.Mode&unix.S_ISVTX != 0 && !isOwner
	isPinned := p.stat.Pinned || entry.Pinned
	return p.writable && !isPinned && !sticky
}

func parentOf(path string) parent {
	stat, _ := fsx.Lstat(fsx.Parent(path))
	return parent{stat, fsx.CanChange(fsx.Cwd, fsx.Parent(path))}
}

// A level is a folder that the walk is in.
type level struct {
	parent
	// stays is set once something in it would not go.
	stays bool
	// pieces is how many there were before it.
	pieces int
}

func (s *survey) walk(top fsx.Entry, scale *store.Scale) {
	levels := []level{{parent: parentOf(top.Path)}}
	visitor := fsx.Visitor{
		Enter: func(e fsx.Entry) bool {
			levels = append(levels, level{parent: parent{e.Stat, fsx.CanChange(e.Dir, e.Name)}, pieces: len(s.pieces)})
			return true
		},
		Visit: func(e fsx.Entry, err error) bool {
			own := level{pieces: len(s.pieces)}
			if last := levels[len(levels)-1]; len(levels) > 1 && last.stat == e.Stat {
				own = last
				levels = levels[:len(levels)-1]
			}
			above := &levels[len(levels)-1]
			mayGo := above.allowsRemoving(e.Stat) && s.canMove(e, top)
			if s.asks && !own.writable { // rm asks before it goes in
				s.pieces = s.pieces[:own.pieces]
			}
			if err != nil || own.stays || !mayGo {
				above.stays = true
			} else if e.Stat.Mode.IsDir() && e.Path != top.Path {
				s.pieces = append(s.pieces[:own.pieces], e.Path)
			}
			scale.Add(e)
			if s.listing {
				s.entries = append(s.entries, entry{e.Path[len(top.Path):], e.Stat.Mode.IsDir()})
			}
			return true
		},
	}
	if s.listing {
		visitor.Order = orderAsRm
	}
	s.whole = fsx.Walk(top, visitor) && !levels[0].stays && top.Stat.Volume.Mount == levels[0].stat.Volume.Mount
	s.weight = scale.Weight()
}

// canMove reports whether nothing about an entry itself keeps it from being moved along.
func (s *survey) canMove(e, top fsx.Entry) bool {
	if s.asks && !e.Stat.Mode.IsLink() && unix.Faccessat(e.Dir, e.Name, unix.W_OK, unix.AT_EACCESS) != nil {
		return false
	}
	otherDevice := s.oneDevice && e.Stat.Volume.Device != top.Stat.Volume.Device
	return !e.Stat.Mode.IsDir() || (!e.Stat.Same(s.workDir) && !otherDevice)
}

// orderAsRm sorts the names of a large folder by inode, in batches, as GNU rm
// does on disks.
func orderAsRm(dir int, names []string) {
	const threshold, batch, tmpfs, nfs = 10_000, 100_000, 0x01021994, 0x6969
	var disk unix.Statfs_t
	if len(names) <= threshold || unix.Fstatfs(dir, &disk) != nil || disk.Type == tmpfs || disk.Type == nfs {
		return
	}
	inodes := make(map[string]uint64, len(names))
	for _, name := range names {
		stat, _ := fsx.StatAt(dir, name)
		inodes[name] = stat.Inode
	}
	for part := range slices.Chunk(names, batch) {
		if len(part) > threshold {
			slices.SortFunc(part, func(a, b string) int { return cmp.Compare(inodes[a], inodes[b]) })
		}
	}
}
