package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Kind is the type of an entry.
type Kind uint8

// The kinds that are told apart by name. The others are devices, pipes and sockets.
const (
	File    Kind = unix.DT_REG
	Dir     Kind = unix.DT_DIR
	Symlink Kind = unix.DT_LNK
)

// kindOf relies on the type bits of a mode being those of a directory entry.
func kindOf(mode uint32) Kind { return Kind(mode & unix.S_IFMT >> 12) }

type dirent struct {
	name string
	kind Kind // 0 if the file system does not say
}

// A handle is an open folder that several workers may share.
type handle struct {
	fd    int
	users atomic.Int32
}

// openFolder opens a folder by name, and refuses a link or a file in its place.
func openFolder(parent int, name string) (*handle, error) {
	for {
		fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err == nil {
			h := &handle{fd: fd}
			h.users.Store(1)
			return h, nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, err
		}
	}
}

func (h *handle) release() {
	if h.users.Add(-1) == 0 {
		_ = unix.Close(h.fd)
	}
}

// next reads some entries. It returns none only at the end of the folder.
func (h *handle) next(buffer []byte) ([]dirent, error) {
	const (
		lengthAt = unsafe.Offsetof(unix.Dirent{}.Reclen)
		kindAt   = unsafe.Offsetof(unix.Dirent{}.Type)
		nameAt   = int(unsafe.Offsetof(unix.Dirent{}.Name))
	)
	for {
		n, err := unix.ReadDirent(h.fd, buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || n <= 0 {
			return nil, err
		}
		// The names share one string, which saves an allocation for each.
		all := string(buffer[:n])
		entries := make([]dirent, 0, n/(nameAt+5))
		for at := 0; at < n; {
			record := buffer[at:][:binary.NativeEndian.Uint16(buffer[at:][lengthAt:])]
			name := all[at+nameAt:][:bytes.IndexByte(record[nameAt:], 0)]
			if name != "." && name != ".." {
				entries = append(entries, dirent{name, Kind(record[kindAt])})
			}
			at += len(record)
		}
		if len(entries) > 0 {
			return entries, nil
		}
	}
}

// facts are what a walk needs of lstat.
type facts struct {
	kind     Kind
	size     int64
	modified time.Time
}

func lstatAt(fd int, name string) (facts, error) {
	var stat unix.Stat_t
	for {
		if err := unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW); !errors.Is(err, unix.EINTR) {
			return facts{kindOf(uint32(stat.Mode)), stat.Size, time.Unix(stat.Mtim.Unix())}, err //nolint:unconvert // Mode is narrower on macOS
		}
	}
}
