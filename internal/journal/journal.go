// Package journal is the log: who asked, what was decided and what was removed.
// It is a private file of JSON lines that is only ever appended to. When it is
// full it becomes the previous log, and the one before that is dropped.
package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"safesh/internal/env/state"
	"safesh/internal/text"
)

const (
	version      = 1
	currentName  = "log.jsonl"
	previousName = "log.1.jsonl"
	maxFile      = 4 << 20
	maxText      = 2048 // bytes of a command, a reason or a path
	maxRoots     = 20
)

// An Event is the kind of an entry.
type Event string

// What the gate decides.
const (
	Denied    Event = "denied"
	Stopped   Event = "stopped"
	Validated Event = "validated"
	Approved  Event = "approved"
	Rejected  Event = "rejected"
	Spent     Event = "spent"
)

// What happens to files.
const (
	Kept     Event = "kept"     // removed, and held for undo
	Removed  Event = "removed"  // given to the real rm, with no undo
	Aborted  Event = "aborted"  // approved, but stopped by the rm guard
	Restored Event = "restored" // put back
	Redone   Event = "redone"   // taken away again, after an undo
	Purged   Event = "purged"   // released on request
	Expired  Event = "expired"  // released for its age or for space
)

// An Entry is one line of the log.
type Entry struct {
	// Append fills in these four.
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	User    string    `json:"user"`
	PID     int       `json:"pid"`

	Event   Event  `json:"event"`
	Session string `json:"session,omitempty"`
	Request string `json:"request,omitempty"`
	// Deletion is the ID that undo and purge take.
	Deletion string     `json:"deletion,omitempty"`
	Dir      text.Raw   `json:"dir,omitempty"`
	Command  text.Raw   `json:"command,omitempty"`
	Reason   string     `json:"reason,omitempty"`
	Roots    []text.Raw `json:"roots,omitempty"`
	// Omitted counts the roots that Append left out.
	Omitted int   `json:"omitted,omitempty"`
	Bytes   int64 `json:"bytes,omitempty"`
}

// Append adds an entry to this user's log.
func Append(entry Entry) error {
	return AppendIn(state.DataDir(), entry)
}

// AppendIn is Append for a process whose environment does not name its state.
func AppendIn(dataDir string, entry Entry) error {
	line, err := json.Marshal(entry.complete())
	if err != nil {
		return err
	}
	var failures error
	for _, dir := range state.Folders(dataDir) {
		if err = write(dir, append(line, '\n')); err == nil {
			return nil
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// complete returns the entry as it is stored.
func (e Entry) complete() Entry {
	name, _ := state.Account()
	e.Version = version
	e.Time = time.Now().UTC()
	e.PID = os.Getpid()
	e.User = cmp.Or(name, strconv.Itoa(os.Getuid()))
	e.Command = Presentable(e.Command)
	e.Reason = Presentable(e.Reason)
	e.Session = cut(e.Session, maxText)
	e.Dir = cut(e.Dir, maxText)
	shown := min(len(e.Roots), maxRoots)
	e.Omitted += len(e.Roots) - shown
	e.Roots = slices.Clone(e.Roots[:shown])
	for i, root := range e.Roots {
		e.Roots[i] = cut(root, maxText)
	}
	return e
}

// Presentable returns a command as it may be stored: short, and without evident secrets.
func Presentable[S ~string](command S) S {
	// The first cut only bounds the cost of masking.
	return cut(mask(cut(command, 4*maxText)), maxText)
}

// cut drops the end of a long text. Dropping the middle could part a secret
// from the name that marks it.
func cut[S ~string](s S, limit int) S {
	if len(s) <= limit {
		return s
	}
	return s[:limit] + "..."
}

func write(dir string, line []byte) error {
	if err := state.Claim(dir); err != nil {
		return err
	}
	unlock, err := state.Lock(dir)
	if err != nil {
		return err
	}
	defer unlock()
	path := filepath.Join(dir, currentName)
	if info, err := os.Lstat(path); err == nil && info.Size()+int64(len(line)) >= maxFile {
		if err := os.Rename(path, filepath.Join(dir, previousName)); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !state.Owned(info) {
		return errors.New(path + " belongs to another user")
	}
	// A crash or a full disk may have cut the last line short.
	var last [1]byte
	if _, err := file.ReadAt(last[:], info.Size()-1); err == nil && last[0] != '\n' {
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(line)
	return err
}

// A Reading is the log, or its end.
type Reading struct {
	// Entries has the oldest first.
	Entries []Entry
	// Earlier counts the lines that were not read, and Unreadable those that are
	// damaged or of another version.
	Earlier, Unreadable int
}

// Read returns the whole log, and the number of lines that cannot be read.
func Read() (entries []Entry, unreadable int, err error) {
	reading, err := ReadEnd(math.MaxInt)
	return reading.Entries, reading.Unreadable, err
}

// ReadEnd reads so many lines from the end of each of the log's files.
func ReadEnd(most int) (r Reading, failures error) {
	for _, dir := range state.Folders(state.DataDir()) {
		for _, name := range []string{previousName, currentName} {
			path := filepath.Join(dir, name)
			if info, err := os.Lstat(path); err == nil && state.Owned(info) {
				failures = errors.Join(failures, r.add(path, most))
			}
		}
	}
	slices.SortStableFunc(r.Entries, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	return r, failures
}

func (r *Reading) add(path string, most int) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	start := len(data)
	for n := 0; n < most && start > 0; n++ {
		start = bytes.LastIndexByte(data[:start-1], '\n') + 1
	}
	r.Earlier += bytes.Count(data[:start], []byte("\n"))
	for line := range bytes.Lines(data[start:]) {
		var entry Entry
		if json.Unmarshal(line, &entry) != nil || entry.Version != version {
			r.Unreadable++
		} else {
			r.Entries = append(r.Entries, entry)
		}
	}
	return nil
}
