package git

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const symbolicPrefix = "ref: "

// Target returns the ref that the value of a symbolic one names, or "".
func Target(value string) string {
	if target, isSymbolic := strings.CutPrefix(value, symbolicPrefix); isSymbolic {
		return target
	}
	return ""
}

// IsNull reports whether an object's name is the one that stands for none.
func IsNull(object string) bool { return strings.Trim(object, "0") == "" }

// PackedRefs are the values in a packed-refs file, by name.
type PackedRefs map[string]string

// ParsePackedRefs reads such a file.
func ParsePackedRefs(data []byte) PackedRefs {
	refs := PackedRefs{}
	for line := range strings.Lines(string(data)) {
		if object, name, ok := strings.Cut(strings.TrimSpace(line), " "); ok && object != "#" {
			refs[name] = object
		}
	}
	return refs
}

// WithoutPackedRefs returns a packed-refs file less some of its refs.
func WithoutPackedRefs(data []byte, goes func(name string) bool) (left []byte) {
	dropping := false
	for line := range strings.Lines(string(data)) {
		if isPeeledTag := line[0] == '^'; !isPeeledTag { // that belongs to the line above
			object, name, _ := strings.Cut(strings.TrimSpace(line), " ")
			dropping = object != "#" && goes(name)
		}
		if !dropping {
			left = append(left, line...)
		}
	}
	return left
}

// A LogEntry is one line of a reflog.
type LogEntry struct {
	// Old and New are all zeros where there was no such ref.
	Old, New string
	// Signature is a name, an address and a time.
	Signature, Message string
}

// ParseLog reads a reflog, whose oldest entry comes first.
func ParseLog(data []byte) (entries []LogEntry) {
	for line := range strings.Lines(string(data)) {
		head, message, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if fields := strings.SplitN(head, " ", 3); len(fields) == 3 {
			entries = append(entries, LogEntry{fields[0], fields[1], fields[2], message})
		}
	}
	return entries
}

// EncodeLog returns a reflog.
func EncodeLog(entries []LogEntry) (data []byte) {
	for _, e := range entries {
		data = fmt.Appendf(data, "%s %s %s", e.Old, e.New, e.Signature)
		if e.Message != "" {
			data = append(append(data, '\t'), e.Message...)
		}
		data = append(data, '\n')
	}
	return data
}

// Next returns an entry by the same person, that moves the ref on from this one.
func (e LogEntry) Next(object, message string, at time.Time) LogEntry {
	person, _, _ := strings.Cut(e.Signature, ">")
	return LogEntry{e.New, object, fmt.Sprintf("%s> %d %s", person, at.Unix(), at.Format("-0700")), message}
}

// Seconds returns the entry's time in Unix seconds, or 0.
func (e LogEntry) Seconds() int64 {
	_, when, _ := strings.Cut(e.Signature, "> ")
	digits, _, _ := strings.Cut(when, " ")
	seconds, _ := strconv.ParseInt(digits, 10, 64)
	return seconds
}

// IsPush reports whether a push made the entry, in the log of a remote-tracking ref.
func (e LogEntry) IsPush() bool { return e.Message == "update by push" }

// IsSwitch reports whether git switch or git checkout made the entry, in the log of HEAD.
func (e LogEntry) IsSwitch() bool { return strings.HasPrefix(e.Message, SwitchMessage) }

// SwitchMessage begins that of such an entry.
const SwitchMessage = "checkout: moving from "

// OnlyAdds reports whether the entry is of a new commit, or of a fetch that replaced none.
func (e LogEntry) OnlyAdds() bool {
	action, _, _ := strings.Cut(e.Message, ": ")
	if strings.HasPrefix(action, "fetch") {
		return strings.HasSuffix(e.Message, ": fast-forward")
	}
	return strings.HasPrefix(action, "commit") && action != "commit (amend)"
}

// Missing returns the entries of one log that another lacks. Git rewrites Old as it drops entries.
func Missing(log, from []LogEntry) (missing []LogEntry) {
	has := map[LogEntry]int{}
	for _, e := range from {
		e.Old = ""
		has[e]++
	}
	for _, e := range log {
		key := e
		key.Old = ""
		has[key]--
		if has[key] < 0 {
			missing = append(missing, e)
		}
	}
	return missing
}
