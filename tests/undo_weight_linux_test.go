package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

// The guard takes a large tree's weight from its review, and walks an unreviewed one.
func TestReviewedTreeWeighsWhatAnUnreviewedOneDoes(t *testing.T) {
	t.Parallel()
	const objects = 10_001
	type weight struct {
		Files, Bytes int64
		Loss         bool
	}
	w := newWorld(t, "tree/deep/")
	w.configure("max_entries = 20000\n")
	for i := range objects {
		must(t, os.WriteFile(w.path(fmt.Sprintf("tree/%d.o", i)), nil, 0o644))
	}
	weigh := func(line string) (found weight) {
		w.sh(line).wantStatus(0)
		newest, _, _ := strings.Cut(w.safesh("list", "--json", "tree").wantStatus(0).stdout, "\n")
		must(t, json.Unmarshal([]byte(newest), &found))
		w.safesh("undo", "tree").wantStatus(0)
		return found
	}
	for i, change := range []string{"true", "seq 9999 > tree/deep/thesis", "ln tree/deep/thesis tree/again"} {
		w.mustBash(change)
		w.approve("rm -rf tree")
		reviewed, walked := weigh("rm -rf tree"), weigh("rm -r tree")
		if reviewed != walked || reviewed.Files != int64(objects+i) || reviewed.Loss != (i > 0) {
			t.Errorf("after %s: %+v from the review, %+v from a walk", change, reviewed, walked)
		}
	}
}
