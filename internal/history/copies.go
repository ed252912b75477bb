package history

import (
	"sync"

	"safesh/internal/fsx"
)

// Most of a large undo is waiting for the disk, so the copies that depend on nothing else are
// made in several folders at once.

const foldersAtOnce = 8

// A folderID tells a folder by whatever path. Each has only one temporary name.
type folderID struct{ device, inode uint64 }

// queue is for a task that only has to be copied out of the store.
func (a *applier) queue(t *task, dir int) error {
	stat, err := fsx.StatAt(dir, "")
	if err == nil {
		id := folderID{stat.Volume.Device, stat.Inode}
		a.queued[id] = append(a.queued[id], t)
	}
	return err
}

func (a *applier) copyQueued() {
	var writers sync.WaitGroup
	turns := make(chan struct{}, foldersAtOnce)
	for _, copies := range a.queued {
		turns <- struct{}{}
		writers.Go(func() {
			a.copyInFolder(copies)
			<-turns
		})
	}
	writers.Wait()
}

func (a *applier) copyInFolder(copies []*task) {
	var cursor fsx.Cursor
	defer cursor.Close()
	for _, c := range copies {
		dir, _, err := cursor.At(c.Path)
		if err == nil {
			err = a.create(c, dir, "")
		}
		if !fsx.IsOccupied(err) || !hasContent(c.Path, c.Want) { // or it has come back by another path
			c.err = err
		}
	}
}
