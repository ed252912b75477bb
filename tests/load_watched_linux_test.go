package tests

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

// losingLines each take the file f, and a routine file, in another way.
var losingLines = []string{
	"rm $f; unlink $f.o",
	"find $f $f.o -delete",
	"echo new >$f; echo new >$f.o",
	"sed -i s/^/new/ $f $f.o",
	"cp $f.o $f.new; mv $f.new $f; : >$f.o",
	"mkdir $f.d && mv $f $f.d && rm $f.d/$f $f.o && rmdir $f.d",
}

// TestLoadOfWatchedShells has many shells lose files in one project. Each takes some
// back at once, purges some, and leaves the rest for the end. All the while a small
// budget releases routine files, and other processes purge and list.
// SAFESH_TEST_LOAD=full gives it 50 shells and 100 lines.
func TestLoadOfWatchedShells(t *testing.T) {
	shells, lines := 6, 12
	if os.Getenv("SAFESH_TEST_LOAD") == "full" {
		shells, lines = 50, 100
	}
	w := newWorld(t).with("SAFESH_WATCH=on")
	// There is room for all the work, and not for all the routine files.
	const block, routineSize = 4 << 10, 64 << 10
	w.configure(fmt.Sprintf(`keep_max = "%dKiB"`, (shells*lines*2*block+shells*routineSize)>>10))
	for shell := range shells {
		for line := range lines {
			name := fmt.Sprintf("f%d-%d", shell, line)
			w.write(name, name)
			w.write(name+".o", noise(shell*lines+line, routineSize))
		}
	}
	var working, racing sync.WaitGroup
	left := make([][]string, shells)
	for shell := range shells {
		working.Go(func() {
			var err error
			if left[shell], err = loseFiles(w.with(fmt.Sprint("SAFESH_SESSION=load", shell)), shell, lines); err != nil {
				t.Errorf("shell %d: %v", shell, err)
			}
		})
	}
	done := make(chan struct{})
	for _, racer := range [][]string{{"purge", "--routine", "--older-than", "3s"}, {"list", "--all"}, {"log"}} {
		racing.Go(func() {
			for {
				began := time.Now()
				if r := w.safesh(racer...); r.status != 0 || r.stderr != "" || strings.Contains(r.stdout, "damaged") {
					t.Errorf("%v: %s", racer, r)
				}
				select {
				case <-done:
					return
				case <-time.After(time.Since(began)):
				}
			}
		})
	}
	working.Wait()
	close(done)
	racing.Wait()
	w.eventually("the budget to release something", func() bool { return len(w.history().log("expired")) > 0 })

	// Two undos race for each file, and one of them has it.
	for _, names := range left {
		rival := make(chan result)
		go func() { rival <- w.safesh(append([]string{"undo"}, names...)...) }()
		first, second := w.safesh(append([]string{"undo"}, names...)...), <-rival
		for _, name := range names {
			if !w.holds(name, name) {
				t.Fatalf("%s is not back:\n%s\n%s", name, first, second)
			}
		}
	}
	w.safesh("purge", "--all").wantStatus(0)
	w.history().wantNoArea()
}

// loseFiles is one long-lived shell. It returns the files that are still to be undone.
func loseFiles(w *world, shell, lines int) (left []string, err error) {
	sh, err := startLoadShell(w)
	if err != nil {
		return nil, err
	}
	defer sh.end()
	for line := range lines {
		name := fmt.Sprintf("f%d-%d", shell, line)
		command := strings.ReplaceAll(losingLines[line%len(losingLines)], "$f", name)
		if r := sh.run(command); r.status != 0 || r.stdout != "" || w.holds(name, name) {
			return nil, fmt.Errorf("%s: %s", command, r)
		}
		switch (shell + line + line/len(losingLines)) % 4 {
		case 0:
			if r := w.safesh("undo"); r.status != 0 || !w.holds(name, name) {
				return nil, fmt.Errorf("undo of %s: %s\n%s", command, r, w.safesh("list", "--all", name))
			}
		case 1:
			if r, again := w.safesh("purge"), w.safesh("undo", name); r.status != 0 || again.status != 1 {
				return nil, fmt.Errorf("purge of %s: %s\n%s", command, r, again)
			}
		default:
			left = append(left, name)
		}
	}
	return left, nil
}
