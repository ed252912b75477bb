package tests

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"safesh/internal/env/state"
)

// changingCalls are the system calls with which safesh changes files or takes locks.
var changingCalls = []string{"mkdirat", "flock", "write", "renameat", "renameat2", "unlinkat"}

// TestKillAtEveryStep has strace kill the real binary as it enters the first,
// the second, and each later use of each call that changes a file.
func TestKillAtEveryStep(t *testing.T) {
	t.Parallel()
	strace := need(t, "strace")
	const perOperation = 45 // the first seed is run to its end in any case
	for _, operation := range []string{"keep", "approved", "undo", "purge", "expire"} {
		t.Run(operation, func(t *testing.T) {
			t.Parallel()
			kills := 0
			for seed := uint64(1); kills < perOperation; seed++ {
				before := kills
				for _, call := range changingCalls {
					for n := 1; (seed == 1 || kills < perOperation) && killedAt(t, strace, operation, seed, call, n); n++ {
						kills++
					}
				}
				if kills == before {
					t.Fatal("strace killed nothing")
				}
			}
			t.Logf("killed at %d points", kills)
		})
	}
}

// killedAt runs one operation, checks what it leaves, and reports whether it was killed.
func killedAt(t *testing.T, strace, operation string, seed uint64, call string, n int) bool {
	w := newWorld(t, "later/f")
	defer os.RemoveAll(w.base)
	defer func() {
		if t.Failed() {
			t.Logf("seed %d, killed at %s number %d", seed, call, n)
		}
	}()
	random := rand.New(rand.NewPCG(seed, 0))
	var roots []string
	before := map[string]inventory{}
	for i := range 4 + random.IntN(4) {
		root := fmt.Sprintf("d%d/root%d", random.IntN(2), i)
		for range random.IntN(4) {
			w.create(fmt.Sprintf("%s/sub%d/f%d", root, random.IntN(2), random.IntN(9)))
		}
		if !w.exists(root) {
			w.create(root)
		}
		roots, before[root] = append(roots, root), w.inventory(root)
	}
	victim := append([]string{w.guard().link(), "-rf"}, roots...)
	line := inNewLine(w)
	switch operation {
	case "approved": // under dynamic = "runtime" the guard itself spends the approval
		line = w.with(state.OriginVar + "=" + state.Origin{Began: time.Now(), Dir: w.dir, Review: true}.String())
		stopped := line.exec(victim[0], victim[1:]...).wantStatus(75)
		w.safesh("validate", requestIn(t, stopped.stderr)).wantStatus(0)
	case "undo", "purge":
		w.guard().rm(victim[1:]...).wantStatus(0)
		victim = []string{safeshBin, operation}
	case "expire":
		w.guard().rm(victim[1:]...).wantStatus(0)
		allocate(w, "later/f", 248<<10)
		w.configure(`keep_max = "256KiB"`)
		victim = []string{w.guard().link(), "-rf", "later"}
	}
	options := []string{"-f", "-o", os.DevNull, "-e", "trace=?" + call, "-e", fmt.Sprintf("inject=?%s:signal=KILL:when=%d", call, n)}
	r := line.exec(strace, append(options, victim...)...)
	if r.status > 0 {
		t.Fatalf("%s failed: %s", operation, r)
	}
	w.configure("")
	for w.safesh("undo").status == 0 {
	}
	w.wantPresent("later/f")
	back := 0
	for _, root := range roots {
		if now := w.inventory(root); maps.Equal(now, before[root]) {
			back++
		} else if len(now) > 0 {
			t.Fatalf("%s came back as %v, want %v", root, now, before[root])
		}
	}
	if releases := operation == "purge" || operation == "expire"; back != len(roots) && (!releases || back > 0) {
		t.Fatalf("%d of %d roots came back", back, len(roots))
	}
	w.safesh("purge", "--all").wantStatus(0)
	w.history().wantNoArea()
	return r.status < 0
}
