package undo

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A survey works out what rm would do to a root, and changes nothing.
type survey struct {
	// since is when the line began. An entry from before then is old.
	since time.Time
	// asks is set if rm would ask before it removes a write-protected entry.
	asks bool
	// listing is set if the caller needs the entries that rm -v would name.
	listing bool
	// workDir is never part of a piece. A script that removes the folder it is
	// in must not find itself in a holding area, where `..` is something else.
	workDir status

	// old is set if anything in the root may be older than the line.
	old bool
	// whole is set if rm would remove all of the root. Then it is the only piece.
	whole bool
	// pieces are the largest subtrees that rm would remove in full.
	pieces []piece
	// bytes counts all that could be seen, removable or not.
	bytes   int64
	entries []entry

	volume volume
	user   int
	until  time.Time // a later stamp comes from another clock
}

// A piece is a subtree that can be moved as one.
type piece struct {
	below    string // "" for the root, or "/a/b"
	bytes    int64
	from, to int // in entries
}

// An entry is one line of rm -v.
type entry struct {
	below string
	isDir bool
}

// A folder is an open directory, and what it lets this user do.
type folder struct {
	fd       int
	stat     status
	writable bool
}

// walk surveys the root at path. With spareTop it stays, and only what is in it goes.
func (s *survey) walk(path string, spareTop bool) {
	dir := filepath.Dir(path)
	parent := folder{fd: unix.AT_FDCWD, writable: unix.Faccessat(unix.AT_FDCWD, dir, unix.W_OK|unix.X_OK, unix.AT_EACCESS) == nil}
	parent.stat, _ = lstat(dir)
	parent.writable = parent.writable && !spareTop
	top, err := lstat(path)
	if err != nil {
		return
	}
	s.volume, s.user, s.until = top.volume, os.Geteuid(), time.Now().Add(time.Second)
	if top.isDir() && top.volume != parent.stat.volume {
		parent.writable = false // a mount point or a subvolume
	}
	s.whole = s.visit(parent, path, "", top)
}

// visit reports whether rm would remove an entry, with all that is in it.
func (s *survey) visit(parent folder, name, below string, stat status) bool {
	// A file that was moved here from another disk is new, but its content is not.
	s.old = s.old || stat.born.Before(s.since) || stat.modified.Before(s.since) || stat.born.After(s.until)
	if stat.isDir() && stat.volume != s.volume || stat.volume.mount != s.volume.mount {
		return false
	}
	if s.asks && !stat.isLink() && unix.Faccessat(parent.fd, name, unix.W_OK, unix.AT_EACCESS) != nil {
		return false
	}
	pieces, entries, bytes := len(s.pieces), len(s.entries), s.bytes
	emptied := true
	if stat.isDir() {
		emptied = s.visitFolder(parent, name, below, stat) && (stat.inode != s.workDir.inode || stat.volume != s.workDir.volume)
	} else if stat.mode&unix.S_IFMT == unix.S_IFREG {
		s.bytes += stat.size
	}
	sticky := parent.stat.mode&unix.S_ISVTX != 0 && s.user != 0 && s.user != stat.owner && s.user != parent.stat.owner
	if !emptied || !parent.writable || parent.stat.pinned || stat.pinned || sticky {
		return false
	}
	if s.listing {
		s.entries = append(s.entries, entry{below, stat.isDir()})
	}
	s.pieces = append(s.pieces[:pieces], piece{below, s.bytes - bytes, entries, len(s.entries)})
	return true
}

// visitFolder reports whether rm would empty a folder.
func (s *survey) visitFolder(parent folder, name, below string, stat status) bool {
	fd, err := openDir(parent.fd, name)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	names, err := readNames(fd)
	emptied := err == nil
	if s.listing {
		orderAsRm(fd, names)
	}
	here := folder{fd, stat, canChange(fd)}
	for _, name := range names {
		child, err := statAt(fd, name)
		if err != nil {
			emptied = emptied && isMissing(err)
		} else if !s.visit(here, name, below+"/"+name, child) {
			emptied = false
		}
	}
	return emptied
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
		stat, _ := statAt(dir, name)
		inodes[name] = stat.inode
	}
	for part := range slices.Chunk(names, batch) {
		if len(part) > threshold {
			slices.SortFunc(part, func(a, b string) int { return cmp.Compare(inodes[a], inodes[b]) })
		}
	}
}
