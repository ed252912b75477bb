package checkpoint

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

func TestTheSmallestFilesComeFirstAndTheRestAreKnown(t *testing.T) {
	for _, budget := range []Budget{{Files: 2, Bytes: 1000, Entries: 100}, {Files: 100, Bytes: 50, Entries: 100}} {
		w := newWorld(t)
		w.budget = budget
		for name, size := range map[string]int{"a": 30, "b": 10, "c": 20} {
			w.write(name, noise(size, size))
		}
		settle()
		w.scan()
		w.wantCopied("b c", "a", "b", "c")
		w.remove("a")
		if missed := w.wantChanges("-a!")[0].Missed; !strings.Contains(missed, "over the budget") {
			t.Errorf("because %s", missed)
		}
	}
}

func TestAFileIsCopiedOnceThereIsRoom(t *testing.T) {
	w := newWorld(t)
	w.budget.Files = 1
	w.write("a", "1")
	w.write("b", "22")
	settle()
	w.scan()
	w.remove("a")
	w.wantChanges("-a")
	w.wantChanges("")
	w.wantCopied("b", "b")
}

func TestAFreshFileMayGoOverTheBudget(t *testing.T) {
	w := newWorld(t)
	w.budget.Files = 4
	for i := range 5 {
		w.write(fmt.Sprint(i), noise(i, 1+i))
	}
	settle()
	w.scan()
	w.write("new", noise(9, 100))
	w.wantChanges("+new")
	w.wantCopied("3 new", "3", "4", "new")
}

func (w *world) git(args ...string) {
	w.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=dev", "-c", "user.email=dev@example.org"}, args...)...)
	cmd.Dir = w.project
	if out, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func TestWhatGitLacksComesFirstAndBuildsLast(t *testing.T) {
	names := []string{"edited", "untracked", "committed", "dist/app"}
	for n := 2; n < len(names); n++ {
		w := newWorld(t)
		w.git("init", "-q", "--template=")
		w.write("committed", noise(1, 9_000))
		w.write("edited", "")
		w.git("add", ".")
		w.write("edited", noise(2, 10_000))
		w.write("untracked", noise(3, 10_000))
		w.write("dist/app", noise(4, 8_000))
		w.budget.Bytes = int64(n)*10_000 + 1000
		w.scan()
		w.wantCopied(strings.Join(names[:n], " "), slices.Clone(names)...)
	}
}

func TestLargeGitObjectsAreLinkedAndNothingElseIs(t *testing.T) {
	w := newWorld(t)
	const object = ".git/objects/pack/pack-1.pack"
	content := noise(1, 2*smallObject)
	for _, name := range []string{object, ".git/index", ".git/objects/pack/tmp_pack_1", "objects/f"} {
		w.write(name, content)
	}
	w.scan()
	w.wantCopied(".git/index .git/objects/pack/tmp_pack_1 objects/f", object, ".git/index", ".git/objects/pack/tmp_pack_1", "objects/f")
	w.wantChanges("")
	w.remove(object)
	if lost := w.wantChanges("-" + object)[0].Before; w.content(lost) != content {
		t.Errorf("kept %+v", lost)
	}
}

func TestTheSettingsThatLeaveFilesOutApplyAtOnce(t *testing.T) {
	w := newWorld(t)
	w.write("a.key", "a")
	w.write("b.iso", "b")
	w.write("large", noise(1, 100))
	settle()
	w.settings.CheckpointSkip = []string{"*.key"}
	w.settings.CopyMax = 50
	w.scan()
	w.wantCopied("b.iso", "a.key", "b.iso", "large")
	w.settings.CheckpointSkip = []string{"*.iso"}
	w.wantChanges("")
	w.wantCopied("a.key", "a.key", "b.iso", "large")
	w.settings.CopyMax = 100
	w.wantChanges("")
	w.wantCopied("a.key large", "a.key", "b.iso", "large")
	w.remove("b.iso")
	if c := w.wantChanges("-b.iso!")[0]; !strings.Contains(c.Missed, "checkpoint_skip") {
		t.Errorf("because %s", c.Missed)
	}
}

func TestACheckpointStaysWithinKeepMax(t *testing.T) {
	w := newWorld(t)
	w.settings.KeepMax = 1 << 20
	for i := range 4 {
		w.write(fmt.Sprint(i), noise(i, 300<<10+i))
	}
	settle()
	w.scan()
	w.wantCopied("0 1", "0", "1", "2", "3")
	w.inspect(func(s *store.Store, c *store.Checkpoint) {
		if sc := projectScan(s, c, w.project, Options{}); sc.mayFitNow(c.Entries(w.project)[3]) {
			t.Error("each scan tries it again")
		}
	})
	w.remove("3")
	if c := w.wantChanges("-3!")[0]; !strings.Contains(c.Missed, "keep_max") {
		t.Errorf("because %s", c.Missed)
	}
}

func TestALargeFileThatFitsOnceIsKeptThroughItsEdits(t *testing.T) {
	w := newWorld(t)
	w.settings.KeepMax = 6 << 20
	content := noise(1, 4<<20)
	w.write("db", content)
	w.scan()
	for _, row := range []string{"first", "second"} {
		w.write("db", row+content[len(row):])
		if c := w.wantChanges("~db")[0]; !c.After.Packed {
			t.Fatalf("with the %s row: %+v", row, c.After)
		}
	}
}

func TestAPurgedFileThatIsStillThereIsCopiedAgain(t *testing.T) {
	w := newWorld(t)
	w.write("f", "x")
	settle()
	w.scan()
	if p := w.open().Purge(slices.Values([]*store.Record{}), store.Scope{Path: w.path("f"), Checkpoints: true}, nil); p.Failures != nil {
		t.Fatal(p.Failures)
	}
	w.wantCopied("", "f")
	w.wantChanges("")
	w.wantCopied("f", "f")
}

func TestAScanLeavesTheProjectAsItWas(t *testing.T) {
	w := newWorld(t)
	w.write("f", noise(1, 1<<20))
	before, _ := fsx.Lstat(w.path("f"))
	w.scan()
	after, _ := fsx.Lstat(w.path("f"))
	if names, _ := os.ReadDir(w.project); after != before || len(names) != 1 {
		t.Errorf("%+v became %+v, among %v", before, after, names)
	}
}
