package store

import (
	"errors"
	"math"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

// Why a copy for a checkpoint was given up.
var (
	ErrLate   = errors.New("there was no time to copy it")
	ErrNoRoom = errors.New("a checkpoint has no room for it, within keep_max and a tenth of the free disk")
)

// checkpointOwner is in the name of the items that checkpoints have linked.
const checkpointOwner = "checkpoint"

// A Copier keeps the content of files from one volume, for a checkpoint. Its methods may
// be called at once. It serves until the store's Release.
type Copier struct {
	// Room is what there was when it was made. Its caller may count that down.
	Room  Room
	packs *packs
	// items is the folder for links, or "" if there is none that would outlast the project.
	items string
	// most is what the packs' count of added bytes may come to.
	most int64
}

// A Room is what a checkpoint may take.
type Room struct {
	// More is how many bytes it may add to the store, and Total how large all its files may be.
	More, Total int64
	// AtBest is what More may come to, by MakeRoomFor.
	AtBest int64
}

// CheckpointRoom returns that for the files in dir. It creates nothing.
func (s *Store) CheckpointRoom(dir string) Room {
	u := s.readUsage()
	room := Room{More: s.Settings.KeepMax - u.Fixed - u.added, Total: math.MaxInt64, AtBest: s.Settings.KeepMax - u.Fixed}
	if s.place(dir, volumeOf(dir), nil).mayCopy {
		dir, _ = state.Nearest(s.homeArea().root)
	}
	if space, err := fsx.SpaceAt(dir); err == nil && space.Size > 0 { // ramfs has no size
		room.Total = space.Free / checkpointShare
	}
	return room
}

// Copier returns one for the files in dir, that adds no more than their Room.
func (s *Store) Copier(dir string) (*Copier, error) {
	p := s.place(dir, volumeOf(dir), nil)
	a, err := s.contentArea(p)
	if err != nil {
		return nil, err
	}
	c, err := s.copierTo(a.path(packsDir), dir)
	if err == nil && slices.Contains(p.hidden, a) {
		c.items = a.path(itemsDir)
	}
	return c, err
}

// ScratchCopier is Copier for files at or below a path that a step names. Their content goes
// when the step ends, unless Adopt has been given it.
func (s *Store) ScratchCopier(dir, named, step string) (*Copier, error) {
	p := s.place(dir, volumeOf(dir), nil)
	if !p.mayCopy { // the line would come across copies inside what it names, and might pack or delete them
		p = s.place(dir, volumeOf(dir), fsx.PathSet{named: true})
	}
	a, err := s.contentArea(p)
	if err != nil {
		return nil, err
	}
	folder := a.path(scratchDir, step)
	if err := makeFolder(folder); err != nil {
		return nil, err
	}
	return s.copierTo(folder, dir)
}

func (s *Store) copierTo(folder, dir string) (*Copier, error) {
	packs, err := s.packsAt(folder)
	if err != nil {
		return nil, err
	}
	packs.refresh()
	s.hasCopier = true
	room := s.CheckpointRoom(dir)
	return &Copier{Room: room, packs: packs, most: packs.added.Load() + room.More}, nil
}

// Copy keeps a regular file. The Stat is from before it was read.
func (c *Copier) Copy(e fsx.Entry, deadline time.Time) (Version, fsx.Stat, error) {
	v, stat, err := readVersion(e, func(hash Hash, data []byte) error {
		if e.Stat.Size > maxSingleBlob && time.Now().After(deadline) {
			return ErrLate
		}
		if c.packs.added.Load()+int64(len(data)) > c.most && !c.packs.has(hash) {
			return ErrNoRoom
		}
		return c.packs.put(hash, data)
	})
	v.Packed = err == nil
	return v, stat, err
}

// CanLink reports whether Link has anywhere to link to.
func (c *Copier) CanLink() bool { return c.items != "" }

// Link keeps a file that is never written to.
func (c *Copier) Link(e fsx.Entry) (Version, error) {
	v := VersionOf(e)
	v.Item = newItemName(checkpointOwner)
	return v, unix.Linkat(e.Dir, e.Name, fsx.Cwd, c.items+"/"+v.Item, 0)
}

// Clone keeps a file by sharing its blocks, where the disk can. It counts in full against
// keep_max, so it is for a file that is not copied. It must not be called during a Copy.
func (c *Copier) Clone(e fsx.Entry) (Version, error) {
	v := VersionOf(e)
	v.Item = newItemName(checkpointOwner)
	if !c.CanLink() {
		return v, errNoArea
	}
	if err := copyItem(e, c.items+"/"+v.Item, fsx.Clone); err != nil {
		return v, err
	}
	c.packs.count(v.Disk)
	if now, _ := fsx.StatAt(e.Dir, e.Name); now.Changed != e.Stat.Changed {
		return v, errUnsteady
	}
	return v, nil
}

// Flush has to succeed before any copy is counted on.
func (c *Copier) Flush() error { return c.packs.flush() }

// Adopt keeps a version whose content is a step's scratch.
func (s *Store) Adopt(id string, v Version) error {
	if !v.Packed || v.Size == 0 {
		return nil
	}
	for _, a := range s.areas() {
		scratch, err := s.packsAt(a.path(scratchDir, id))
		if err != nil || !scratch.has(v.Hash) {
			continue
		}
		target, err := s.packsOf(a)
		if err != nil {
			return err
		}
		hashes := []Hash{v.Hash}
		if v.Size > maxSingleBlob {
			listing, _ := scratch.appendTo(nil, v.Hash)
			hashes = append(hashes, hashesIn(listing)...)
		}
		return copyBlobs(scratch, target, hashes)
	}
	return ErrLost
}

func copyBlobs(from, to *packs, hashes []Hash) error {
	for _, hash := range hashes {
		payload, ok := from.payload(hash, new([]byte))
		if !ok {
			return ErrLost
		}
		if to.has(hash) {
			continue
		}
		if err := to.putPayload(payload); err != nil {
			return errors.Join(err, to.flush())
		}
	}
	return to.flush()
}

func (s *Store) dropScratch(id string) {
	for _, a := range s.areas() {
		dir := a.path(scratchDir, id)
		if p := s.packs[dir]; p != nil {
			p.close()
			delete(s.packs, dir)
		}
		if fsx.Exists(dir) && s.hold(a) == nil {
			_ = erase(dir) // or compaction erases it
		}
		_ = unix.Unlink(a.path(openDir, id+scratchSuffix))
	}
}
