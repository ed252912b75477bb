package tests

import (
	"fmt"
	"strings"
	"testing"
)

// A package that imports nothing is compiled quickly, even with an empty cache.
func TestGoBuildUnderTheWatch(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t).with("CLAUDECODE=1")
	w.write("go.mod", "module app\n")
	w.write("app.go", "package app\n\nconst Answer = 42\n")
	build := need(t, "go") + " build -o app.a ."
	if r := w.sh(build + " && echo 'var More int' >> app.go && " + build + " && " + need(t, "go") + " clean -cache").wantStatus(0); r.stderr != "" {
		t.Error(r)
	}
	w.wantPresent("app.a")
	if r := w.safesh("undo").wantStatus(0).wantStdout("removed   app.a", "reverted  app.go"); strings.Count(r.stdout, "\n") != 4 {
		t.Errorf("undo is about more than the project: %s", r)
	}
}

// No job takes its files before all 64 have started.
func TestMakeWith64JobsIsOneLine(t *testing.T) {
	t.Parallel()
	const jobs = 64
	w := watchedWorld(t)
	name := func(job int, ending string) string { return fmt.Sprintf("%d.%s", job, ending) }
	endings, targets := []string{"written", "replaced", "deleted"}, ""
	for job := range jobs {
		for _, ending := range endings {
			w.write(name(job, ending), name(job, ending))
		}
		targets += " " + name(job, "job")
	}
	w.write("Makefile", "all:"+targets+`
%.job:
	@: > $*.started; until set -- *.started; [ $$# = 64 ]; do sleep 0.1; done
	@echo new > $*.written; echo new > $*.draft; mv $*.draft $*.replaced; unlink $*.deleted
`)
	if r := w.sh(need(t, "make") + " -j64"); !r.isSilentSuccess() {
		t.Error(r)
	}
	for job := range jobs {
		w.wantContent(name(job, "written"), "new\n")
		w.wantContent(name(job, "replaced"), "new\n")
		w.wantGone(name(job, "deleted"))
	}
	w.safesh("undo").wantStatus(0)
	for job := range jobs {
		for _, ending := range endings {
			w.wantContent(name(job, ending), name(job, ending))
		}
	}
}
