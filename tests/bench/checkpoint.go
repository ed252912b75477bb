package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// scanOnly keeps the monitor from starting, so that each checkpoint is a scan.
	scanOnly  = "SAFESH_TEST_MONITOR=never"
	unwatched = "SAFESH_WATCH=off"
)

// A cost is the time that a command took by the clock, and that it and its children took of the CPUs.
type cost struct{ wall, cpu time.Duration }

func (l lab) cost(argv ...string) cost {
	cmd, start := l.command(argv...), time.Now()
	check(cmd.Run())
	return cost{time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
}

// interleave is compare for any number of measurements. Each round has another order, as one
// that follows much work finds the processor's caches cold.
func interleave(rounds int, measures ...func() cost) (medians []cost) {
	walls, cpus := make([][]time.Duration, len(measures)), make([][]time.Duration, len(measures))
	r := rand.New(rand.NewPCG(1, 1))
	for range rounds {
		for _, i := range r.Perm(len(measures)) {
			c := measures[i]()
			walls[i] = append(walls[i], c.wall)
			cpus[i] = append(cpus[i], c.cpu)
		}
	}
	for i := range measures {
		medians = append(medians, cost{median(walls[i]), median(cpus[i])})
	}
	return medians
}

func costRows(work string, ours, theirs cost, target string) {
	row(work, ours.wall, theirs.wall, target)
	row("  in CPU time", ours.cpu, theirs.cpu, "")
}

func (l lab) with(env ...string) lab {
	l.env = slices.Concat(l.env, env)
	return l
}

// plantRepository commits so many files of about 4 KB of words, 12 in a folder, as in
// the sources of Go or Linux.
func (l lab) plantRepository(files int) {
	r := rand.New(rand.NewPCG(1, 1))
	for i := range files {
		folder := i / 12
		name := fmt.Sprintf("src/%d/%d/%d/file-%d.c", folder/400, folder/20%20, folder%20, i)
		var text strings.Builder
		for range r.IntN(1000) {
			fmt.Fprintf(&text, "word%d ", r.IntN(1000))
		}
		check(os.MkdirAll(filepath.Dir(l.work+"/"+name), 0o755))
		l.write(name, text.String())
	}
	// Git distrusts the times of files that are as young as its index.
	l.bash("git init -q && sleep 1 && git -c core.bigFileThreshold=0 -c core.compression=1 add -A && git -c gc.auto=0 commit -qm first && git repack -qd")
	syscall.Sync()
}

const editLine = "date +%N > src/0/0/0/file-0.c"

// settle runs lines until the project is all copied, which each does for three seconds at most.
func (l lab) settle() {
	for range 20 {
		l.cost(l.safesh, "-c", editLine)
	}
}

// line measures a line that writes to one file, with its checkpoints before and after.
// The other tools make one checkpoint of the same edit.
func (l lab) line() {
	stepless, scanner := l.withoutSteps().safesh, l.base+"/scanner"
	build(scanner, ".", "./tests/bench/testdata/scanner")
	for _, files := range []int{1_000, 10_000, 80_000} {
		l := l.watched(fmt.Sprint("line", files))
		l.plantRepository(files)
		shadow := l.with("GIT_DIR="+l.work+"-shadow", "GIT_WORK_TREE="+l.work)
		shadow.bash("git init -q && git -c core.bigFileThreshold=0 add -A")
		l.settle()
		edit := func(env ...string) func() cost {
			return func() cost { return l.with(env...).cost(l.safesh, "-c", editLine) }
		}
		scanning := l.withState(fmt.Sprint("scan", files)).with(scanOnly)
		scanning.settle()
		c := interleave(min(101, 2_000_000/files)|1,
			func() cost { return l.cost(lookPath("git"), "--no-optional-locks", "status") },
			edit(), edit(unwatched), edit(scanning.env...), edit(append(scanning.env, unwatched)...),
			edit(append(l.withoutCheckpoints().env, unwatched)...),
			func() cost { return shadow.cost(lookPath("bash"), "-c", editLine+"; git add -A; git write-tree") },
			func() cost { return l.cost(l.parent, "wait", lookPath("bash"), "-c", editLine) },
			func() cost { return l.with(unwatched).cost(stepless, "-c", editLine) },
			edit(l.withoutCheckpoints().env...),
			func() cost { return l.cost(scanner, fmt.Sprint(files)) })
		target := map[int]string{10_000: "at most 0.2x", 80_000: "at most 0.05x"}[files]
		row(fmt.Sprintf("a watched edit in %d files / git status", files), c[1].wall, c[0].wall, target)
		row("  unwatched", c[2].wall, c[0].wall, target)
		costRows("  watched, with no monitor", c[3], c[0], "at most 0.9x")
		row("  unwatched, with no monitor", c[4].wall, c[0].wall, "at most 0.9x")
		row("  watched, with no checkpoint", c[9].wall, c[0].wall, "")
		row("  unwatched, with no checkpoint", c[5].wall, c[0].wall, "")
		row("  unwatched, with no step", c[8].wall, c[0].wall, "")
		row("  a shadow git repository", c[6].wall, c[0].wall, "")
		row("  a Go program that only waits for bash", c[7].wall, c[0].wall, "")
		row("  a Go program that only stats each file once", c[10].wall, c[0].wall, "")
		if files == 80_000 {
			l.typedEdits()
		}
		l.jj()
		check(os.RemoveAll(l.work))
	}
}

// jj measures a snapshot by Jujutsu, if that is on the PATH.
func (l lab) jj() {
	jj, err := exec.LookPath("jj")
	if err != nil {
		return
	}
	l.time(jj, "git", "init")
	l.time(jj, "status")
	ours, theirs := compare(11,
		func() time.Duration { return l.bash(editLine + "; " + jj + " status") },
		func() time.Duration { return l.time(lookPath("git"), "--no-optional-locks", "status") })
	row("  jj status", ours, theirs, "")
}

// large measures a scan of a project that has not changed, at two sizes.
func (l lab) large() {
	var peak int64
	scan := func(files int) func() time.Duration {
		l := l.watched(fmt.Sprint("large", files)).with(unwatched, scanOnly)
		l.plantRepository(files)
		l.settle()
		return func() time.Duration {
			took, used := l.timeAndPeak(l.safesh, "-c", editLine)
			peak = max(peak, used)
			return took
		}
	}
	large, small := compare(11, scan(180_000), scan(18_000))
	row("a line in 180,000 files / 18,000", large, small, "about 10x")
	memoryRow("  peak memory", peak, "under 100 MB")
}

// first measures a project's first checkpoint against what agents do for undo: they add
// the project to a git repository of their own.
func (l lab) first() {
	l = l.watched("first").with(scanOnly)
	l.plantRepository(10_000)
	state, shadow := l.base+"/state-first", l.base+"/shadow"
	inShadow := l.with("GIT_DIR="+shadow, "GIT_WORK_TREE="+l.work)
	clean := func(dir string) {
		check(os.RemoveAll(dir))
		syscall.Sync()
	}
	c := interleave(5,
		func() cost { clean(state); return l.cost(l.safesh, "-c", "touch src") },
		func() cost { clean(shadow); return inShadow.cost(lookPath("bash"), "-c", "git init -q && git add -A") })
	costRows("the first line in 10000 files / git add -A", c[0], c[1], "at most 0.2x")
	// The links to git's packs take no room.
	ours, theirs := l.diskUsed(state+"/store/history/packs", state+"/store/history/checkpoints"), l.diskUsed(shadow)
	fmt.Printf("%-46s %9.1f MB %9.1f MB %8.2fx\n", "  on disk", ours/1e6, theirs/1e6, ours/theirs)
}

func (l lab) diskUsed(dirs ...string) (bytes float64) {
	for _, dir := range dirs {
		check(filepath.Walk(dir, func(_ string, info os.FileInfo, err error) error {
			if err == nil {
				bytes += float64(info.Sys().(*syscall.Stat_t).Blocks * 512)
			}
			return err
		}))
	}
	return bytes
}
