package watch

import (
	"errors"
	"slices"
	"strconv"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// maxFolders bounds the folders that are held open between two calls.
const maxFolders = 128

var errForeignMount = errors.New("it is on a mount that safesh cannot see")

// A folderKind says whether a folder holds files that can be lost.
type folderKind uint8

const (
	plainFolder folderKind = iota
	// memoryFolder is plain, unless it is one that only the process can see.
	memoryFolder
	// servedFolder is plain, and on FUSE.
	servedFolder
	procFolder
	// kernelFolder holds no data, and reading from it may have effects.
	kernelFolder
	// foreignFolder is on a mount of the process's that we do not have.
	foreignFolder
)

func kindOf(dir int) folderKind {
	var disk unix.Statfs_t
	_ = unix.Fstatfs(dir, &disk) // a disk that does not say is an ordinary one
	const configfs, mqueue, fusectl, binfmt = 0x62656570, 0x19800202, 0x65735543, unix.BINFMTFS_MAGIC
	switch uint32(disk.Type) {
	case unix.PROC_SUPER_MAGIC:
		return procFolder
	case unix.FUSE_SUPER_MAGIC:
		return servedFolder
	case unix.TMPFS_MAGIC, unix.RAMFS_MAGIC:
		return memoryFolder
	case unix.SYSFS_MAGIC, unix.CGROUP_SUPER_MAGIC, unix.CGROUP2_SUPER_MAGIC, unix.DEVPTS_SUPER_MAGIC,
		unix.DEBUGFS_MAGIC, unix.TRACEFS_MAGIC, unix.SECURITYFS_MAGIC, unix.SELINUX_MAGIC, unix.BPF_FS_MAGIC,
		unix.EFIVARFS_MAGIC, unix.PSTOREFS_MAGIC, unix.HUGETLBFS_MAGIC, unix.RDTGROUP_SUPER_MAGIC,
		configfs, mqueue, fusectl, binfmt:
		return kernelFolder
	}
	return plainFolder
}

// A folder is one that a call works in.
type folder struct {
	// theirs is open through the process's mount, and ours through our own, which
	// is the only way to link from it. As a rule they are one descriptor.
	theirs, ours int
	path         string
	id           identity
	kind         folderKind
	// closed is set once the descriptors are no longer its own.
	closed bool
}

// An identity tells a folder on a mount from all others.
type identity struct {
	volume fsx.Volume
	inode  uint64
}

func identify(stat fsx.Stat) identity { return identity{stat.Volume, stat.Inode} }

func (f *folder) entry(name string) (target, error) {
	if f.kind == procFolder || f.kind == kernelFolder {
		return target{}, errNothingToKeep
	}
	t := target{fsx.Entry{Dir: f.ours, Name: name, Path: fsx.Join(f.path, name)}, f}
	stat, err := fsx.StatAt(f.ours, name)
	if err == nil {
		t.Stat = stat
	} else if errors.Is(err, unix.ENOENT) {
		err = nil
	}
	if f.ours == f.theirs || !stat.Mode.IsFile() {
		return t, err
	}
	// The process may have another file mounted there.
	if theirs, err := fsx.StatAt(f.theirs, name); err == nil && !theirs.Same(stat) {
		foreign := *f
		foreign.kind = foreignFolder
		t.Stat = theirs
		t.in = &foreign
	}
	return t, nil
}

// folders remembers those that the latest calls worked in.
type folders struct {
	known map[identity]*folder
	// project is the one whose paths are preferred, where a folder has several.
	project string
	// anyServed is set for good once one has been on FUSE. It may be read without the lock.
	anyServed atomic.Bool
}

// adopt takes over a descriptor that was opened through a process's mounts.
func (all *folders) adopt(dir int, p *process) (*folder, error) {
	stat, err := fsx.StatAt(dir, "")
	if f := all.known[identify(stat)]; f != nil || err != nil {
		unix.Close(dir)
		return f, err
	}
	f := &folder{theirs: dir, ours: dir, id: identify(stat), kind: kindOf(dir)}
	if all.known == nil {
		all.known = map[identity]*folder{}
	}
	all.known[f.id] = f
	if f.kind == servedFolder {
		all.anyServed.Store(true)
	}
	if f.kind == procFolder || f.kind == kernelFolder {
		return f, nil
	}
	f.path, err = all.pathOf(dir, stat)
	if err != nil || stat.Links == 0 {
		f.kind = kernelFolder // it has been removed, and so is empty
		return f, nil
	}
	if here, err := fsx.Lstat(f.path); errors.Is(err, unix.ENAMETOOLONG) || identify(here) == f.id {
		return f, nil
	}
	if !f.findInOurMounts(stat, p, all.project) {
		if f.kind == memoryFolder { // a sandbox's own /tmp
			f.kind = kernelFolder
		} else {
			f.kind = foreignFolder
		}
	}
	return f, nil
}

// pathOf asks the kernel, which tells no more than 4,096 bytes.
func (all *folders) pathOf(dir int, stat fsx.Stat) (string, error) {
	path, err := fsx.ReadLink(fsx.Cwd, "/proc/self/fd/"+strconv.Itoa(dir))
	if !errors.Is(err, unix.ENAMETOOLONG) {
		return path, err
	}
	above, err := fsx.OpenDir(dir, "..")
	if err != nil {
		return "", err
	}
	defer unix.Close(above)
	aboveStat, _ := fsx.StatAt(above, "")
	if f := all.known[identify(aboveStat)]; f != nil {
		path = f.path
	} else if path, err = all.pathOf(above, aboveStat); err != nil {
		return "", err
	}
	names, err := fsx.ReadNames(above)
	for _, name := range names {
		if other, err := fsx.StatAt(above, name); err == nil && other.Same(stat) {
			return fsx.Join(path, name), nil
		}
	}
	return "", errors.Join(err, unix.ENOENT)
}

// findInOurMounts finds a folder of another mount namespace in ours: at the same path, or
// where we have that part of its file system mounted.
func (f *folder) findInOurMounts(stat fsx.Stat, p *process, project string) bool {
	try := func(path string) bool {
		dir, err := fsx.OpenPhysical(path)
		if err != nil {
			return false
		}
		if here, _ := fsx.StatAt(dir, ""); !here.Same(stat) {
			unix.Close(dir)
			return false
		}
		f.ours = dir
		f.path = path
		return true
	}
	if try(f.path) {
		return true
	}
	ourMounts, _ := fsx.Mounts()
	ourMounts = slices.Insert(ourMounts, 0, fsx.MountOf(ourMounts, project))
	for _, theirs := range fsx.MountsOf(p.dir) {
		if theirs.ID != strconv.FormatUint(stat.Volume.Mount, 10) {
			continue
		}
		inner := fsx.Rebase(f.path, theirs.Point, theirs.Root)
		for _, ours := range ourMounts {
			if ours.Device == theirs.Device && fsx.Within(inner, ours.Root) && try(fsx.Rebase(inner, ours.Root, ours.Point)) {
				return true
			}
		}
	}
	return false
}

// forget closes them all. It must not be called while a call is in hand.
func (all *folders) forget() {
	for _, f := range all.known {
		f.closed = true
		if f.ours != f.theirs {
			unix.Close(f.ours)
		}
		unix.Close(f.theirs)
	}
	clear(all.known)
}
