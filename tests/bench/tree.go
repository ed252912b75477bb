package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"syscall"
	"time"
)

const treeLine = "rm -rf tree"

// plant makes a tree of so many entries: folders of 100, in folders of 100.
func (l lab) plant(entries int) {
	for made, n := 0, 0; made < entries; n++ {
		dir := fmt.Sprintf("%s/tree/%d/%d", l.work, n/100, n%100)
		check(os.MkdirAll(dir, 0o755))
		for made++; made%100 != 0; made++ {
			file, err := os.Create(fmt.Sprintf("%s/file-%d.o", dir, made))
			check(err)
			check(file.Close())
		}
	}
	syscall.Sync()
}

// request has the line stopped, and returns the command that validates it.
func (l lab) request() []string {
	check(os.WriteFile(l.base+"/config.toml", []byte("max_entries = 5000000\n"), 0o644))
	out, _ := l.command(l.safesh, "-c", treeLine).CombinedOutput()
	return []string{l.safesh, "validate", regexp.MustCompile(`validate_rm (\w+)`).FindStringSubmatch(string(out))[1]}
}

func (l lab) tree() {
	const entries = 200_000
	l.plant(entries)
	validate := l.request()
	ours, theirs := compare(31,
		func() time.Duration { return l.time(validate...) },
		func() time.Duration { return l.time(lookPath("du"), "-s", "tree") })
	row("validating 200,000 entries / du -s", ours, theirs, "at most 0.6x")
	l.time(l.safesh, "-c", treeLine) // uses up that approval
	l.time(l.safesh, "undo")

	ours, theirs = compare(3, l.timeApprovedDeletion,
		func() time.Duration {
			defer l.plant(entries)
			return l.time(lookPath("rm"), "-rf", "tree")
		})
	row("the approved, undoable deletion / rm -rf", ours, theirs, "at most 0.2x")
	check(os.RemoveAll(l.work + "/tree"))
}

// timeApprovedDeletion puts the tree back afterwards.
func (l lab) timeApprovedDeletion() time.Duration {
	l.time(l.request()...)
	defer l.time(l.safesh, "undo")
	return l.time(l.safesh, "-c", treeLine)
}

func (l lab) memory() {
	var peak int64
	measure := func(entries int) time.Duration {
		l.plant(entries)
		defer func() { check(os.RemoveAll(l.work + "/tree")) }()
		validate := l.request()
		took, _ := compare(5, func() time.Duration {
			took, used := l.timeAndPeak(validate...)
			peak = max(peak, used)
			return took
		}, func() time.Duration { return 0 })
		return took
	}
	small, large := measure(200_000), measure(2_000_000)
	row("validating 2,000,000 entries / 200,000", large, small, "about 10x")
	memoryRow("peak memory at 2,000,000 entries", peak, "under 50 MB")
}

func (l lab) timeAndPeak(argv ...string) (time.Duration, int64) {
	cmd, start := l.command(argv...), time.Now()
	check(cmd.Run())
	return time.Since(start), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
}

// memoryRow takes the peak as getrusage gives it.
func memoryRow(work string, peak int64, target string) {
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	fmt.Printf("%-46s %9.1f MB %12s %9s  %s\n", work, float64(peak)/1e6, "", "", target)
}
