package watch

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"safesh/internal/fsx"
)

// openIn counts this process's descriptors of what is, or was, in a folder.
func openIn(dir string) (count int) {
	names, _ := fsx.List(fsx.Cwd, "/proc/self/fd/.")
	for _, name := range names {
		if target, _ := os.Readlink("/proc/self/fd/" + name); strings.HasPrefix(target, dir+"/") {
			count++
		}
	}
	return count
}

func TestAFreerHoldsFewFilesAndOnlyAmongMany(t *testing.T) {
	path := fsx.Physical(t.TempDir())
	folder, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	dir := int(folder.Fd())
	mayHold := canHoldUnnoticed(dir)
	f := freer{turns: make(chan struct{}, closers)}
	for i := 1; i <= 300; i++ {
		name := fmt.Sprint(i)
		if err := os.WriteFile(path+"/"+name, []byte("work"), 0o600); err != nil {
			t.Fatal(err)
		}
		stat, _ := fsx.StatAt(dir, name)
		f.hold(target{Entry: fsx.Entry{Dir: dir, Name: name, Stat: stat}})
		held := openIn(path)
		if wantsAny := mayHold && i > manyRemovals; (held > 0) != wantsAny || held > heldInBatch*(closers+1) {
			t.Fatalf("%d files are held at removal %d", held, i)
		}
	}
	f.rest()
	if held := openIn(path); held > 0 {
		t.Errorf("%d files are held after the rest", held)
	}
}
