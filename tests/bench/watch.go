package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

// watched returns the lab with a project and a state folder of its own, in which
// every line is watched, whoever runs the benchmark.
func (l lab) watched(name string) lab {
	l = l.withState("state-" + name)
	l.work += "-" + name
	l.env = append(l.env, "SAFESH_WATCH=on", "PWD="+l.work,
		"GIT_AUTHOR_NAME=dev", "GIT_AUTHOR_EMAIL=dev@example.invalid", "GIT_COMMITTER_NAME=dev", "GIT_COMMITTER_EMAIL=dev@example.invalid")
	check(os.MkdirAll(l.work, 0o755))
	return l
}

func (l lab) bash(line string) time.Duration { return l.time(lookPath("bash"), "-c", line) }

func (l lab) write(name, text string) { check(os.WriteFile(l.work+"/"+name, []byte(text), 0o644)) }

// plantSources makes a tree of files that are work, 100 in a folder.
func (l lab) plantSources(files, size int) {
	for i := range files {
		if i%100 == 0 {
			check(os.MkdirAll(fmt.Sprintf("%s/tree/%d", l.work, i/100), 0o755))
		}
		l.write(fmt.Sprintf("tree/%d/file-%d.c", i/100, i), strings.Repeat("x", size))
	}
	syscall.Sync()
}

func (l lab) trivial() {
	l = l.watched("trivial")
	l.plantRepository(100)
	l.bash("cp " + lookPath("true") + " unknown")
	bare := side{"safesh with no checkpoint", l.withoutCheckpoints(), []string{l.safesh}}
	stepless := side{"safesh with no step", l, []string{l.withoutSteps().safesh}}
	l.raceWith([]side{l.floor(), stepless, bare}, "a watched line with one trivial program", "at most 2.9x", 1001, func() {}, "./unknown")
}

const (
	findDelete = "find tree -delete"
	rmtree     = `python3 -SIc 'import shutil; shutil.rmtree("tree")'`
	openNull   = `python3 -SIc 'import os
for _ in range(20000): os.close(os.open("/dev/null", os.O_WRONLY))'`
)

// deletions removes files that a checkpoint already holds, as it does any that were there before
// the last line. Files of 1 KB have blocks to free, which takes some disks longer than all else.
func (l lab) deletions() {
	l = l.watched("deletions")
	l.bash("git init -q")
	plant := func(size int) func() {
		return func() {
			l.plantSources(20_000, size)
			l.time(l.safesh, "-c", "touch tree")
		}
	}
	l.race("Python's rmtree of 20,000 files of 1 KB", "at most 1.5x", 5, plant(1000), rmtree)
	l.race("the same of empty files", "", 5, plant(0), rmtree)
	ours, theirs := compare(5,
		func() time.Duration { plant(1000)(); return l.timeUndo() },
		func() time.Duration { syscall.Sync(); return l.bash(findDelete) })
	row("undoing that of 1 KB / deleting them bare", ours, theirs, "")
	l.race("20,000 watched calls that take nothing", "", 7, func() {}, openNull)
}

func (l lab) timeUndo() time.Duration {
	l.time(l.safesh, "-c", findDelete)
	syscall.Sync()
	return l.time(l.safesh, "undo")
}

// query reads from a database, which sqlite3 opens for writing.
func (l lab) query() {
	l = l.watched("query")
	l.bash(`git init -q && sqlite3 app.db 'create table t(a); insert into t select randomblob(1000) from generate_series(1, 50000)'`)
	l.race("a SELECT on a 50 MB database", "at most 2.5x", 301, func() {}, "sqlite3 app.db 'select length(a) from t where rowid = 1'")
}

// growth repeats the deletion and its undo at ten times the size.
func (l lab) growth() {
	l = l.watched("growth")
	var undone [2][]time.Duration
	measure := func(files int, undos *[]time.Duration) func() time.Duration {
		return func() time.Duration {
			l.plantSources(files, 0)
			took := l.time(l.safesh, "-c", findDelete)
			syscall.Sync()
			*undos = append(*undos, l.time(l.safesh, "undo"))
			l.bash(findDelete)
			return took
		}
	}
	large, small := compare(3, measure(200_000, &undone[0]), measure(20_000, &undone[1]))
	row("find -delete of 200,000 files / 20,000", large, small, "about 10x")
	row("undo of 200,000 files / 20,000", median(undone[0]), median(undone[1]), "about 10x")
}

// listener removes a million files in one line. The peak is of safesh, as find needs less.
func (l lab) listener() {
	l = l.watched("listener")
	l.plantSources(1_000_000, 0)
	_, peak := l.timeAndPeak(l.safesh, "-c", findDelete)
	memoryRow("peak memory over 1,000,000 deletions", peak, "under 50 MB")
}

// storm has a program overwrite a file again and again while its children end, and
// counts the times that a signal made that fail.
func (l lab) storm() {
	l = l.watched("storm")
	const tries = "2400"
	for _, program := range []struct{ name, line string }{
		{"bash", "bash storm.sh"},
		{"dash", "dash storm.sh"},
		{"busybox sh", "busybox sh storm.sh"},
		{"Perl", `perl -e '$SIG{CHLD} = sub { 1 while waitpid(-1, 1) > 0 };
			for (1 .. ` + tries + `) { fork or exit; open(my $f, ">", "file") or $failed++ } print $failed + 0'`},
		{"Python", `python3 -SIc 'import os, signal
signal.signal(signal.SIGCHLD, lambda *_: None)
failed = 0
for i in range(` + tries + `):
	os.posix_spawn("/bin/true", ["true"], {})
	open("file", "w").close()
	try: os.unlink("file")
	except InterruptedError: failed += 1
	if i > 8: os.wait()
print(failed)'`},
	} {
		l.write("storm.sh", "i=0 failed=0\nwhile [ $((i += 1)) -le "+tries+" ]; do : & echo x > file || failed=$((failed + 1)); done; echo $failed\n")
		failures := func(shell string) string {
			out, err := l.command(shell, "-c", program.line).Output()
			check(err)
			return strings.TrimSpace(string(out))
		}
		fmt.Printf("%-46s %12s %12s\n", "EINTR in "+tries+" calls by "+program.name, failures(l.safesh), failures(lookPath("bash")))
	}
}
