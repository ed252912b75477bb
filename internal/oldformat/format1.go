package oldformat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"time"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/store"
	"safesh/internal/text"
)

func (p *part) readFormat1(data []byte) {
	first, rest, _ := bytes.Cut(data, []byte("\n"))
	var head struct {
		Version int
		Area    text.Raw
		Until   time.Time
	}
	if json.Unmarshal(first, &head) != nil || head.Version != 1 {
		return
	}
	p.last, _ = strconv.ParseInt(p.stamp, 10, 64)
	made := time.Unix(0, p.last)
	p.madeIn = string(head.Area)
	p.header = store.Header{ID: p.id, Kind: store.Line, Began: made, Keep: head.Until.Sub(made)}
	for line := range bytes.Lines(rest) {
		var root struct {
			Slot, Path text.Raw
			Bytes      int64
		}
		if json.Unmarshal(line, &root) == nil && p.slots[string(root.Slot)] && isEntryPath(string(root.Path)) {
			p.addRoot(string(root.Slot), string(root.Path), root.Bytes)
		}
	}
	p.rows = append(p.rows, &row{part: p, kind: endNote, order: p.last})
}

// addRoot takes from the slot what the record does not say.
func (p *part) addRoot(slot, path string, size int64) {
	r := &row{part: p, kind: removed, id: p.itemName(slot), order: p.last, flags: byGuard | recursive, slot: slot, path: path}
	e, err := fsx.EntryAt(r.slotPath())
	if err != nil {
		return
	}
	r.version = versionOf(e)
	if r.version.Whole {
		r.version.Size = size
		r.version.Disk = size
		r.version.Files = 1
	}
	// A file that was written to since then gets a date which its item does not have, and so is not intact.
	if e.Stat.Mode.IsFile() && p.last < e.Stat.Modified && e.Stat.Modified <= e.Stat.Changed {
		r.version.Modified = p.last
	}
	p.rows = append(p.rows, r)
}

// A logIndex has what only the log says of the lines of format 1.
type logIndex struct {
	// sessions has each by its digest, and kept the entries of each line by its ID.
	sessions map[string]string
	kept     map[string][]journal.Entry
}

func readLog(session string) *logIndex {
	log := &logIndex{map[string]string{places.Digest(session): session}, map[string][]journal.Entry{}}
	entries, _, _ := journal.Read() // a line can do without
	for _, entry := range entries {
		log.sessions[places.Digest(entry.Session)] = entry.Session
		if entry.Event == journal.Kept {
			log.kept[entry.Deletion] = append(log.kept[entry.Deletion], entry)
		}
	}
	return log
}

// describe completes the header of a line that removed path first.
func (log *logIndex) describe(h *store.Header, sessionDigest, path string) {
	h.Session = cmp.Or(log.sessions[sessionDigest], sessionDigest)
	for _, entry := range log.kept[h.ID] {
		if h.Command != "" {
			h.Command += "; "
		}
		h.Command += entry.Command
		h.Dir = cmp.Or(h.Dir, entry.Dir)
	}
	h.Command = cmp.Or(journal.Presentable(h.Command), text.Raw("rm -r "+text.Show(path)))
	h.Dir = cmp.Or(h.Dir, text.Raw(fsx.Parent(path)))
	dir := fsx.Physical(string(h.Dir))
	h.Project = text.Raw(places.ProjectOf(dir))
}
