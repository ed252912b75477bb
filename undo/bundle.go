package undo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// releasedSuffix marks a bundle that is being erased.
	releasedSuffix = ".gone"
	unsealed       = -1
)

// A bundle is the folder that holds what one rm call moved into one area. Its
// name, TIME-ID-SESSION[-BYTES][.gone], says all that is needed to choose among
// bundles, so that expiry need not read thousands of records.
type bundle struct {
	area     string
	made     time.Time
	id       string
	session  string // its digest
	bytes    int64  // unsealed until the call has ended
	released bool
}

func (b bundle) stem() string {
	return fmt.Sprintf("%d-%s-%s", b.made.UnixNano(), b.id, b.session)
}

func (b bundle) path() string {
	name := b.stem()
	if b.bytes != unsealed {
		name += "-" + strconv.FormatInt(b.bytes, 10)
	}
	if b.released {
		name += releasedSuffix
	}
	return filepath.Join(b.area, name)
}

// parseBundle reads a name. What it does not accept is not ours, and is left alone.
func parseBundle(area, name string) (bundle, bool) {
	plain, released := strings.CutSuffix(name, releasedSuffix)
	fields := strings.Split(plain, "-")
	if len(fields) < 3 {
		return bundle{}, false
	}
	nanos, _ := strconv.ParseInt(fields[0], 10, 64)
	b := bundle{area, time.Unix(0, nanos), fields[1], fields[2], unsealed, released}
	if len(fields) > 3 {
		b.bytes, _ = strconv.ParseInt(fields[3], 10, 64)
	}
	return b, filepath.Base(b.path()) == name
}

// bundlesIn lists the bundles of some areas, oldest first.
func bundlesIn(areas ...string) []bundle {
	var bundles []bundle
	for _, area := range areas {
		names, _ := listDir(area)
		for _, name := range names {
			if b, ok := parseBundle(area, name); ok {
				bundles = append(bundles, b)
			}
		}
	}
	slices.SortFunc(bundles, func(a, b bundle) int { return cmp.Or(a.made.Compare(b.made), cmp.Compare(a.area, b.area)) })
	return bundles
}

// A held bundle is open and locked.
type held struct {
	bundle
	dir int
}

// Whether to wait for a bundle that another process holds.
const (
	wait   = unix.LOCK_EX
	noWait = unix.LOCK_EX | unix.LOCK_NB
)

// hold locks a bundle, under whatever name it has by then. The error isMissing
// if the bundle is no more.
func (b bundle) hold(how int) (*held, error) {
	for {
		h, err := b.holdAsNamed(how)
		if !errors.Is(err, unix.ENOENT) {
			return h, err
		}
		others := bundlesIn(b.area)
		i := slices.IndexFunc(others, func(other bundle) bool { return other.made.Equal(b.made) && other.stem() == b.stem() })
		if i < 0 {
			return nil, err
		}
		b = others[i]
	}
}

func (b bundle) holdAsNamed(how int) (*held, error) {
	dir, err := openDir(unix.AT_FDCWD, b.path())
	if err == nil {
		if err = retry(func() error { return unix.Flock(dir, how) }); err == nil {
			_, err = lstat(b.path()) // the last holder may have renamed or removed it
		}
		if err == nil {
			return &held{b, dir}, nil
		}
		unix.Close(dir)
	}
	return nil, &fs.PathError{Op: "open", Path: b.path(), Err: err}
}

func (h *held) close() { unix.Close(h.dir) }

// become gives the folder the name of next.
func (h *held) become(next bundle) error {
	if err := retry(func() error { return unix.Rename(h.path(), next.path()) }); err != nil {
		return &fs.PathError{Op: "rename", Path: h.path(), Err: err}
	}
	h.bundle = next
	return nil
}

// seal puts the size in the name. If that fails, the record still has it.
func (h *held) seal(bytes int64) {
	next := h.bundle
	next.bytes = bytes
	_ = h.become(next)
}

// release gives up the bundle's roots, all in one step.
func (h *held) release() error {
	next := h.bundle
	next.released = true
	err := h.become(next)
	if isFull(err) {
		_ = unix.Unlinkat(h.dir, ignoreName, 0) // a longer name may need its block
		err = h.become(next)
	}
	return err
}

// settle closes a bundle after roots have left it: it is removed if it is empty,
// and sealed if not.
func (s Store) settle(h *held) {
	defer h.close()
	switch left := h.read(); {
	case left.damage != nil:
	case len(left.items) > 0:
		h.seal(left.bytes())
	default:
		_ = unix.Unlinkat(h.dir, recordName, 0)
		_ = unix.Unlinkat(h.dir, ignoreName, 0)
		_ = unix.Rmdir(h.path())
		s.tidy(h.area)
	}
}
