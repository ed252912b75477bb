package store

import (
	"crypto/sha256"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// A Hash names content. The zero Hash is that of a file which was not read.
type Hash [sha256.Size]byte

// A Version is what is at a path at one moment. The zero Version is nothing.
type Version struct {
	Mode fsx.Mode
	// Whole is set for a folder that stands for all that is in it: a tree. The entries
	// of any other folder have versions of their own.
	Whole bool
	// Linked is set for a file with several names, and Packed if the content of Hash was put in a pack.
	Linked, Packed bool
	// KeepsBirth is set if its file system never gives a file another Born.
	KeepsBirth   bool
	Owner, Group int
	// Modified and Born are in Unix nanoseconds.
	Modified, Born int64
	Inode          uint64
	// Size is the length and Disk the bytes on disk, for a tree of all its Files.
	Size, Disk, Files int64
	Hash              Hash
	// Item names the file or tree itself, if it was moved or linked into the store.
	// It may go on with a path inside a tree.
	Item string
	// Target is a symbolic link's, and Attributes are the extended ones of a file or folder.
	Target, Attributes string
}

// VersionOf describes an entry without reading a file's content. A folder is not Whole.
func VersionOf(e fsx.Entry) Version {
	stat := e.Stat
	v := Version{
		Mode: stat.Mode, Owner: stat.Owner, Group: stat.Group,
		Modified: stat.Modified, Born: stat.Born, Inode: stat.Inode,
		KeepsBirth: stat.Born != 0 && unix.Major(stat.Volume.Device) != 0, // an overlay has no device of its own
	}
	switch {
	case stat.Mode.IsFile():
		v.Size = stat.Size
		v.Disk = stat.Disk
		v.Linked = stat.Links > 1
	case stat.Mode.IsLink():
		v.Target, _ = fsx.ReadLink(e.Dir, e.Name) // one that has just gone has none, and is not restorable
	}
	return v
}

// Exists reports whether there is anything.
func (v Version) Exists() bool { return v.Mode != 0 }

// IsFolder reports whether it is a folder apart from its entries.
func (v Version) IsFolder() bool { return v.Mode.IsDir() && !v.Whole }

// IsHashed reports whether it is a file whose content was read.
func (v Version) IsHashed() bool { return v.Hash != Hash{} }

// IsKept reports whether it was recorded well enough to be made again. The store may
// have lost it since.
func (v Version) IsKept() bool {
	switch {
	case v.Item != "":
		return true
	case v.Mode.IsFile():
		return v.Packed || v.Size == 0
	case v.Mode.IsLink():
		return v.Target != ""
	}
	return !v.Whole
}

// Same reports whether two versions agree in kind, mode and content. Files that were not
// both read are compared by size and date, and trees by identity.
func (v Version) Same(other Version) bool {
	if v.Mode.IsLink() {
		return other.Mode.IsLink() && v.Target == other.Target
	}
	return v.Mode == other.Mode && v.SameContent(other)
}

// SameContent is Same without regard to permissions.
func (v Version) SameContent(other Version) bool {
	switch {
	case v.Mode.Type() != other.Mode.Type():
		return false
	case v.Whole || other.Whole:
		return v.SameInode(other)
	case !v.Mode.IsFile():
		return v.Target == other.Target
	case v.Size != other.Size:
		return false
	case v.IsHashed() && other.IsHashed():
		return v.Hash == other.Hash
	}
	return v.Size == 0 || v.Modified == other.Modified
}

// SameInode reports whether two versions are of one file or folder, under whatever name.
func (v Version) SameInode(other Version) bool {
	if v.Inode == 0 || v.Inode != other.Inode || v.Mode.Type() != other.Mode.Type() {
		return false
	}
	// An overlay renews the birth of what it copies up, and keeps its date.
	mayBeRenewed := !v.KeepsBirth || !other.KeepsBirth
	return v.Born == other.Born || (mayBeRenewed && v.Modified == other.Modified)
}

// IsOtherInode reports whether two versions are sure to be of different files or folders.
func (v Version) IsOtherInode(other Version) bool {
	return v.Inode != other.Inode || (v.KeepsBirth && other.KeepsBirth && v.Born != other.Born)
}

// IsUntouched reports whether other is the very file or tree that v is, with the same content.
func (v Version) IsUntouched(other Version) bool { return v.SameInode(other) && v.SameContent(other) }

// WithContentOf returns v with whatever is known and kept of other's content.
func (v Version) WithContentOf(other Version) Version {
	v.Hash = other.Hash
	v.Packed = other.Packed
	v.Attributes = other.Attributes
	v.Item = other.Item
	v.Files = other.Files
	v.Size = other.Size
	v.Disk = other.Disk
	return v
}

// SameOwner reports whether two versions have one owner and one group.
func (v Version) SameOwner(other Version) bool {
	return v.Owner == other.Owner && v.Group == other.Group
}

// WithRightsOf returns v with other's mode, owner and group.
func (v Version) WithRightsOf(other Version) Version {
	v.Mode = other.Mode
	v.Owner = other.Owner
	v.Group = other.Group
	return v
}

// Stat returns what fsx.SetMetadata needs.
func (v Version) Stat() fsx.Stat {
	return fsx.Stat{Mode: v.Mode, Owner: v.Owner, Group: v.Group, Modified: v.Modified}
}

// Flags say more about a change, or about the event that it comes from.
type Flags uint32

// The flags. They are stored, so their values are fixed.
const (
	// Routine is for what a tool makes again.
	Routine Flags = 1 << iota
	// Named is for a path that the line named, or gave to rm.
	Named
	// Recursive is for what a recursive rm removed.
	Recursive
	// Announced is for a loss that a review has shown already.
	Announced
	// Doubtful is for a change that was made while the step ran, perhaps by someone else.
	Doubtful
	// WithPrevious joins a change to the one before it in a batch. The changes of a batch
	// are at different paths, and happened at once as far as is known.
	WithPrevious
	// Later is for a version that the step made itself, and then replaced.
	Later
	// StillOpen is for a file that a job of the step had open for writing when it ended.
	StillOpen
	// KeepsAfter is for a change whose After is kept too, as no checkpoint has it.
	KeepsAfter
	// Unconfirmed is for an edit that would be Doubtful if a long step had not named its file,
	// as `python3 app.py` does. A person is asked about it.
	Unconfirmed
)

// Has reports whether any of some flags is set.
func (f Flags) Has(some Flags) bool { return f&some != 0 }

// A Change is a path with its versions before and after.
type Change struct {
	Path          string
	Before, After Version
	Flags         Flags
	// Missed says why Before could not be kept.
	Missed string
}
