package store

import (
	"bytes"
	"cmp"
	"os"

	"safesh/internal/fsx"
)

// TempName is the name under which undo makes a file before it moves that into place. It is
// always the same, so that an undo which is run again after a kill takes it away.
const TempName = ".safesh-undo.tmp"

// Create makes a copy of a version under a name that is free, and leaves the store as it
// is. A folder is made empty. If it fails, part of the copy may be left.
func (s *Store) Create(dir int, name string, v Version) error {
	if item, err := s.Item(v); err == nil {
		return fsx.Copy(item, dir, name)
	}
	if !v.IsKept() || v.Whole {
		return ErrLost
	}
	return fsx.Make(dir, name, v.Stat(), v.Target, func(file *os.File) error {
		err := s.WriteContent(file, v)
		fsx.SetAttributes(int(file.Fd()), v.Attributes)
		return err
	})
}

// PutBytes keeps content that is not in any file, and returns like with that content.
func (s *Store) PutBytes(path string, like Version, content []byte) (Version, error) {
	dir := fsx.Parent(path)
	a, err := s.contentArea(s.place(dir, volumeOf(dir), nil))
	if err != nil {
		return like, err
	}
	p, err := s.packsOf(a)
	if err != nil {
		return like, err
	}
	like.Item = ""
	like.Packed = true
	like.Size = int64(len(content))
	like.Disk = like.Size
	like.Hash, err = split(bytes.NewReader(content), like.Size, p.put)
	return like, cmp.Or(err, p.flush())
}
