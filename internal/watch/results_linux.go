package watch

import (
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// The end of a line cannot tell what the line did to a file from what someone saved there while it ran
// on. So at each tick the watch reads the small files that the line has written and closed, git's too.

const (
	// mostResults is doubled for git's files, which it writes after those that it checks out.
	mostResults                 = 128
	largestResult, largestIndex = 256 << 10, 64 << 20
	// A file is read once the line's last call at its path is over, unless it stays open for long.
	callIsOver, longestOpen = 50 * time.Millisecond, time.Second
)

// results are what a line has left at some paths.
type results struct {
	awaited map[string]awaited
	read    map[string]result
}

type awaited struct {
	since time.Time
	// isTaken is set if the line has removed an older file there, or moved it away.
	isTaken bool
}

// A result is a file, or with the zero version its absence.
type result struct {
	version store.Version
	content []byte
}

// await is for a path that the line is about to change.
func (r *results) await(path string, isTaken bool) {
	if r.awaited == nil {
		*r = results{awaited: map[string]awaited{}, read: map[string]result{}}
	}
	most := mostResults
	if _, name, isInGit := strings.Cut(path, "/.git/"); isInGit {
		if strings.Contains(name, "objects/") || strings.HasSuffix(name, ".lock") {
			return
		}
		most *= 2
	}
	if earlier, again := r.awaited[path]; again || len(r.awaited)+len(r.read) < most {
		r.awaited[path] = awaited{time.Now(), isTaken || earlier.isTaken}
	}
}

// readResults reports whether a line has more to be read later.
func (w *Watch) readResults(l *line) (more bool) {
	r := &l.results
	if l.step == nil || (l.scope.IsPart && l.tree != nil) || !l.step.Recorder().Exact {
		return false
	}
	for path, a := range r.awaited {
		isBusy := slices.ContainsFunc(w.pending, func(p *pending) bool { return p.isAt(path) || p.movesFolder })
		if isBusy || time.Since(a.since) < callIsOver {
			continue
		}
		e, err := fsx.EntryAt(path)
		switch {
		case fsx.IsMissing(err) && a.isTaken:
			r.read[path] = result{}
		case err != nil, !l.isWorthReading(e):
		case fsx.HasNoWriter(path):
			if content, ok := readWhole(e); ok {
				r.read[path] = result{store.VersionOf(e), content}
			}
		case time.Since(a.since) < longestOpen:
			continue
		}
		delete(r.awaited, path)
	}
	return len(r.awaited) > 0
}

func (l *line) isWorthReading(e fsx.Entry) bool {
	v := store.VersionOf(e)
	if !v.Mode.IsFile() || v.Size == 0 || v.Linked {
		return false
	}
	if strings.Contains(e.Path, "/.git/") {
		return v.Size <= largestResult || (strings.HasSuffix(e.Path, "/index") && v.Size <= largestIndex)
	}
	return v.Size <= largestResult && !l.step.Recorder().Store().IsRoutinePath(e.Path, v)
}

func readWhole(e fsx.Entry) (content []byte, ok bool) {
	file, err := fsx.OpenFile(e.Dir, e.Name, unix.O_RDONLY)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	content = make([]byte, e.Stat.Size)
	_, err = io.ReadFull(file, content)
	return content, err == nil
}

// revisit is for each target of a call. What the caller's line had left there is about to be out of date.
func (c *call) revisit(t target) {
	isResult := false
	for _, l := range c.lines {
		isResult = isResult || l.results.has(t.Path)
	}
	if !isResult {
		return
	}
	l := c.line()
	if !l.results.has(t.Path) {
		return
	}
	if l.noteIfOvertaken(t.Entry) { // that version is someone else's, and has to be kept
		l.copies.drop(fileKey(t.Stat))
		l.made.cancel(t)
		l.made.forget(t)
	}
	left, wasRead := l.results.read[t.Path]
	delete(l.results.read, t.Path)
	l.results.await(t.Path, wasRead && !left.version.Exists())
}

func (r *results) has(path string) bool {
	_, isRead := r.read[path]
	_, isAwaited := r.awaited[path]
	return isRead || isAwaited
}

// noteIfOvertaken reports whether someone has changed a file since the line left it, and writes that down.
func (l *line) noteIfOvertaken(e fsx.Entry) bool {
	left, wasRead := l.results.read[e.Path]
	now := store.VersionOf(e)
	if !wasRead || !now.Mode.IsFile() || (now.IsUntouched(left.version) && now.Mode == left.version.Mode) {
		return false
	}
	l.open().KeepOvertaken(e, left.version, left.content)
	return true
}

// checkResults is for the end of a line.
func (l *line) checkResults() {
	l.forgetIfFolded()
	for path := range l.results.read {
		if e, err := fsx.EntryAt(path); err == nil {
			l.noteIfOvertaken(e)
		}
	}
}
