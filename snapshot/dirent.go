package snapshot

import (
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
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

// A handle is an open folder that several workers may share.
type handle struct {
	fd    int
	users atomic.Int32
}

// openFolder opens a folder by name, and refuses a link or a file in its place.
func openFolder(parent int, name string) (*handle, error) {
	fd, err := fsx.OpenDir(parent, name)
	if err != nil {
		return nil, err
	}
	h := &handle{fd: fd}
	h.users.Store(1)
	return h, nil
}

func (h *handle) release() {
	if h.users.Add(-1) == 0 {
		_ = unix.Close(h.fd)
	}
}

// facts are what a walk needs of lstat.
type facts struct {
	kind     Kind
	size     int64
	modified time.Time
	// blocks are of 512 bytes. linked is set if it has other names.
	blocks int64
	linked bool
}

func lstatAt(fd int, name string) (facts, error) {
	var stat unix.Stat_t
	for {
		if err := unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW); !errors.Is(err, unix.EINTR) {
			kind := kindOf(uint32(stat.Mode)) //nolint:unconvert // Mode is narrower on macOS
			return facts{kind, stat.Size, time.Unix(stat.Mtim.Unix()), stat.Blocks, kind == File && stat.Nlink > 1}, err
		}
	}
}
