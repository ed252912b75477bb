package fsx

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	pathOnly     = unix.O_RDONLY
	noAccessTime = 0
	stampClock   = unix.CLOCK_REALTIME
	uptimeClock  = unix.CLOCK_MONOTONIC
)

// StatAt describes an entry of an open folder, or with no name, what is open.
func StatAt(dir int, name string) (Stat, error) {
	var s unix.Stat_t
	err := Retry(func() error {
		if name == "" && dir != Cwd {
			return unix.Fstat(dir, &s)
		}
		return unix.Fstatat(dir, name, &s, unix.AT_SYMLINK_NOFOLLOW)
	})
	return Stat{
		Volume: Volume{Device: uint64(s.Dev)}, Inode: s.Ino, Links: uint64(s.Nlink), Mode: Mode(s.Mode),
		Owner: int(s.Uid), Group: int(s.Gid), Size: s.Size, Disk: s.Blocks * 512,
		Modified: s.Mtim.Nano(), Changed: s.Ctim.Nano(), Born: s.Btim.Nano(),
		Pinned: s.Flags&(unix.UF_IMMUTABLE|unix.UF_APPEND|unix.SF_IMMUTABLE|unix.SF_APPEND) != 0,
	}, err
}

func renameExclusive(dir int, name string, toDir int, toName string) error {
	return unix.RenameatxNp(dir, name, toDir, toName, unix.RENAME_EXCL)
}

// clone fails, since APFS clones only to a name that is not there yet.
func clone(_, _ *os.File) error { return unix.ENOTSUP }

// Clone is Copy for a regular file, if it can share the blocks of the original. It goes by a
// descriptor, so that it never clones a folder that has taken the file's name.
func Clone(from Entry, dir int, name string) error {
	source, err := OpenFile(from.Dir, from.Name, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := unix.Fclonefileat(int(source.Fd()), dir, name, unix.CLONE_NOOWNERCOPY); err != nil {
		return err
	}
	return SetMetadata(dir, name, from.Stat)
}

// readDirents returns all the remaining records of an open folder. Each call of ReadDirent
// reads the folder from its start here, so the buffer grows until one has left room to spare.
func readDirents(dir int, buffer []byte) ([]byte, error) {
	const largestRecord = int(unsafe.Sizeof(unix.Dirent{}))
	for used := 0; ; buffer = append(buffer, make([]byte, 3*len(buffer))...) {
		n, err := unix.ReadDirent(dir, buffer[used:])
		used += max(n, 0)
		if err != nil || len(buffer)-used >= largestRecord {
			return buffer[:used], err
		}
	}
}

// makeNode makes a pipe or a socket.
func makeNode(int, string, Mode) error { return unix.ENOTSUP }

// BootID tells this run of the machine from others, or is "".
func BootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

// Mounts lists the mounted file systems, without touching any.
func Mounts() ([]Mount, error) {
	n, err := unix.Getfsstat(nil, unix.MNT_NOWAIT)
	if err != nil {
		return nil, err
	}
	table := make([]unix.Statfs_t, n)
	n, err = unix.Getfsstat(table, unix.MNT_NOWAIT)
	var mounts []Mount
	for _, disk := range table[:max(n, 0)] {
		point, kind := unix.ByteSliceToString(disk.Mntonname[:]), unix.ByteSliceToString(disk.Fstypename[:])
		mounts = append(mounts, Mount{Point: point, Kind: kind, Device: unix.ByteSliceToString(disk.Mntfromname[:]), Root: "/"})
	}
	return mounts, err
}

// IsConfidential reports whether the files of a folder are meant never to lie on
// another disk. On macOS any volume may be encrypted.
func IsConfidential(string) bool { return true }

// KnowsBirths reports whether creation times in a folder mean what they say.
func KnowsBirths(string) bool { return true }

// IsInLowerLayer is for overlays, which macOS has none of.
func IsInLowerLayer(Entry) bool { return false }

// IsOpenForWriting cannot be told on macOS.
func IsOpenForWriting(string) bool { return false }

// IsOpen cannot be told on macOS.
func IsOpen(string) bool { return false }
