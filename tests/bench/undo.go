package main

import (
	"regexp"
	"syscall"
	"time"
)

// run measures the diff and the undo of a run that changed 1,000 of 10,000 files.
func (l lab) run() {
	l = l.watched("run")
	l.plantRepository(10_000)
	l.settle()
	const change = `files=(src/*/*/*/*); for f in "${files[@]::1000}"; do echo more >> $f; done`
	var id string
	act := func() {
		out, err := l.command(l.safesh, "wrap", "--", "python3", "-SIc", "import subprocess, sys; subprocess.run(sys.argv[1:])", "bash", "-c", change).CombinedOutput()
		check(err)
		id = regexp.MustCompile(`safesh undo (\w+)`).FindStringSubmatch(string(out))[1]
		syscall.Sync()
	}
	act()
	ours, theirs := compare(11,
		func() time.Duration { return l.time(l.safesh, "diff", id) },
		func() time.Duration { return l.time(lookPath("git"), "diff") })
	row("the diff of a run in 1,000 files / git diff", ours, theirs, "at most 1x")
	l.time(l.safesh, "undo", id)
	ours, theirs = compare(11,
		func() time.Duration { act(); return l.time(l.safesh, "undo", id) },
		func() time.Duration { act(); return l.time(lookPath("git"), "checkout", "-q", ".") })
	row("its undo / git checkout", ours, theirs, "at most 1x")
}

// list measures what it takes to list a very large step.
func (l lab) list() {
	l = l.watched("list")
	l.plantSources(100_000, 10)
	l.time(l.safesh, "-c", findDelete)
	_, peak := l.timeAndPeak(l.safesh, "list")
	memoryRow("list after a step that deleted 100,000 files", peak, "under 30 MB")
	_, peak = l.timeAndPeak(l.safesh, "undo")
	memoryRow("the undo of that step", peak, "")
}
