package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

// A side is one way to run a line.
type side struct {
	name string
	lab  lab
	argv []string
}

// rivals returns the release, and edaywalid/undo if that is on the PATH.
func (l lab) rivals() (sides []side) {
	if l.release != "" {
		sides = append(sides, side{"the release, " + releaseCommit, l.withState("state-release-" + filepath.Base(l.work)), []string{l.release}})
	}
	if undo, err := exec.LookPath("undo"); err == nil {
		sides = append(sides, side{"edaywalid/undo", l, []string{undo, "run", "--", lookPath("bash")}})
	}
	return sides
}

// race times a watched line against bare bash, each time after prepare. Beside them run the
// least that any watch costs, and the rivals.
func (l lab) race(work, target string, rounds int, prepare func(), line string) {
	l.raceWith([]side{l.floor()}, work, target, rounds, prepare, line)
}

func (l lab) floor() side {
	return side{"a Go program that only lets the calls go on", l, []string{l.leastWatch, lookPath("bash")}}
}

func (l lab) withoutCheckpoints() lab {
	check(os.WriteFile(l.base+"/off.toml", []byte("checkpoint = false\n"), 0o644))
	return l.with("SAFESH_CONFIG="+l.base+"/off.toml", "SAFESH_STATE_DIR="+l.base+"/off")
}

// withoutSteps returns a safesh that begins no step before a line, and so takes no checkpoint
// and writes nothing. It still judges the line, and stays as its parent.
func (l lab) withoutSteps() lab {
	const begins = "if scope.MayWrite {"
	l.safesh = buildWithout(trick{file: "internal/run/runner.go", with: begins, without: "if false {"}, l.base+"/stepless")
	return l
}

func (l lab) raceWith(floors []side, work, target string, rounds int, prepare func(), line string) {
	others := slices.Concat(floors, l.rivals())
	var measures []func() cost
	for _, s := range slices.Concat([]side{{"", l, []string{lookPath("bash")}}, {"", l, []string{l.safesh}}}, others) {
		argv := slices.Concat(s.argv, []string{"-c", line})
		measures = append(measures, func() cost { prepare(); return s.lab.cost(argv...) })
	}
	costs := interleave(rounds, measures...)
	plain := costs[0].wall
	row(work, costs[1].wall, plain, target)
	for i, s := range others {
		row("  "+s.name, costs[2+i].wall, plain, "")
	}
}
