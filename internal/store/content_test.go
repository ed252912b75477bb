package store

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"

	"safesh/internal/fsx"
)

func TestContentOfEverySizeComesBack(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	for _, size := range []int{0, 1, minChunk, maxSingleBlob, maxSingleBlob + 1, maxPackSize + bufferSize} {
		content := noise(size, size)
		w.wantKept(w.put(s, content), content)
	}
}

// With other chunks, each large file would seem changed after an upgrade.
func TestTheHashOfALargeFileIsFixed(t *testing.T) {
	hash, err := split(bytes.NewReader(noise(1, 2<<20)), 2<<20, discard)
	if got := hex.EncodeToString(hash[:8]); err != nil || got != "b6d413137b08d69d" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAnEditOfALargeFileAddsLittle(t *testing.T) {
	w := newWorld(t)
	content := noise(1, 6<<20)
	w.put(w.open(), content)
	before := w.size()
	edited := slices.Insert(slices.Clone(content), 1<<20, []byte("a new row")...)
	w.wantKept(w.put(w.open(), edited), edited)
	w.put(w.open(), content)
	if added := w.size() - before; added > 2*maxChunk {
		t.Errorf("it added %d bytes", added)
	}
}

func TestAFileThatShrinksIsNotTakenForWhole(t *testing.T) {
	for _, size := range []int{100, 2 * maxSingleBlob} {
		if _, err := split(bytes.NewReader(noise(1, size-1)), int64(size), discard); !errors.Is(err, errUnsteady) {
			t.Errorf("of %d bytes: %v", size, err)
		}
	}
}

func TestHolesComeBack(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	content := append(make([]byte, 4<<20), "end"...)
	v := w.put(s, content)
	v.Disk = 4096
	v.Owner = os.Getuid()
	v.Group = os.Getgid()
	must(t, s.Create(fsx.Cwd, w.project+"/sparse", v))
	got, _ := os.ReadFile(w.project + "/sparse")
	if stat, _ := fsx.Lstat(w.project + "/sparse"); !bytes.Equal(got, content) || stat.Disk > 1<<20 {
		t.Errorf("%d bytes in %d on disk", len(got), stat.Disk)
	}
}

func TestADamagedPackCostsOneBlobAndIsMendedByTheNextCopy(t *testing.T) {
	w := newWorld(t)
	r := rand.New(rand.NewPCG(3, 3))
	var versions []Version
	for i := range 5 {
		versions = append(versions, w.lose("f", noise(i, 200)))
	}
	pack := w.inStore("packs/*.pack")[0]
	length := lengthOf(t, pack)
	for range 100 {
		bit := r.IntN(8 * length)
		flipBit(t, pack, bit)
		for i, v := range versions {
			if isHit := bit/8/(length/5) == i; w.has(v, noise(i, 200)) == isHit {
				t.Fatalf("with bit %d flipped, blob %d is damaged: %v", bit, i, !isHit)
			}
		}
		flipBit(t, pack, bit)
	}
	flipBit(t, pack, 8*100)
	w.lose("again", noise(0, 200))
	w.wantKept(versions[0], noise(0, 200))
}

func TestADamagedIndexCostsNothing(t *testing.T) {
	small, large := noise(1, 100), noise(2, 2*maxSingleBlob)
	r := rand.New(rand.NewPCG(4, 4))
	for round := range 40 {
		w := newWorld(t)
		versions := []Version{w.lose("small", small), w.lose("large", large)}
		if round%2 == 0 {
			w.open().reindex() // which sorts it
		}
		switch index := w.inStore("packs/index")[0]; round / 2 {
		case 0:
			must(t, os.Remove(index))
		case 1:
			must(t, os.Truncate(index, int64(lengthOf(t, index)/2)))
		default:
			flipBit(t, index, r.IntN(8*lengthOf(t, index)))
		}
		w.wantKept(versions[0], small)
		w.wantKept(versions[1], large)
	}
}

func TestManyWritersShareThePacks(t *testing.T) {
	const writers, each = 4, maxUnsorted / 3 // so that the index is sorted meanwhile
	w := newWorld(t)
	reader := w.open()
	w.put(reader, []byte("first"))
	var versions [writers][each]Version
	var group sync.WaitGroup
	for n := range writers {
		s := w.open()
		group.Go(func() {
			for i := range each {
				var err error
				if versions[n][i], err = s.PutBytes(w.project+"/f", Version{}, noise(n*each+i, 50)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	for n := range writers {
		for i, v := range versions[n] {
			if got, err := reader.ReadContent(v); !bytes.Equal(got, noise(n*each+i, 50)) {
				t.Fatalf("blob %d of writer %d: %v", i, n, err)
			}
		}
	}
}
