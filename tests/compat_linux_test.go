package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// releasedStores has each release's fixture, with some lines that between them use every
// stage of an import.
var releasedStores = map[string][]releasedDeletion{
	"release-1/store": {releasedDeletions[0], releasedDeletions[2], releasedDeletions[4]},
	"release-2/store": {
		{"reviewed", []string{"tree", "link"}}, {"renamed", []string{"dir"}},
		{"both", []string{"both", "../../../disk/project/both"}},
	},
}

func TestCompatAreaOnAnotherVolume(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	for name, lines := range map[string][]releasedDeletion{"release-1/store": releasedDeletions, "release-2/store": releasedLines} {
		f := readFixture(t, name, 2*time.Hour)
		mount(f.world, f.disk, "tmpfs", "tmpfs", 0, "size=8m")
		f.layDown()
		f.wantUndone(lines...)
		f.wantAllImported()
	}
}

// keepOnly leaves of a fixture's store only some lines.
func (f *fixture) keepOnly(lines []releasedDeletion) {
	for path := range f.entries {
		_, below, inStore := strings.Cut(strings.Replace(path, "/kept/", "/lines/", 1), "/lines/1")
		isWanted := func(line releasedDeletion) bool { return strings.Contains(below, f.note(line.name)) }
		if (inStore && !slices.ContainsFunc(lines, isWanted)) || strings.Contains(path, "/lines/0") {
			delete(f.entries, path)
		}
	}
}

// TestImportKilledAtEveryStep has strace kill an import as it enters each call that makes a
// stage last. A compaction, as by a line that imports nothing, runs before the next import.
func TestImportKilledAtEveryStep(t *testing.T) {
	t.Parallel()
	strace := need(t, "strace")
	for name, lines := range releasedStores {
		for _, call := range []string{"fsync", "renameat", "unlinkat"} {
			t.Run(name+"/"+call, func(t *testing.T) {
				t.Parallel()
				n := 1
				for importKilledAt(t, strace, name, lines, call, n) {
					n++
				}
				if n == 1 {
					t.Fatal("strace killed nothing")
				}
				t.Logf("killed at %d points", n-1)
			})
		}
	}
}

func importKilledAt(t *testing.T, strace, name string, lines []releasedDeletion, call string, n int) bool {
	f := readFixture(t, name, 2*time.Hour)
	defer os.RemoveAll(f.base)
	defer func() {
		if t.Failed() {
			t.Logf("killed at %s number %d", call, n)
		}
	}()
	f.keepOnly(lines)
	f.layDown()
	f.configure("checkpoint = false")
	inject := fmt.Sprintf("inject=?%s:signal=KILL:when=%d", call, n)
	r := f.exec(strace, "-f", "-o", os.DevNull, "-e", "trace=?"+call, "-e", inject, safeshBin, "list")
	if r.status > 0 {
		t.Fatalf("the import failed: %s", r)
	}
	f.compact()
	f.wantUndone(lines...)
	records, _ := filepath.Glob(f.state + "/store/history/steps/*/*-" + f.note("both"))
	if len(records) != 1 {
		t.Fatalf("the line on two disks has the records %q", records)
	}
	f.wantNoOldArea()
	return r.status < 0
}

func TestImportOnAFullDisk(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	for name, lines := range releasedStores {
		failures := 0
		for _, free := range []int64{0, 4, 8, 12, 20} {
			for _, full := range []string{"/home/.local", "/disk"} {
				f := readFixture(t, name, 2*time.Hour)
				mount(f.world, f.home, "tmpfs", "tmpfs", 0, "size=2m")
				mount(f.world, f.disk, "tmpfs", "tmpfs", 0, "size=2m")
				f.keepOnly(lines)
				f.layDown()
				fillDisk(f.world, f.base+full, free<<10)
				failures += strings.Count(f.safesh("list").wantStatus(0).stderr, "no space left")
				fillers, _ := filepath.Glob(f.base + full + "/filler*")
				must(t, os.Remove(fillers[0]))
				f.wantUndone(lines...)
				f.wantNoOldArea()
			}
		}
		if failures == 0 {
			t.Errorf("%s: no import ran out of room", name)
		}
	}
}

func TestPurgeFreesADiskTooFullToImport(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	f := readFixture(t, "release-2/store", 2*time.Hour)
	mount(f.world, f.home, "tmpfs", "tmpfs", 0, "size=2m")
	f.layDown()
	fillDisk(f.world, f.home, 0)
	f.safesh("purge", f.note("one-by-one")).wantStatus(0).wantStderr("no space left")
	f.wantErased("many")
	f.wantUndone(releasedLines[0])
}
