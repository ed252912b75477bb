// Scanner is the least that a checkpoint without a monitor can do. It reads the status of each file of
// a planted repository, whose names it knows, on every core. Its argument is the number of files.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const filesInFolder = 12

func scan(folder, files int) error {
	dir, err := unix.Open(fmt.Sprintf("src/%d/%d/%d", folder/400, folder/20%20, folder%20), unix.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	var stat unix.Stat_t
	err = unix.Fstat(dir, &stat)
	for i := folder * filesInFolder; i < min((folder+1)*filesInFolder, files) && err == nil; i++ {
		err = unix.Fstatat(dir, "file-"+strconv.Itoa(i)+".c", &stat, unix.AT_SYMLINK_NOFOLLOW)
	}
	return err
}

func main() {
	files, _ := strconv.Atoi(os.Args[1])
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range runtime.NumCPU() {
		workers.Go(func() {
			for folder := int(taken.Add(1)) - 1; folder*filesInFolder < files; folder = int(taken.Add(1)) - 1 {
				if err := scan(folder, files); err != nil {
					panic(err)
				}
			}
		})
	}
	workers.Wait()
}
