package history

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

func TestCompose(t *testing.T) {
	for _, c := range []struct {
		about string
		steps []string
		want  string
	}{
		{"changes that follow are joined", []string{"a: one two", "a: two three, b: - new"}, "a: one three, b: - new"},
		{"changes that cancel are left out", []string{"a: - one, b: one two", "a: one -, b: two one"}, ""},
		{"someone else came between", []string{"a: one two", "a: other three"}, "a: other three | a: one two"},
		{"a change waits for the tree that it is in", []string{"d/a: one two", "d: tree -"}, "d: tree - | d/a: one two"},
		{"a tree waits for what is in it", []string{"d: tree dir", "d/a: - new"}, "d/a: - new | d: tree dir"},
	} {
		if got := describe(Compose(stepsOf(c.steps...))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.about, got, c.want)
		}
	}
}

func TestStepsThatRanTogetherAreJoinedInEitherOrder(t *testing.T) {
	batches := stepsOf("a: two three", "a: one two")
	if got := describe(Compose(batches)); !strings.Contains(got, "|") {
		t.Errorf("one after the other, they give %q", got)
	}
	batches[0][0].Record.Began = time.Unix(-1, 0)
	if got := describe(Compose(batches)); got != "a: one three" {
		t.Errorf("together, they give %q", got)
	}
}

func TestAMovedFileGetsTheContentThatALaterStepKept(t *testing.T) {
	batches := stepsOf("a: one -, b: - one", "b: one -")
	batches[1][0].Before.Packed = false
	if rounds := Compose(batches); describe(rounds) != "a: one -" || !rounds[0][0].Before.IsKept() {
		t.Errorf("got %+v", rounds)
	}
}

func TestGroups(t *testing.T) {
	for changes, want := range map[string]string{
		"a: one -, b: - one":                              "moved /a /b 1",
		"a: one -, b: two one":                            "moved /a /b 1, replaced /b  1",
		"a: one new, a.bak: - one":                        "replaced /a  1",
		"d: dir -, d/a: one -, d/b: two -":                "deleted /d  2",
		"d: dir -, d/a: one -, e: - dir, e/a: - one":      "moved /d /e 1",
		"d: - dir, d/a: - one, other: two changed-by-one": "created /d  1, replaced /other  1",
	} {
		var groups []string
		for _, g := range Groups(Operations(Compose(stepsOf(changes)))) {
			groups = append(groups, fmt.Sprint(g.Verb, " ", g.Path, " ", g.To, " ", g.Files))
		}
		if got := strings.Join(groups, ", "); got != want {
			t.Errorf("%s: got %q, want %q", changes, got, want)
		}
	}
}

func TestAFileIsDatedByTheFolderThatItWasMovedWith(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.Mkdir(dir+"/src", 0o700), os.WriteFile(dir+"/src/a", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	time.Sleep(2 * stampLag)
	if err := os.Rename(dir+"/src", dir+"/lib"); err != nil {
		t.Fatal(err)
	}
	var changes []store.Change
	for _, path := range []string{dir + "/lib", dir + "/lib/a"} {
		e, _ := fsx.EntryAt(path)
		changes = append(changes, store.Change{Path: path, After: store.VersionOf(e)})
	}
	if times := timesOf(changes); times[1] != times[0] {
		t.Errorf("the file is %v older than its folder", time.Duration(times[0]-times[1]))
	}
}

func TestNarrowKeepsBothEndsOfAMove(t *testing.T) {
	batches := stepsOf("a: one two, other: x y", "a: two -, b: - two")
	if got := describe(Compose(Narrow(newStore(t), batches, []string{"/b"}))); got != "a: one -, b: - two" {
		t.Errorf("got %q", got)
	}
}

func TestBurstsAreDividedAtPauses(t *testing.T) {
	minutes := []int64{int64(10 * time.Minute), 0, int64(30 * time.Second), int64(10*time.Minute + time.Second)}
	var got []string
	for _, burst := range divide(batch("a: - x, b: - x, c: - x, d: - x"), minutes) {
		got = append(got, fmt.Sprint(burst.Ended.Unix(), " ", describe(Compose(Batches(nil, burst.Changes)))))
	}
	if want := "30 b: - x, c: - x; 601 a: - x, d: - x"; strings.Join(got, "; ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestADatabaseAndItsLogAreDatedTogether(t *testing.T) {
	var changes []store.Change
	dir := t.TempDir()
	for _, name := range []string{"app.db", "app.db-wal", "other"} {
		time.Sleep(2 * stampLag) // for another ctime
		if err := os.WriteFile(dir+"/"+name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		changes = append(changes, store.Change{Path: dir + "/" + name, After: store.Version{Mode: 0o100600}})
	}
	if times := timesOf(changes); times[0] != times[1] || times[1] >= times[2] {
		t.Errorf("got the times %v", times)
	}
}
