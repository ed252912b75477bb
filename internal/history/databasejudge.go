package history

import (
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// A databaseVerdict has paths of the parts of databases, by what a step did to them.
type databaseVerdict struct {
	// logged has the logs that were written to, which is work even if they were empty. spent has
	// those that were played into their databases, and unchanged all parts where that was all.
	logged, spent, unchanged fsx.PathSet
}

func judgeDatabases(s *store.Store, operations []Operation) databaseVerdict {
	v := databaseVerdict{fsx.PathSet{}, fsx.PathSet{}, fsx.PathSet{}}
	var logs []Change
	for _, o := range operations {
		if databaseOf(o.Path) != o.Path {
			logs = append(logs, o.Change)
		}
	}
	databases, spans := databasesIn(s, logs), map[string][]span{}
	for _, o := range slices.Backward(operations) {
		if path := databaseOf(o.Path); databases[path] {
			o.Record = logs[0].Record
			spans[path] = addOlder(spans[path], o.Change)
		}
	}
	for path := range databases {
		v.judge(s, path, spans[path][0])
	}
	return v
}

func (v databaseVerdict) judge(s *store.Store, path string, step span) {
	t := &timeline{store: s, folder: fsx.Parent(path), oldest: step.record}
	before, _ := t.database(step, atStart, path)
	after, _ := t.database(step, atEnd, path)
	isWork := !s.IsRoutinePath(path, after[mainFile])
	_, isWritten := step.changes[path]
	mayBeUnchanged := true
	for part := walFile; part < partCount; part++ {
		log := path + partSuffixes[part]
		v.logged[log] = isWork && after[part].Size > 0
		v.spent[log] = isWritten && after[mainFile].Exists()
		mayBeUnchanged = mayBeUnchanged && after[part].Size == 0
	}
	if mayBeUnchanged && after[mainFile].Exists() && newReplayer(New(s), path).same(before, after) {
		v.unchanged[path] = true
		for changed := range step.changes {
			v.unchanged[changed] = true
			v.spent[changed] = true
		}
	}
}

// onlyPlaysLogIn reports whether a step left the same in the database at a path as it found there.
func (h *History) onlyPlaysLogIn(step Step, path string) bool {
	if !isDatabaseNow(path) {
		return false
	}
	operations, _ := h.Operations(step.Records, path)
	return judgeDatabases(h.Store, operations).unchanged[path]
}
