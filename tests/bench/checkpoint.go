package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// scanOnly keeps the monitor from starting, so that each checkpoint is a scan.
const scanOnly = "SAFESH_TEST_MONITOR=never"

// A cost is the time that a command took by the clock, and that it and its children took of the CPUs.
type cost struct{ wall, cpu time.Duration }

func (l lab) cost(argv ...string) cost {
	cmd, start := l.command(argv...), time.Now()
	cmd.Stderr = os.Stderr
	check(cmd.Run())
	return cost{time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
}

// interleave is compare for any number of measurements.
func interleave(rounds int, measures ...func() cost) (medians []cost) {
	walls, cpus := make([][]time.Duration, len(measures)), make([][]time.Duration, len(measures))
	for range rounds {
		for i, measure := range measures {
			c := measure()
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

// line measures a line that writes to one file, with its checkpoints before and after.
func (l lab) line() {
	check(os.WriteFile(l.base+"/off.toml", []byte("checkpoint = false\n"), 0o644))
	for _, files := range []int{1_000, 10_000, 80_000} {
		l := l.watched(fmt.Sprint("line", files)).with(scanOnly)
		l.plantRepository(files)
		edit := func(in lab) func() cost {
			return func() cost { return in.cost(l.safesh, "-c", "date +%N > src/0/0/0/file-0.c") }
		}
		unwatched := l.with("SAFESH_WATCH=off")
		unchecked := unwatched.withState(fmt.Sprint("off", files)).with("SAFESH_CONFIG=" + l.base + "/off.toml")
		for range 20 { // each copies for three seconds at most
			edit(l)()
		}
		c := interleave(min(101, 2_000_000/files)|1,
			func() cost { return l.cost(lookPath("git"), "--no-optional-locks", "status") }, edit(l), edit(unwatched), edit(unchecked))
		costRows(fmt.Sprintf("a watched edit in %d files / git status", files), c[1], c[0], "at most 1x")
		costRows("the same, unwatched", c[2], c[0], "at most 1x")
		costRows("the same, with no checkpoint either", c[3], c[0], "")
		check(os.RemoveAll(l.work))
	}
}

// first measures a project's first checkpoint against what agents do for undo: they add
// the project to a git repository of their own.
func (l lab) first() {
	l = l.watched("first").with("SAFESH_WATCH=off", scanOnly)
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
	costRows("the first line in 10000 files / git add -A", c[0], c[1], "at most 1x")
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
