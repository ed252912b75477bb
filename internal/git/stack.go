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

// Err says whether anything that has been read was damaged.
func (s Stack) Err() error {
	if slices.ContainsFunc(s, func(t *Reftable) bool { return t.isDamaged }) {
		return errReftable
	}
	return nil
}

// Names lists the files that begin with a prefix, and some that it no longer has.
func (s Stack) Names(prefix string) (names []string) {
	ofLogs, isLog := strings.CutPrefix(prefix, logPrefix)
	for _, t := range s {
		for r := range t.withPrefix(refBlock, prefix) {
			names = append(names, r.key)
		}
		if isLog || prefix == "" {
			for r := range t.withPrefix(logBlock, ofLogs) {
				names = append(names, logPrefix+r.key[:len(r.key)-updateKeySize])
			}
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
		if r, has := t.ref(name); has {
			return []byte(r.value)
		}
	}
	return nil
}

// log returns a ref's entries, oldest first, and their keys.
func (s Stack) log(ref string) (keys []string, entries []LogEntry) {
	all := map[string]LogEntry{}
	for _, t := range s {
		for r := range t.withPrefix(logBlock, ref+"\x00") {
			all[r.key] = r.entry
		}
	}
	maps.DeleteFunc(all, func(_ string, e LogEntry) bool { return e == LogEntry{} }) // which is a deleted one
	keys = slices.Sorted(maps.Keys(all))
	slices.Reverse(keys)
	for _, key := range keys {
		entries = append(entries, all[key])
	}
	return keys, entries
}

// An encoded is a record's key with its kind, and its value as it is stored.
type encoded struct {
	key   string
	kind  int
	value []byte
}

// NextTable returns one that gives some files other content if it is put on top, and a name for it.
// No content removes a file. A tag that comes back has to be in one of the earlier tables.
func (s Stack) NextTable(files map[string][]byte, earlier Stack, format ObjectFormat) (name string, table []byte, err error) {
	first := uint64(1)
	if len(s) > 0 {
		first += s[len(s)-1].lastUpdate()
	}
	last := first
	var refs, logs []encoded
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
		binary.BigEndian.PutUint64(offsets[logsAt:], uint64(len(table)))
	}
	table, logErr := appendBlock(table, len(header), logBlock, logs)
	name = fmt.Sprintf("0x%012x-0x%012x-%08x.ref", first, last, crc32.ChecksumIEEE(table))
	return name, append(table, withChecksum(append(header, offsets...))...), errors.Join(refErr, logErr, s.Err())
}

func (s Stack) refRecord(name, value string) encoded {
	r := encoded{key: name, kind: plainRecord, value: appendVarint(nil, 0)} // it is of the table's first update
	switch {
	case value == "":
		r.kind = deletedRecord
	case Target(value) != "":
		r.kind = symbolicRecord
		r.value = appendText(r.value, Target(value))
	default:
		for _, t := range s {
			if tag, _ := t.ref(name); tag.value == value && tag.peeled != "" {
				r.kind = peeledRecord
				value += tag.peeled
			}
		}
		r.value, _ = hex.AppendDecode(r.value, []byte(value)) // it has been read as an object's name
	}
	return r
}

// logRecords deletes a ref's entries from the first that differs, and adds the wanted ones from an update on.
func (s Stack) logRecords(ref string, wanted []LogEntry, first uint64) (records []encoded) {
	keyOf := func(update uint64) string { return string(binary.BigEndian.AppendUint64([]byte(ref+"\x00"), ^update)) }
	keys, entries := s.log(ref)
	same := 0
	for same < min(len(entries), len(wanted)) && entries[same] == wanted[same] {
		same++
	}
	for _, key := range keys[same:] {
		records = append(records, encoded{key: key, kind: deletedRecord})
	}
	for i, e := range wanted[same:] {
		person, rest, _ := strings.Cut(e.Signature, " <")
		address, when, _ := strings.Cut(rest, "> ")
		var seconds, zone int
		_, _ = fmt.Sscanf(when, "%d %d", &seconds, &zone) // or it has no time
		value, _ := hex.DecodeString(e.Old + e.New)
		value = appendVarint(appendText(appendText(value, person), address), seconds)
		value = appendText(binary.BigEndian.AppendUint16(value, uint16(zone)), e.Message+"\n")
		records = append(records, encoded{keyOf(first + uint64(i)), plainRecord, value})
	}
	return records
}

// appendBlock puts all the records in one, unless there are none. Git packs them better when it next merges its tables.
func appendBlock(table []byte, headerSize int, blockType byte, records []encoded) ([]byte, error) {
	if len(records) == 0 {
		return table, nil
	}
	firstRecord := blockHeadSize
	if len(table) == headerSize {
		firstRecord += headerSize
	}
	slices.SortFunc(records, func(a, b encoded) int { return strings.Compare(a.key, b.key) })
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
	table = binary.BigEndian.AppendUint32(table, uint32(blockType)<<24|uint32(size))
	if blockType != refBlock {
		body = Deflated(body)
	}
	return append(table, body...), nil
}

// Deflated compresses as git does, in a block of logs and in the patch of a binary file.
func Deflated(content []byte) []byte {
	var out bytes.Buffer
	deflater := zlib.NewWriter(&out)
	_, _ = deflater.Write(content) // a buffer takes all
	_ = deflater.Close()
	return out.Bytes()
}
