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

// race times a line under safesh and in bare bash, each time after prepare.
func (l lab) race(rounds int, prepare func(), line string) (ours, theirs time.Duration) {
	return compare(rounds,
		func() time.Duration { prepare(); return l.time(l.safesh, "-c", line) },
		func() time.Duration { prepare(); return l.bash(line) })
}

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
	bash := lookPath("bash")
	c := interleave(1001,
		func() cost { return l.cost(bash, "-c", "./unknown") },
		func() cost { return l.cost(l.safesh, "-c", "./unknown") },
		func() cost { return l.cost(l.parent, "wait", bash, "-c", "./unknown") })
	row("a watched line with one trivial program", c[1].wall, c[0].wall, "at most 2.9x")
	row("  a Go program that only waits for bash", c[2].wall, c[0].wall, "")
}

const (
	findDelete = "find tree -delete"
	rmtree     = `python3 -SIc 'import shutil; shutil.rmtree("tree")'`
)

// deletions removes files that a checkpoint already holds, as it does any that were there before the last line.
func (l lab) deletions() {
	l = l.watched("deletions")
	l.bash("git init -q")
	plant := func() {
		l.plantSources(20_000, 1000)
		l.time(l.safesh, "-c", "touch tree")
	}
	ours, theirs := l.race(7, plant, rmtree)
	row("Python's rmtree of 20,000 files of 1 KB", ours, theirs, "at most 1.5x")
	ours, theirs = compare(7,
		func() time.Duration { plant(); return l.timeUndo() },
		func() time.Duration { syscall.Sync(); return l.bash(findDelete) })
	row("undoing that / deleting them bare", ours, theirs, "")
	ours, theirs = l.race(7, func() {}, `python3 -SIc 'import os
for _ in range(20000): os.close(os.open("/dev/null", os.O_WRONLY))'`)
	row("20,000 watched calls that take nothing", ours, theirs, "")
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
	ours, theirs := l.race(101, func() {}, "sqlite3 app.db 'select length(a) from t where rowid = 1'")
	row("a SELECT on a 50 MB database", ours, theirs, "at most 2.5x")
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
