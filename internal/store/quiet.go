package store

import (
	"encoding/json"

	"golang.org/x/sys/unix"
)

// quietName is a file with the header of the latest line that may have written where no
// source could see, and left no record.
const quietName = "quiet"

// NoteQuiet remembers such a line, until the next.
func (s *Store) NoteQuiet(h Header) {
	payload, _ := json.Marshal(h) // it has only strings, numbers and times
	if file, err := createFile(s.homeArea().path(quietName), unix.O_WRONLY); err == nil {
		_, _ = file.Write(appendFrame(nil, payload)) // it is only a hint
		file.Close()
	}
}

// Quiet returns that line, or nil.
func (s *Store) Quiet() *Record {
	data, _ := readFile(s.homeArea().path(quietName))
	var r Record
	if payload, ok := readFrame(data); !ok || json.Unmarshal(payload, &r.Header) != nil || r.Format != Format {
		return nil
	}
	return &r
}
