package keep

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// SQLite plays whatever log it finds beside a database into it, and does not check that
// they belong together. So undo treats a database and its sidecars as one file.

// A log holds pages of its database. The index only says where they are in the log.
const (
	walSuffix, journalSuffix = "-wal", "-journal"
	indexSuffix              = "-shm"
	indexUnit                = 32 << 10
)

var (
	sidecarSuffixes = [...]string{walSuffix, journalSuffix, indexSuffix}
	// A log begins so even if its database is encrypted.
	logMagics = [...]string{"\x37\x7f\x06\x82", "\x37\x7f\x06\x83", "\xd9\xd5\x05\xf9"}

	errOtherDatabase = changedError("it is a log of a database that has been changed since")
	errLogChanged    = changedError("its log has been changed since that line")
)

// A changedError is ErrChanged in other words.
type changedError string

func (e changedError) Error() string { return string(e) }
func (changedError) Unwrap() error   { return ErrChanged }

// databaseOf goes by the name alone, and returns "" if that is no sidecar's.
func databaseOf(path string) string {
	for _, suffix := range sidecarSuffixes {
		if database, ok := strings.CutSuffix(path, suffix); ok {
			return database
		}
	}
	return ""
}

// isIdleSidecar reports whether a file is an index or an empty log. Neither holds any data.
func isIdleSidecar(e fsx.Entry) bool {
	isIndex := strings.HasSuffix(e.Path, indexSuffix) && e.Stat.Size%indexUnit == 0
	return e.Stat.Mode.IsFile() && (isIndex || e.Stat.Size == 0 && databaseOf(e.Path) != "")
}

func holdsLog(path string) bool {
	file, err := fsx.OpenFile(fsx.Cwd, path, unix.O_RDONLY)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [4]byte
	_, err = io.ReadFull(file, magic[:])
	return err == nil && slices.Contains(logMagics[:], string(magic[:]))
}

// isSpentLog reports whether a program has removed a log from a database that stays.
func isSpentLog(op *Op) bool {
	database := databaseOf(op.path)
	return database != "" && !op.flags.Has(ByGuard) && fsx.Exists(database) && (op.slot == "" || holdsLog(op.slotPath()))
}

// isLog reports whether a change brings back one.
func (c *Change) isLog() bool {
	return c.kind < takeAway && c.source != "" && databaseOf(c.Path) != "" && holdsLog(c.source)
}

// postponeNewLogs makes later versions of the sidecars that the line itself made for an
// older database, which comes back as it was before them.
func postponeNewLogs(made, older []*Change) {
	if len(made) == 0 {
		return
	}
	databases := fsx.PathSet{}
	for _, c := range older {
		databases[c.Path] = !c.IsDir
	}
	for _, c := range made {
		c.Later = c.Later || databases[databaseOf(c.Path)]
	}
}

// withLogs adds to the chosen databases the logs that they had, and the sidecars that
// the line put beside them.
func (l *Line) withLogs(chosen []*Change) []*Change {
	paths := fsx.PathSet{}
	for _, c := range chosen {
		paths[c.Path] = paths[c.Path] || !c.Later && !c.IsDir
	}
	var beside []*Change
	for _, c := range l.Changes() {
		leaves := c.kind == moveBack || c.kind == takeAway
		switch {
		case c.Later:
		case leaves && paths[databaseOf(c.source)] && !slices.Contains(chosen, c):
			chosen = append(chosen, c)
		case paths[databaseOf(c.Path)]:
			beside = append(beside, c)
		}
	}
	for _, c := range chosen {
		for _, suffix := range sidecarSuffixes {
			if c.inner && paths[c.Path] {
				beside = append(beside, l.Touching(c.Path+suffix)...)
			}
		}
	}
	for _, c := range beside {
		if !paths[c.Path] && !c.Later && c.isLog() {
			chosen = append(chosen, c)
		}
	}
	return chosen
}

// checkDatabases finds the sidecars that must make way, and lets a database and its
// logs share their conflicts.
func (p *planner) checkDatabases() {
	var sidecars []*step
	for _, st := range p.steps {
		if databaseOf(st.Path) != "" {
			sidecars = append(sidecars, st)
		}
	}
	for _, st := range p.steps {
		if st.conflict == nil && !st.needless && !st.IsDir && st.kind != takeAway {
			p.findStrays(st, sidecars)
		}
	}
	logs := slices.DeleteFunc(slices.Clone(sidecars), func(st *step) bool { return !st.isLog() && !holdsLog(st.spot) })
	databases := map[string][]*step{}
	for _, log := range logs {
		databases[databaseOf(log.Path)] = nil
	}
	for _, st := range p.steps {
		if steps, has := databases[st.Path]; has {
			databases[st.Path] = append(steps, st)
		}
	}
	for _, log := range logs {
		database := databases[databaseOf(log.Path)]
		if len(database) == 0 && log.conflict == nil && log.isLog() && p.isOtherDatabase(log) {
			log.conflict = errOtherDatabase
		}
		for _, st := range database {
			if st.conflict == nil && log.conflict != nil {
				st.conflict = errLogChanged
			}
		}
	}
	for _, sidecar := range sidecars {
		hindered := slices.ContainsFunc(databases[databaseOf(sidecar.Path)], func(st *step) bool { return st.conflict != nil })
		if hindered && sidecar.conflict == nil {
			sidecar.conflict = errOtherDatabase
		}
	}
}

// isOtherDatabase reports whether a log would come back beside a database that stays,
// and is no longer the one that it was taken from.
func (p *planner) isOtherDatabase(log *step) bool {
	now, err := p.cursor.Stat(databaseOf(log.Path))
	if p.force || err != nil {
		return false
	}
	database := databaseOf(log.Path)
	changedByLine := slices.ContainsFunc(p.line.Changes(), func(c *Change) bool { return c.Path == database && !c.Later })
	since := cmp.Or(p.line.ended, p.line.Time.UnixNano())
	return changedByLine || max(now.Born, now.Modified) > since && !p.line.returned[database]
}

// findStrays notes the sidecars that are newer than a step's file, and that no step
// sees to. They may be at its place, or where it has been moved to.
func (p *planner) findStrays(st *step, sidecars []*step) {
	switch {
	case st.spot != "":
		st.strays = p.straysBeside(st, st.spot, sidecars)
	case st.kind == rewrite && st.file.path != "":
		for _, path := range p.straysBeside(st, st.file.path, sidecars) {
			st.lateStrays = append(st.lateStrays, st.Path+path[len(st.file.path):])
		}
	}
	if st.kind == moveBack && !st.stored {
		st.strays = append(st.strays, p.straysBeside(st, st.source, sidecars)...)
	}
}

func (p *planner) straysBeside(st *step, database string, sidecars []*step) (strays []string) {
	if !p.hasSidecars(database) {
		return nil
	}
	seenTo := func(path string) bool {
		return p.leaving[path] || slices.ContainsFunc(sidecars, func(other *step) bool {
			return other.spot == path || other.kind == rewrite && other.file.path == path
		})
	}
	for _, path := range []string{database + walSuffix, database + journalSuffix} {
		log, err := p.cursor.Stat(path)
		stamp := max(log.Born, log.Modified)
		if st.kind == bringBack && !st.occupied && log.Born != 0 {
			stamp = log.Born // whoever has the kept file open goes on writing to its log
		}
		isNew := stamp > p.line.Time.UnixNano()
		if err != nil || !isNew || seenTo(path) || p.line.returned[path] || !holdsLog(path) {
			continue
		}
		strays = append(strays, path)
		if p.line.ended != 0 && log.Modified > p.line.ended && !p.force && !st.op.flags.Has(ByHook) {
			st.conflict = &fs.PathError{Op: "swap", Path: path, Err: ErrChanged}
		}
	}
	if index := database + indexSuffix; len(strays) > 0 && !seenTo(index) {
		strays = append(strays, index)
	}
	return strays
}

// hasSidecars reads each folder once, which is cheaper than to look beside each file.
func (p *planner) hasSidecars(path string) bool {
	if dir := fsx.Parent(path); !p.listed[dir] {
		p.listed[dir] = true
		names, err := fsx.List(fsx.Cwd, dir)
		p.databases[dir] = err != nil && !fsx.IsMissing(err)
		for _, name := range names {
			if database := databaseOf(name); database != "" {
				p.databases[fsx.Join(dir, database)] = true
			}
		}
	}
	return p.databases[path] || p.databases[fsx.Parent(path)]
}

// clearStrays keeps sidecars aside. It comes before their database is touched, so that a
// kill leaves no old database beside a new log.
func (r *restorer) clearStrays(st *step, paths []string) error {
	for _, path := range paths {
		e, err := r.entryAt(&r.to, path)
		if errors.Is(err, unix.ENOENT) {
			continue
		}
		if err == nil {
			err = r.keepAside(e, st)
		}
		if err != nil {
			return err
		}
		r.Displaced = append(r.Displaced, path)
	}
	return nil
}
