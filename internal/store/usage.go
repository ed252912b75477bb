package store

import (
	"encoding/json"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/text"
)

// usageName is a file that spares each line a look through the store. Its first frame says
// what the last tidying left, and each other how many bytes a process has added since.
const usageName = "usage"

type usage struct {
	Format int `json:"format"`
	// Disks has the bytes on each device. Held is all that counts against keep_max, Fixed the
	// part of that which makes no way for a copy, and Work the part that only work pushes out.
	Disks map[uint64]int64 `json:"disks"`
	Held  int64            `json:"held"`
	Fixed int64            `json:"fixed"`
	Work  int64            `json:"work"`
	// Project is the one whose checkpoint is in Fixed.
	Project text.Raw `json:"project"`
	// Room is how many bytes may be added before the next tidying, and Due is its time.
	Room int64     `json:"room"`
	Due  time.Time `json:"due"`
	// Scrub is set if the next tidying is to leave no dead byte, and Scrubbed is when one last did.
	Scrub    bool      `json:"scrub,omitempty"`
	Scrubbed time.Time `json:"scrubbed,omitzero"`
	// Keep and KeepMax are the settings that it went by, and Records is how many it read.
	Keep    time.Duration `json:"keep"`
	KeepMax int64         `json:"keep_max"`
	Records int           `json:"records"`

	added, additions int64
}

// firstWritable returns the first area that this process can write to.
func (s *Store) firstWritable() (area, bool) {
	for _, a := range s.areas() {
		if fsx.CanChange(fsx.Cwd, a.history()) {
			return a, true
		}
	}
	return area{}, false
}

// usagePath is in that area, or "".
func (s *Store) usagePath() string {
	if a, found := s.firstWritable(); found {
		return a.path(usageName)
	}
	return ""
}

func (s *Store) readUsage() (u usage) {
	data, _ := readFile(s.usagePath())
	for offset, payload := range frames(data) {
		if offset == 0 && payload[0] == '{' {
			_ = json.Unmarshal(payload, &u) // then a tidying is due
			continue
		}
		u.added += (&decoder{data: string(payload)}).number()
		u.additions++
	}
	u.added += s.uncounted
	if string(u.Project) != s.Project {
		u.Fixed = u.Work
	}
	return u
}

func (s *Store) writeUsage(u usage) {
	u.Format = Format
	if path := s.usagePath(); path != "" {
		_ = replaceFile(path, jsonFrame(u), false) // then the next line tidies again
	}
}

// count notes bytes that this process has put in the store. Other processes learn of them
// while it goes on, and if it is killed.
func (s *Store) count(bytes int64) {
	s.uncounted += bytes
	if s.uncounted >= min(bufferSize, s.toleratedWaste()) {
		s.writeCount()
	}
}

func (s *Store) writeCount() {
	if s.uncounted == 0 {
		return
	}
	var e encoder
	e.number(s.uncounted)
	s.uncounted = 0
	if file, err := createFile(s.usagePath(), unix.O_WRONLY|unix.O_APPEND); err == nil {
		_, _ = file.Write(appendFrame(nil, e.data)) // the hourly tidying counts it in any case
		file.Close()
	}
}

// inBlocks returns what a small file takes on most disks.
func inBlocks(size int64) int64 {
	const block = 4096
	return (size + block - 1) / block * block
}

// IsDue reports whether a tidying may have anything to do.
func (s *Store) IsDue() bool {
	const mostAdditions = 2000
	u := s.readUsage()
	left := time.Until(u.Due)
	switch {
	case len(s.areas()) == 0:
		return false
	case u.Format != Format, u.Scrub, left <= 0, left > longestInterval:
		return true
	case u.added > u.Room, u.additions > mostAdditions:
		return true
	}
	return u.Keep != s.Settings.Keep || u.KeepMax != s.Settings.KeepMax
}
