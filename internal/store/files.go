package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

const (
	// draftSuffix ends the name of a file that is not whole yet.
	draftSuffix = ".new"
	// lockLimit is how long a lock is waited for. Its holder may have been stopped.
	lockLimit = 10 * time.Second
)

// makeFolder makes a private folder, unless it exists, whatever the umask.
func makeFolder(path string) error {
	err := unix.Mkdir(path, 0o700)
	if errors.Is(err, unix.EEXIST) {
		return nil
	}
	if err != nil {
		return fsx.PathError("mkdir", path, err)
	}
	if !fsx.CanChange(fsx.Cwd, path) {
		return fsx.Chmod(fsx.Cwd, path, 0o700)
	}
	return nil
}

// createFile opens a private file, and makes it if need be, whatever the umask.
func createFile(path string, flags int) (*os.File, error) {
	file, err := fsx.OpenFile(fsx.Cwd, path, flags|unix.O_CREAT)
	if err != nil {
		return nil, fsx.PathError("create", path, err)
	}
	_ = file.Chmod(0o600) // some file systems have no modes
	return file, nil
}

func readFile(path string) ([]byte, error) { return readEnd(path, math.MaxInt) }

// readEnd reads at most so many of a file's last bytes.
func readEnd(path string, most int) ([]byte, error) {
	file, err := fsx.OpenFile(fsx.Cwd, path, unix.O_RDONLY)
	if err != nil {
		return nil, fsx.PathError("open", path, err)
	}
	defer file.Close()
	return readFrom(file, -most)
}

// readFrom reads an open file from an offset to its end. A negative one counts from the end.
func readFrom(file *os.File, offset int) ([]byte, error) {
	stat, err := fsx.StatAt(int(file.Fd()), "")
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", file.Name(), err)
	}
	if offset < 0 {
		offset = max(int(stat.Size)+offset, 0)
	}
	data := make([]byte, max(stat.Size-int64(offset), 0))
	n, err := file.ReadAt(data, int64(offset))
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// readAt reads a frame of some size, or as much of it as there is.
func readAt(file *os.File, offset, size int) []byte {
	data := make([]byte, min(size, maxBlobSize))
	n, _ := file.ReadAt(data, int64(offset))
	return data[:n]
}

// readStart returns a file's first frame, and little more.
func readStart(file *os.File) []byte {
	const usualSize = 1024
	data := readAt(file, 0, usualSize)
	if size := frameSize(data); size > len(data) {
		return readAt(file, 0, size)
	}
	return data
}

// replaceFile gives a path new content in one step. With sync, that is on the disk when it returns.
func replaceFile(path string, data []byte, sync bool) error {
	draft := path + draftSuffix
	file, err := createFile(draft, unix.O_WRONLY|unix.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil && sync {
		err = file.Sync()
	}
	if err = cmp.Or(err, file.Close()); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = unix.Unlink(draft)
		return err
	}
	if sync {
		return syncFolder(fsx.Parent(path))
	}
	return nil
}

func writeAt(path string, data []byte, offset int) error {
	file, err := createFile(path, unix.O_WRONLY)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(data, int64(offset))
	return cmp.Or(err, file.Close())
}

func syncFolder(path string) error {
	dir, err := fsx.OpenDir(fsx.Cwd, path)
	if err != nil {
		return fsx.PathError("sync", path, err)
	}
	defer unix.Close(dir)
	if err := unix.Fsync(dir); err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOTSUP) {
		return fsx.PathError("sync", path, err)
	}
	return nil
}

// lockFile opens a file, making it if need be, and locks it. Whoever removes such a file
// holds it exclusively, so one that has lost its name meanwhile is opened again.
func lockFile(path string, how int, limit time.Duration) (*os.File, error) {
	for {
		file, err := createFile(path, unix.O_RDWR|unix.O_APPEND)
		if err != nil {
			return nil, err
		}
		if err := fsx.LockWithin(int(file.Fd()), how, limit); err != nil {
			file.Close()
			return nil, fsx.PathError("lock", path, err)
		}
		if hasName(file) {
			return file, nil
		}
		file.Close()
	}
}

func hasName(file *os.File) bool {
	stat, err := fsx.StatAt(int(file.Fd()), "")
	return err == nil && stat.Links > 0
}

// erase removes a file or a tree for good, if it is there.
func erase(path string) error { return fsx.EraseAt(fsx.Cwd, path, path) }

// list returns the names in a folder, or none if it cannot be read. One that begins with
// a dot, such as .DS_Store, is not the store's.
func list(dir string) []string {
	names, _ := fsx.List(fsx.Cwd, dir)
	return slices.DeleteFunc(names, func(name string) bool { return name[0] == '.' })
}
