package git

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
)

// TableList is the file that names the tables of a Stack, in a git folder or a linked worktree's.
const TableList = "reftable/tables.list"

const logPrefix = "logs/"

var errLargeUpdate = errors.New("its refs and logs would take over 16 MiB")

// A Stack has a repository's reftables, oldest first. Its methods speak of the files that
// the same refs and logs would otherwise be, such as refs/heads/main and logs/HEAD.
type Stack []*Reftable

// IsInStack reports whether a Stack takes the place of a file.
func IsInStack(name string) bool {
	switch name {
	case "FETCH_HEAD", "MERGE_HEAD":
		return false
	case "HEAD", "AUTO_MERGE", "BISECT_EXPECTED_REV", "MERGE_AUTOSTASH", "NOTES_MERGE_PARTIAL", "NOTES_MERGE_REF":
		return true
	}
	top, _, isBelow := strings.Cut(name, "/")
	if isBelow {
		return top == "refs" || top == "logs"
	}
	return strings.HasSuffix(name, "_HEAD")
}

// Names lists the files that it has, and some that it no longer has.
func (s Stack) Names() (names []string) {
	for _, t := range s {
		names = slices.AppendSeq(names, maps.Keys(t.refs))
		for ref := range t.logs {
			names = append(names, logPrefix+ref)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// File returns the content of one, or nothing.
func (s Stack) File(name string) []byte {
	if ref, isLog := strings.CutPrefix(name, logPrefix); isLog {
		_, entries := s.log(ref)
		// An entry with no objects only says that the log is there.
		return EncodeLog(slices.DeleteFunc(entries, func(e LogEntry) bool { return IsNull(e.Old + e.New) }))
	}
	for _, t := range slices.Backward(s) {
		if value, has := t.refs[name]; has {
			return []byte(value)
		}
	}
	return nil
}

// log returns a ref's entries, oldest first, and the numbers of their updates.
func (s Stack) log(ref string) (updates []uint64, entries []LogEntry) {
	all := map[uint64]LogEntry{}
	for _, t := range s {
		maps.Copy(all, t.logs[ref])
	}
	maps.DeleteFunc(all, func(_ uint64, e LogEntry) bool { return e == LogEntry{} })
	updates = slices.Sorted(maps.Keys(all))
	for _, update := range updates {
		entries = append(entries, all[update])
	}
	return updates, entries
}

// A record is a key with its kind, and the value as it is stored.
type record struct {
	key   string
	kind  int
	value []byte
}

// NextTable returns one that gives some files other content if it is put on top, and a name for it.
// No content removes a file. A tag that comes back has to be in one of the earlier tables.
func (s Stack) NextTable(files map[string][]byte, earlier Stack, format ObjectFormat) (name string, table []byte, err error) {
	first := uint64(1)
	if len(s) > 0 {
		first += s[len(s)-1].lastUpdate
	}
	last := first
	var refs, logs []record
	for name, content := range files {
		if ref, isLog := strings.CutPrefix(name, logPrefix); isLog {
			records := s.logRecords(ref, ParseLog(content), first)
			logs = append(logs, records...)
			last = max(last, first+uint64(len(records)))
		} else {
			refs = append(refs, earlier.refRecord(name, strings.TrimSpace(string(content))))
		}
	}
	header := tableHeader(format, first, last)
	table, refErr := appendBlock(bytes.Clone(header), len(header), refBlock, refs)
	offsets := make([]byte, footerExtraSize-crc32.Size)
	if len(refs) > 0 && len(logs) > 0 {
		binary.BigEndian.PutUint64(offsets[logOffsetAt:], uint64(len(table)))
	}
	table, logErr := appendBlock(table, len(header), logBlock, logs)
	name = fmt.Sprintf("0x%012x-0x%012x-%08x.ref", first, last, crc32.ChecksumIEEE(table))
	return name, append(table, withChecksum(append(header, offsets...))...), errors.Join(refErr, logErr)
}

func (s Stack) refRecord(name, value string) record {
	r := record{key: name, kind: plainRecord, value: appendVarint(nil, 0)} // it is of the table's first update
	switch {
	case value == "":
		r.kind = deletedRecord
	case Target(value) != "":
		r.kind = symbolicRecord
		r.value = appendText(r.value, Target(value))
	default:
		if i := slices.IndexFunc(s, func(t *Reftable) bool { return t.peeled[value] != "" }); i >= 0 {
			r.kind = peeledRecord
			value += s[i].peeled[value]
		}
		r.value, _ = hex.AppendDecode(r.value, []byte(value)) // it has been read as an object's name
	}
	return r
}

// logRecords deletes a ref's entries from the first that differs, and adds the wanted ones from an update on.
func (s Stack) logRecords(ref string, wanted []LogEntry, first uint64) (records []record) {
	keyOf := func(update uint64) string { return string(binary.BigEndian.AppendUint64([]byte(ref+"\x00"), ^update)) }
	updates, entries := s.log(ref)
	same := 0
	for same < min(len(entries), len(wanted)) && entries[same] == wanted[same] {
		same++
	}
	for _, update := range updates[same:] {
		records = append(records, record{key: keyOf(update), kind: deletedRecord})
	}
	for i, e := range wanted[same:] {
		person, rest, _ := strings.Cut(e.Signature, " <")
		address, when, _ := strings.Cut(rest, "> ")
		var seconds, zone int
		_, _ = fmt.Sscanf(when, "%d %d", &seconds, &zone) // or it has no time
		value, _ := hex.DecodeString(e.Old + e.New)
		value = appendVarint(appendText(appendText(value, person), address), seconds)
		value = appendText(binary.BigEndian.AppendUint16(value, uint16(zone)), e.Message+"\n")
		records = append(records, record{keyOf(first + uint64(i)), plainRecord, value})
	}
	return records
}

// appendBlock puts all the records in one, unless there are none. Git packs them better when it next merges its tables.
func appendBlock(table []byte, headerSize int, blockType byte, records []record) ([]byte, error) {
	if len(records) == 0 {
		return table, nil
	}
	firstRecord := blockHeadSize
	if len(table) == headerSize {
		firstRecord += headerSize
	}
	slices.SortFunc(records, func(a, b record) int { return strings.Compare(a.key, b.key) })
	var body []byte
	for _, r := range records {
		body = appendVarint(appendVarint(body, 0), len(r.key)<<kindBits|r.kind)
		body = append(append(body, r.key...), r.value...)
	}
	body = append(body, 0, 0, byte(firstRecord), 0, 1) // a search has one place to start
	size := firstRecord + len(body)
	if size > maxBlockSize {
		return table, errLargeUpdate
	}
	out := bytes.NewBuffer(binary.BigEndian.AppendUint32(table, uint32(blockType)<<24|uint32(size)))
	if blockType == refBlock {
		return append(out.Bytes(), body...), nil
	}
	deflater := zlib.NewWriter(out)
	_, err := deflater.Write(body)
	err = errors.Join(err, deflater.Close())
	return out.Bytes(), err
}
