// Bench measures safesh against the plain tool for the same work, in one run,
// and prints each result as a ratio. Run it from the top of the checkout:
//
//	go run ./tests/bench [NAME...]
//
// It works, and deletes, only inside a temporary folder of its own.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"
)

// A lab is a temporary home, and the binary under test.
type lab struct {
	base, work, safesh string
	// parent is a Go program that does nothing but start bash, and leastWatch one that also
	// answers its calls. release may be "".
	parent, leastWatch, release string
	env                         []string
}

var benchmarks = []struct {
	name string
	run  func(lab)
}{
	{"start", lab.start}, {"guard", lab.guard}, {"script", lab.script}, {"prompt", lab.prompt}, {"output", lab.output}, {"tree", lab.tree}, {"memory", lab.memory},
	{"store", lab.store}, {"trivial", lab.trivial}, {"deletions", lab.deletions}, {"growth", lab.growth}, {"query", lab.query},
	{"line", lab.line}, {"first", lab.first}, {"large", lab.large}, {"run", lab.run}, {"list", lab.list},
	{"cc", lab.cc}, {"configure", lab.configure}, {"go", lab.goBuild}, {"checkout", lab.checkout}, {"npm", lab.npm},
	{"listener", lab.listener}, {"storm", lab.storm}, {"tricks", lab.tricks},
}

func main() {
	base, err := os.MkdirTemp("", "safesh-bench-")
	check(err)
	defer os.RemoveAll(base)
	l := lab{base: base, work: base + "/home/work", safesh: base + "/safesh", parent: base + "/parent"}
	l.env = []string{
		"PATH=/usr/bin:/bin", "LANG=C.UTF-8", "TERM=xterm", "HOME=" + base + "/home", "PWD=" + l.work, "SAFESH_STATE_DIR=" + base + "/state",
		"SAFESH_CONFIG=" + base + "/config.toml",
	}
	check(os.MkdirAll(l.work, 0o755))
	l.leastWatch = base + "/listener"
	l.release = buildRelease(base)
	build(l.safesh, ".", ".")
	build(l.parent, ".", "./tests/bench/testdata/parent")
	build(l.leastWatch, ".", "./tests/bench/testdata/listener")
	fmt.Printf("%-46s %12s %12s %9s  %s\n", "work (medians)", "safesh", "plain", "result", "target")
	for _, benchmark := range benchmarks {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], benchmark.name) {
			benchmark.run(l)
		}
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func (l lab) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = l.work, l.env
	return cmd
}

// time runs a command, which must succeed.
func (l lab) time(argv ...string) time.Duration {
	cmd := l.command(argv...)
	start := time.Now()
	check(cmd.Run())
	return time.Since(start)
}

// compare alternates two measurements, so that both meet the same noise.
func compare(rounds int, ours, theirs func() time.Duration) (time.Duration, time.Duration) {
	var a, b []time.Duration
	for range rounds {
		a, b = append(a, ours()), append(b, theirs())
	}
	return median(a), median(b)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func row(work string, ours, theirs time.Duration, target string) {
	fmt.Printf("%-46s %9.2f ms %9.2f ms %8.2fx  %s\n", work, ours.Seconds()*1e3, theirs.Seconds()*1e3, float64(ours)/float64(theirs), target)
}

func lookPath(name string) string {
	path, err := exec.LookPath(name)
	check(err)
	return path
}

func (l lab) start() {
	floor := side{"a Go program that only becomes bash", l, []string{l.parent, "exec", lookPath("bash")}}
	const main, atOnce = "func main() {", "import \"syscall\"\nfunc main() { _ = syscall.Exec(os.Args[1], os.Args[1:], os.Environ())"
	idle := buildWithout(trick{file: "main.go", with: main, without: atOnce}, l.base+"/idle")
	loaded := side{"safesh, if it did so once it is loaded", l, []string{idle, lookPath("bash")}}
	l.raceWith([]side{floor, loaded}, "safesh -c true / bash -c true", "at most 2.4x", 1001, func() {}, "true")
}

func (l lab) guard() {
	l.time(l.safesh, "-c", "true") // makes the guard's link
	remove := func(rm string) func() time.Duration {
		return func() time.Duration {
			check(os.WriteFile(l.work+"/file", nil, 0o644))
			return l.time(rm, "-f", "file")
		}
	}
	ours, theirs := compare(1001, remove(l.base+"/state/bin/rm"), remove(lookPath("rm")))
	row("rm -f file through the guard / rm", ours, theirs, "at most 3x")
}
