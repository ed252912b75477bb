// Package presence tells whether the prompt or the agent that raised a request is still
// there. A prompt holds a lock on a file beside its requests, which the kernel releases
// however it ends. An agent is known by its process. A session that has left neither
// is never taken to have ended.
package presence

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

func path(store, session string) string {
	return filepath.Join(store, fmt.Sprintf("open-%.16x", sha256.Sum256([]byte(session))))
}

// Hold marks a session as open in a folder of requests, until the file is closed.
func Hold(store, session string) (*os.File, error) {
	file, err := os.OpenFile(path(store, session), os.O_CREATE|os.O_RDONLY|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH); err != nil {
		file.Close()
		return nil, err
	}
	// Files in that folder are cleared by their age.
	_ = os.Chtimes(file.Name(), time.Time{}, time.Now())
	return file, nil
}

// Ended reports whether a session was held and no longer is, or its agent has exited.
func Ended(store, session string) bool {
	file, err := os.OpenFile(path(store, session), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return agentEnded(store, session)
	}
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}
