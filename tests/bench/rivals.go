package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
)

// releaseCommit is the latest release, which shows what a ratio from another machine is here.
const releaseCommit = "bdbb9af"

// build compiles the package in a folder, and copies it into place as an installer would. How a
// binary was written decides the size of its pages in memory, and so a twentieth of a short run.
func build(output, dir string, args ...string) {
	check(os.MkdirAll(filepath.Dir(output), 0o755))
	cmd := exec.Command("go", append([]string{"build", "-o", output + ".built"}, args...)...)
	cmd.Dir = dir
	cmd.Stderr = os.Stderr
	check(cmd.Run())
	check(exec.Command("cp", output+".built", output).Run())
	check(os.Remove(output + ".built"))
}

// buildRelease returns "" in a checkout that lacks its commit.
func buildRelease(base string) string {
	source := base + "/release-source"
	if exec.Command("git", "archive", "-o", source+".tar", releaseCommit).Run() != nil {
		return ""
	}
	check(os.Mkdir(source, 0o755))
	check(exec.Command("tar", "-xf", source+".tar", "-C", source).Run())
	build(base+"/release/safesh", source, ".")
	return base + "/release/safesh"
}

// race times a watched line against bare bash, each time after prepare. Beside them run the
// least that any watch costs, and the release.
func (l lab) race(work, target string, rounds int, prepare func(), line string) {
	bash := lookPath("bash")
	side := func(l lab, argv ...string) func() cost {
		return func() cost { prepare(); return l.cost(argv...) }
	}
	c := interleave(rounds,
		side(l, bash, "-c", line), side(l, l.safesh, "-c", line), side(l, l.leastWatch, bash, "-c", line),
		side(l.withState("state-release-"+filepath.Base(l.work)), cmp.Or(l.release, bash), "-c", line))
	row(work, c[1].wall, c[0].wall, target)
	row("  a Go program that only lets the calls go on", c[2].wall, c[0].wall, "")
	l.releaseRow(c[3], c[0])
}

func (l lab) releaseRow(release, plain cost) {
	if l.release != "" {
		row("  the release, "+releaseCommit, release.wall, plain.wall, "")
	}
}
