package watch

import (
	"io"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// The end of a line cannot tell what the line wrote to a file from what someone saved there while
// it ran on. So at each tick the watch reads the small files that the line has written and closed.

const (
	mostResults, largestResult = 128, 256 << 10
	// mostLooks is how many ticks a file may stay open.
	mostLooks = 5
)

// results are what a line has left in files, by their paths.
type results struct {
	// awaited counts the looks at each file that has yet to be read.
	awaited map[string]int
	read    map[string]result
}

type result struct {
	version store.Version
	content []byte
}

// await is for a path that the line is about to write to.
func (r *results) await(path string) {
	if r.awaited == nil {
		*r = results{awaited: map[string]int{}, read: map[string]result{}}
	}
	if len(r.awaited)+len(r.read) < mostResults && !strings.Contains(path, "/.git/") {
		r.awaited[path] = 0
	}
}

// readResults reports whether a line has more to be read later.
func (w *Watch) readResults(l *line) (more bool) {
	r := &l.results
	if l.step == nil || l.scope.IsPart || !l.step.Recorder().Exact {
		return false
	}
	for path := range r.awaited {
		isBusy := slices.ContainsFunc(w.pending, func(p *pending) bool { return p.isAt(path) || p.movesFolder })
		if isBusy {
			continue
		}
		e, err := fsx.EntryAt(path)
		v := store.VersionOf(e)
		isSmall := err == nil && v.Mode.IsFile() && 0 < v.Size && v.Size <= largestResult
		r.awaited[path]++
		switch {
		case !isSmall, v.Linked, r.awaited[path] > mostLooks, l.step.Recorder().Store().IsRoutinePath(path, v):
			delete(r.awaited, path)
		case fsx.HasNoWriter(path):
			delete(r.awaited, path)
			if content, ok := readWhole(e); ok {
				r.read[path] = result{v, content}
			}
		}
	}
	return len(r.awaited) > 0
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
	delete(l.results.read, t.Path)
	l.results.await(t.Path)
}

func (r *results) has(path string) bool { return r.read[path].version.Exists() }

// noteIfOvertaken reports whether someone has changed a file since the line left it, and writes that down.
func (l *line) noteIfOvertaken(e fsx.Entry) bool {
	left, now := l.results.read[e.Path], store.VersionOf(e)
	if !now.Mode.IsFile() || (now.IsUntouched(left.version) && now.Mode == left.version.Mode) {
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
