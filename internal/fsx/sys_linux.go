package fsx

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// pathOnly opens a folder that may be searched but not read.
	pathOnly     = unix.O_PATH
	noAccessTime = unix.O_NOATIME
	stampClock   = unix.CLOCK_REALTIME_COARSE
	uptimeClock  = unix.CLOCK_BOOTTIME
)

// StatAt describes an entry of an open folder, or with no name, what is open.
func StatAt(dir int, name string) (Stat, error) {
	flags := unix.AT_SYMLINK_NOFOLLOW | unix.AT_NO_AUTOMOUNT
	if name == "" && dir != Cwd {
		flags |= unix.AT_EMPTY_PATH
	}
	var x unix.Statx_t
	err := Retry(func() error {
		return unix.Statx(dir, name, flags, unix.STATX_BASIC_STATS|unix.STATX_BTIME|unix.STATX_MNT_ID, &x)
	})
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		return plainStatAt(dir, name, flags) // an old kernel, or an old container's filter
	}
	s := Stat{
		Volume: Volume{unix.Mkdev(x.Dev_major, x.Dev_minor), x.Mnt_id},
		Inode:  x.Ino, Links: uint64(x.Nlink), Mode: Mode(x.Mode), Owner: int(x.Uid), Group: int(x.Gid),
		Size: int64(x.Size), Disk: int64(x.Blocks) * 512, Modified: x.Mtime.Sec*1e9 + int64(x.Mtime.Nsec),
		Changed:   x.Ctime.Sec*1e9 + int64(x.Ctime.Nsec),
		Pinned:    x.Attributes&(unix.STATX_ATTR_IMMUTABLE|unix.STATX_ATTR_APPEND) != 0,
		Encrypted: x.Attributes&unix.STATX_ATTR_ENCRYPTED != 0,
	}
	if x.Mask&unix.STATX_BTIME != 0 {
		s.Born = x.Btime.Sec*1e9 + int64(x.Btime.Nsec)
	}
	return s, err
}

func plainStatAt(dir int, name string, flags int) (Stat, error) {
	var s unix.Stat_t
	err := Retry(func() error { return unix.Fstatat(dir, name, &s, flags) })
	return Stat{
		Volume: Volume{Device: s.Dev}, Inode: s.Ino, Mode: Mode(s.Mode), Owner: int(s.Uid), Group: int(s.Gid),
		Links: uint64(s.Nlink), //nolint:unconvert // narrower on arm64
		Size:  s.Size, Disk: s.Blocks * 512, Modified: s.Mtim.Nano(), Changed: s.Ctim.Nano(),
	}, err
}

func renameExclusive(dir int, name string, toDir int, toName string) error {
	return unix.Renameat2(dir, name, toDir, toName, unix.RENAME_NOREPLACE)
}

// clone makes two files share their blocks, where the file system can.
func clone(target, source *os.File) error {
	return unix.IoctlFileClone(int(target.Fd()), int(source.Fd()))
}

// Clone is Copy for a regular file, if it can share the blocks of the original.
func Clone(from Entry, dir int, name string) error { return copyFile(from, dir, name, clone) }

// readDirents returns the next records of an open folder, in buffer.
func readDirents(dir int, buffer []byte) ([]byte, error) {
	n, err := unix.ReadDirent(dir, buffer)
	return buffer[:max(n, 0)], err
}

// makeNode makes a pipe or a socket.
func makeNode(dir int, name string, mode Mode) error { return unix.Mknodat(dir, name, uint32(mode), 0) }

// BootID tells this run of the machine from others, or is "".
func BootID() string { return strings.TrimSpace(ReadSmall(Cwd, "/proc/sys/kernel/random/boot_id")) }

// Mounts lists the mounted file systems, without touching any.
func Mounts() ([]Mount, error) {
	table, err := os.ReadFile("/proc/self/mountinfo")
	return parseMounts(string(table)), err
}

// MountsOf lists those of the process that has this folder in /proc.
func MountsOf(process int) []Mount { return parseMounts(ReadSmall(process, "mountinfo")) }

func parseMounts(table string) (mounts []Mount) {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	for row := range strings.Lines(table) {
		head, tail, _ := strings.Cut(row, " - ")
		kind, _, _ := strings.Cut(tail, " ")
		if fields := strings.SplitN(head, " ", 6); len(fields) == 6 {
			mounts = append(mounts, Mount{
				Point: unescape.Replace(fields[4]), Kind: kind, ID: fields[0], Device: fields[2], Root: unescape.Replace(fields[3]),
			})
		}
	}
	return mounts
}

// IsConfidential reports whether the files of a folder are meant never to lie on
// an ordinary disk: it is in memory, behind FUSE, or encrypted.
func IsConfidential(dir string) bool {
	stat, err := Lstat(dir)
	var disk unix.Statfs_t
	if err != nil || stat.Encrypted || unix.Statfs(dir, &disk) != nil {
		return true
	}
	switch uint32(disk.Type) {
	case unix.TMPFS_MAGIC, unix.RAMFS_MAGIC, unix.FUSE_SUPER_MAGIC, unix.ECRYPTFS_SUPER_MAGIC:
		return true
	}
	major, minor := unix.Major(stat.Volume.Device), unix.Minor(stat.Volume.Device)
	return isCrypt("/sys/dev/block/" + strconv.Itoa(int(major)) + ":" + strconv.Itoa(int(minor)))
}

// isCrypt reports whether a block device is dm-crypt, or lies on one.
func isCrypt(device string) bool {
	if strings.HasPrefix(ReadSmall(Cwd, device+"/dm/uuid"), "CRYPT-") {
		return true
	}
	below, _ := filepath.Glob(device + "/slaves/*")
	return slices.ContainsFunc(below, isCrypt)
}

// KnowsBirths reports whether creation times in a folder mean what they say. On
// an overlay a file is born again when it is first changed.
func KnowsBirths(dir string) bool {
	var disk unix.Statfs_t
	return unix.Statfs(dir, &disk) == nil && uint32(disk.Type) != unix.OVERLAYFS_SUPER_MAGIC
}

// IsInLowerLayer reports whether a file may be one that an overlay has to copy
// before it can be linked or moved. One that was made or changed since the overlay
// was mounted is not.
func IsInLowerLayer(e Entry) bool {
	if KnowsBirths(Parent(e.Path)) {
		return false
	}
	top := Parent(e.Path)
	for dir := range Upwards(top) {
		if stat, err := Lstat(dir); err == nil && stat.Volume.Mount == e.Stat.Volume.Mount {
			top = dir
		}
	}
	upper, _ := Lstat(top) // the top of an overlay is that of its upper layer
	return e.Stat.Born < upper.Born
}

// IsOpenForWriting reports whether some process can write to a file, through a
// descriptor or a mapping. It is false if that cannot be told, as for another user's file.
func IsOpenForWriting(path string) bool { return refusesLease(path, unix.F_RDLCK) }

// IsOpen is IsOpenForWriting for readers too.
func IsOpen(path string) bool { return refusesLease(path, unix.F_WRLCK) }

// HasNoWriter is the opposite of IsOpenForWriting, and is false too if that cannot be told.
func HasNoWriter(path string) bool { return tryLease(path, unix.F_RDLCK) == nil }

func refusesLease(path string, kind int) bool {
	return errors.Is(tryLease(path, kind), unix.EAGAIN) && !MountOfPath(path).MayStall()
}

// tryLease must not be asked about a file on which this process holds a record lock.
func tryLease(path string, kind int) error {
	fd, err := Open(Cwd, path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return fs.ErrInvalid // whatever the cause, which may be EAGAIN
	}
	defer unix.Close(fd)
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, kind)
	return err
}
