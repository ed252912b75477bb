package store

// quietName is a file with the header of the latest line that may have written where no
// source could see, and left no record.
const quietName = "quiet"

// NoteQuiet remembers such a line, until the next.
func (s *Store) NoteQuiet(h Header) {
	_ = writeAt(s.homeArea().path(quietName), jsonFrame(h), 0) // it is only a hint
}

// Quiet returns that line, or nil.
func (s *Store) Quiet() *Record {
	data, _ := readFile(s.homeArea().path(quietName))
	if h, ok := decodeHeader(data); ok && h.Format == Format {
		return &Record{Header: h}
	}
	return nil
}
