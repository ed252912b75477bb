package store

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"safesh/internal/fsx"
)

// litter stores content that nothing names.
func (w *world) litter(content []byte) {
	s := w.open()
	defer s.Release()
	w.put(s, content)
}

func TestCompactionErasesJustWhatNothingNames(t *testing.T) {
	w := newWorld(t)
	inRecord := w.lose("a", noise(1, 2*maxSingleBlob))
	w.litter(noise(2, 100))
	inCheckpoint := w.checkpointOf("b", noise(3, 100))
	r := w.recorder()
	must(t, r.Keep(w.write("c", noise(4, 100)), Emptied, 0))
	r.Release()
	halfCopy := w.inStore("items")[0] + "/12345678-killed" + draftSuffix
	must(t, os.WriteFile(halfCopy, noise(5, 100), 0o600))
	must(t, w.open().Scrub())
	w.wantKept(inRecord, noise(1, 2*maxSingleBlob))
	w.wantKept(inCheckpoint, noise(3, 100))
	w.wantKept(r.lastKept, noise(4, 100))
	if w.holds(noise(2, 100)) || w.holds(noise(5, 100)) {
		t.Error("something dead is left")
	}
}

func TestCompactionWaitsForWhoeverUsesTheStore(t *testing.T) {
	w := newWorld(t)
	user := w.open()
	v := w.put(user, noise(1, 100))
	s := w.open()
	if err := s.compact(s.takeInventory().live, 0, 0); !errors.Is(err, fsx.ErrLocked) {
		t.Errorf("got %v", err)
	}
	w.wantKept(v, noise(1, 100))
}

func TestCompactionTrustsNoIndex(t *testing.T) {
	small, large := noise(1, 100), noise(2, maxSingleBlob+1)
	r := rand.New(rand.NewPCG(6, 6))
	for range 40 {
		w := newWorld(t)
		versions := []Version{w.lose("small", small), w.lose("large", large)}
		w.litter(noise(3, 100))
		index := w.inStore("packs/index")[0]
		flipBit(t, index, r.IntN(8*lengthOf(t, index)))
		must(t, w.open().Scrub())
		w.wantKept(versions[0], small)
		w.wantKept(versions[1], large)
	}
}

func TestWritersLoseNothingToCompaction(t *testing.T) {
	const writers, each = 3, 30
	w := newWorld(t)
	w.litter(nil)
	var versions [writers][each]Version
	var group sync.WaitGroup
	for n := range writers {
		group.Go(func() {
			for i := range each {
				w.litter(noise(n*each+i, 3000)) // so that the next finds a dead copy
				versions[n][i] = w.lose("f", noise(n*each+i, 3000))
				time.Sleep(time.Millisecond) // a moment in which nobody may hold the store
			}
		})
	}
	done := make(chan struct{})
	go func() { group.Wait(); close(done) }()
	for writing := true; writing; {
		select {
		case <-done:
			writing = false
		default:
		}
		w.litter(noise(1000, 100))
		must(t, w.open().Scrub())
	}
	for n := range writers {
		for i, v := range versions[n] {
			w.wantKept(v, noise(n*each+i, 3000))
		}
	}
}

const victimVar = "SAFESH_TEST_COMPACT_IN"

// Its child adds dead content and compacts, over and over, and is killed at some point of that.
func TestAKilledCompactionLosesNothing(t *testing.T) {
	if base := os.Getenv(victimVar); base != "" {
		go func() { _, _ = io.Copy(io.Discard, os.Stdin); os.Exit(1) }() // it must not outlive the test
		for w := worldAt(t, base); ; fmt.Println() {
			w.litter(noise(99, 1000))
			must(t, w.open().Scrub())
		}
	}
	w := newWorld(t)
	var versions []Version
	for i := range 3 {
		versions = append(versions, w.lose("f", noise(i, i*maxSingleBlob+100)))
	}
	r := rand.New(rand.NewPCG(7, 7))
	for range 20 {
		victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		victim.Env = append(os.Environ(), victimVar+"="+w.base)
		_, _ = victim.StdinPipe()
		out, _ := victim.StdoutPipe()
		must(t, victim.Start())
		if line, _ := bufio.NewReader(out).ReadString('\n'); line != "\n" {
			t.Errorf("the child said %q", line)
		}
		time.Sleep(time.Duration(r.IntN(15_000)) * time.Microsecond)
		must(t, victim.Process.Kill())
		_ = victim.Wait()
		for i, v := range versions {
			w.wantKept(v, noise(i, i*maxSingleBlob+100))
		}
	}
	must(t, w.open().Scrub())
	if w.holds(noise(99, 1000)) {
		t.Error("the dead content is left")
	}
	// A kill may leave each entry of the index twice.
	if size := w.size(); size > 3*maxSingleBlob+11_000 {
		t.Errorf("%d bytes are left", size)
	}
}

func TestPurgeOfAPathReachesEveryHolder(t *testing.T) {
	w := newWorld(t)
	w.rewrite("app/.env", noise(1, 100))
	other := w.lose("app/notes", noise(2, 100))
	w.take("app", noise(3, 100))
	w.checkpointOf("app", noise(4, 100))
	purge := func(path string) {
		s := w.open()
		p := s.Purge(slices.Values(w.records()), Scope{Path: w.project + "/" + path, Checkpoints: true}, nil)
		must(t, errors.Join(p.Failures...))
	}
	purge("app/.env")
	purge("app/f")
	w.wantKept(other, noise(2, 100))
	if w.holds(noise(1, 100)) || w.holds(noise(3, 100)) || !w.holds(noise(4, 100)) {
		t.Error("a record or a tree has it still, or the checkpoint has lost another file")
	}
	running := w.recorder()
	must(t, running.Keep(w.write("app/open", noise(5, 100)), Opened, 0))
	running.Release()
	purge("app")
	if w.holds(noise(4, 100)) || w.holds(noise(5, 100)) {
		t.Error("a checkpoint or a running step has it still")
	}
	if events := running.Events(); len(events) != 1 || events[0].Missed == "" {
		t.Errorf("the running step has %+v", events)
	}
}

func TestAScrubThatFailedIsMadeUpFor(t *testing.T) {
	w := newWorld(t)
	w.lose("large", noise(1, 100_000))
	w.litter(noise(2, 100))
	if w.open().Sweep(); !w.holds(noise(2, 100)) {
		t.Fatal("so little is not worth a compaction")
	}
	w.open().writeUsage(usage{Scrub: true})
	if w.open().Sweep(); w.holds(noise(2, 100)) || w.open().IsDue() {
		t.Error("it is still there, or still due")
	}
}

func TestAMoveOfAnAreaTrustsNoIndex(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	from, to := s.areaIn(w.project), s.homeArea()
	must(t, errors.Join(s.use(from), s.use(to)))
	v, err := s.pack(from, w.write("f", noise(1, 100)))
	must(t, err)
	must(t, os.Remove(from.path(packsDir, indexFileName)))
	must(t, s.copyPacks(from, to))
	if p, err := s.packsOf(to); err != nil || !p.has(v.Hash) {
		t.Errorf("the content was left behind: %v", err)
	}
}
