package tests

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

var (
	randomLines = flag.Int("watched", 60, "number of lines in TestRandomLinesAreTakenBack")
	firstSeed   = flag.Int("watched-from", 0, "seed of the first of those lines")
)

const randomTree = `mkdir -p d/sub e empty
for f in a b c d/a d/b d/sub/a e/a; do echo "the first $f" > $f; done
chmod 755 b; chmod 600 d/a; chmod 750 d/sub; chmod 700 empty
ln c twin; ln -s a soft; ln -s d folder; ln -s nowhere dangling`

// randomNames has few names, so that operations meet.
var randomNames = strings.Fields(`a b c twin soft folder dangling new d e empty fresh
	d/a d/b d/new d/sub d/sub/a e/a e/sub folder/a folder/sub empty/a fresh/a fresh/sub/a`)

// A fileOperation has a name for fileop, and ways to write it in the shell.
type fileOperation struct {
	name    string
	inShell []string
}

var fileOperations = []fileOperation{
	{"unlink", []string{"rm A", "unlink A", "/bin/rm -f A"}},
	{"rmdir", []string{"rmdir A"}},
	{"rmtree", []string{"rm -r A", "find A -delete", "/bin/rm -r A"}},
	{"rename", []string{"mv A B", "mv -T A B", "mv -n A B", "mv -b A B"}},
	{"rename", []string{"mv -T A B"}},
	{"write", []string{"echo B > A", "cp B A", "echo B | tee A", ": > A", "cp -Pp B A"}},
	{"patch", []string{"echo B | dd of=A conv=notrunc status=none", "echo B 1<> A"}},
	{"truncate", []string{"truncate -s 3 A"}},
	{"replace", []string{"sed -i s/first/second/ A", "install -m 700 B A"}},
	{"link", []string{"ln A B", "ln -f A B"}},
	{"symlink", []string{"ln -s A B", "ln -sfn A B"}},
	{"mkdir", []string{"mkdir A", "mkdir -p A"}},
}

func oneOf[T any](random *rand.Rand, list []T) T { return list[random.IntN(len(list))] }

func randomLine(seed int, static, python string) string {
	random := rand.New(rand.NewPCG(uint64(seed), 11))
	names := randomNames
	if seed%2 == 1 { // fewer still
		names = nil
		for range 5 {
			names = append(names, oneOf(random, randomNames))
		}
	}
	var line strings.Builder
	for range 2 + random.IntN(9) {
		operation := oneOf(random, fileOperations)
		command := oneOf(random, operation.inShell)
		switch random.IntN(8) {
		case 0:
			command = python + " " + operation.name + " A B"
		case 1, 2, 3:
			command = static + " " + operation.name + " A B"
		}
		fmt.Fprintf(&line, "%s; echo $?\n", strings.NewReplacer(" A", " "+oneOf(random, names), "=A", "="+oneOf(random, names),
			" B", " "+oneOf(random, names)).Replace(command))
	}
	return line.String()
}

func TestRandomLinesAreTakenBack(t *testing.T) {
	t.Parallel()
	need(t, "python3")
	static := fileop(t)
	for seed := *firstSeed; seed < *firstSeed+*randomLines; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			line := randomLine(seed, static, "python3 -SI "+static+".py")
			t.Log(line)
			takeBackAndRedo(t, line)
		})
	}
}

func takeBackAndRedo(t *testing.T, line string) {
	bare, w := newWorld(t), watchedWorld(t)
	bare.want(bare.inBash(randomTree), 0)
	w.want(w.inBash(randomTree), 0)
	before := w.projectStates()

	want, got := bare.inBash(line), w.sh(line)
	after := w.projectStates()
	if got.status != want.status || got.stdout != want.stdout {
		t.Fatalf("got %s\nwant %s", got, want)
	}
	if fault := after.differences("unlike bash", bare.projectStates()); fault != "" {
		t.Fatal(fault)
	}

	kept := w.keptLines()
	if len(kept) > 0 {
		t.Log(kept, w.want(w.safesh("undo", kept[0].ID), 0))
	}
	undone := w.projectStates()
	maps.DeleteFunc(undone, func(path, _ string) bool { return before[path] == "" }) // what the line only made stays
	if fault := undone.differences("after undo", before); fault != "" {
		t.Fatal(fault)
	}
	first, _ := os.Stat(w.path("c"))
	if second, _ := os.Stat(w.path("twin")); !os.SameFile(first, second) {
		t.Fatal("c and twin are no longer one file")
	}

	if len(kept) > 0 {
		w.want(w.safesh("redo"), 0)
	}
	if fault := w.projectStates().differences("after redo", after); fault != "" {
		t.Fatal(fault)
	}
}
