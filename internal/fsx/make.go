package fsx

import (
	"cmp"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Make makes an entry under a name that is free, with the type and metadata of like. A folder is
// made empty, a link leads to target, and a regular file is given to fill.
func Make(dir int, name string, like Stat, target string, fill func(*os.File) error) (err error) {
	switch like.Mode.Type() {
	case unix.S_IFDIR:
		err = unix.Mkdirat(dir, name, 0o700)
	case unix.S_IFLNK:
		err = unix.Symlinkat(target, dir, name)
	case unix.S_IFREG:
		var file *os.File
		if file, err = OpenFile(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL); err == nil {
			_ = file.Chown(like.Owner, like.Group) // before fill gives it attributes
			err = cmp.Or(fill(file), file.Close())
		}
	case unix.S_IFIFO, unix.S_IFSOCK:
		err = makeNode(dir, name, like.Mode)
	default:
		err = errors.New("a device cannot be made again")
	}
	if err != nil {
		return err
	}
	return SetMetadata(dir, name, like)
}

// OpenFile opens a regular file. Anything else that has taken its name is an
// error, and is not waited for.
func OpenFile(dir int, name string, flags int) (*os.File, error) {
	fd, err := Open(dir, name, flags|unix.O_NONBLOCK|unix.O_NOCTTY, 0o600)
	if err != nil {
		return nil, err
	}
	if stat, err := StatAt(fd, ""); err != nil || !stat.Mode.IsFile() {
		unix.Close(fd)
		return nil, cmp.Or(err, errors.New("it is not a regular file"))
	}
	// This clears O_NONBLOCK, or package os would poll it. Only its owner may read it without a trace.
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags|noAccessTime); err != nil {
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags)
	}
	return os.NewFile(uintptr(fd), name), nil
}

// Fill gives an empty file the content of another, sharing blocks where it can
// and leaving holes where they are.
func Fill(target, source *os.File) error {
	if clone(target, source) == nil {
		return nil
	}
	stat, err := StatAt(int(source.Fd()), "")
	if err != nil {
		return err
	}
	if stat.Disk >= stat.Size {
		_, err = io.Copy(target, source)
		return err
	}
	for end := int64(0); ; {
		start, err := source.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			return target.Truncate(stat.Size)
		}
		if err == nil {
			end, err = source.Seek(start, unix.SEEK_HOLE)
		}
		if err == nil {
			_, err = io.Copy(io.NewOffsetWriter(target, start), io.NewSectionReader(source, start, end-start))
		}
		if err != nil {
			return err
		}
	}
}

// SetMetadata gives an entry the mode and date of like, and its owner and group as far as allowed.
func SetMetadata(dir int, name string, like Stat) error {
	perm := like.Mode.Perm()
	now, err := StatAt(dir, name)
	hasOwner := err == nil && now.Owner == like.Owner && now.Group == like.Group // any chown drops a capability
	if !hasOwner && unix.Fchownat(dir, name, like.Owner, like.Group, unix.AT_SYMLINK_NOFOLLOW) != nil {
		perm &^= unix.S_ISUID // it would be somebody else's
		if unix.Fchownat(dir, name, -1, like.Group, unix.AT_SYMLINK_NOFOLLOW) != nil && like.Mode.IsFile() {
			perm &^= unix.S_ISGID
		}
	}
	if !like.Mode.IsLink() {
		if err := Chmod(dir, name, perm); err != nil {
			return err
		}
	}
	if like.Modified == 0 {
		return nil
	}
	modified := unix.NsecToTimespec(like.Modified)
	return unix.UtimesNanoAt(dir, name, []unix.Timespec{modified, modified}, unix.AT_SYMLINK_NOFOLLOW)
}

// Attributes returns the extended attributes of an open file, in the form that
// SetAttributes takes. It leaves out the SELinux label, which a new file gets by policy.
func Attributes(fd int) string {
	size, _ := unix.Flistxattr(fd, nil)
	if size <= 0 {
		return ""
	}
	names := make([]byte, size)
	size, _ = unix.Flistxattr(fd, names)
	var all strings.Builder
	for name := range strings.SplitSeq(string(names[:max(size, 0)]), "\x00") {
		if name == "" || name == "security.selinux" {
			continue
		}
		length, _ := unix.Fgetxattr(fd, name, nil)
		value := make([]byte, max(length, 1))
		if n, err := unix.Fgetxattr(fd, name, value); err == nil {
			all.WriteString(hex.EncodeToString(value[:n]) + "=" + name + "\x00")
		}
	}
	return all.String()
}

// FolderAttributes is Attributes for a folder's entry. It returns none if that cannot be opened.
func FolderAttributes(e Entry) string {
	fd, err := OpenDir(e.Dir, e.Name)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	return Attributes(fd)
}

// SetFolderAttributes is SetAttributes for a folder's name.
func SetFolderAttributes(dir int, name, attributes string) {
	if attributes == "" {
		return
	}
	if fd, err := OpenDir(dir, name); err == nil {
		SetAttributes(fd, attributes)
		unix.Close(fd)
	}
}

// SetAttributes sets those that it may: the file system may take none. An ACL that was only inherited goes.
func SetAttributes(fd int, attributes string) {
	_ = unix.Fremovexattr(fd, "system.posix_acl_access")
	for attribute := range strings.SplitSeq(attributes, "\x00") {
		digits, name, found := strings.Cut(attribute, "=")
		if value, err := hex.DecodeString(digits); found && err == nil {
			_ = unix.Fsetxattr(fd, name, value, 0)
		}
	}
}
