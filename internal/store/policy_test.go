package store

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"safesh/internal/config"
)

const day = 24 * time.Hour

var (
	uncapped = config.Settings{Keep: 7 * day, KeepMax: 1000}
	capped   = config.Settings{Keep: 7 * day, KeepMax: 1000, Capped: true}
	broken   = config.Settings{Keep: 7 * day, KeepMax: 1000, Fault: errors.New("broken")}
)

// A named is a holding on device 1.
type named struct {
	name  string
	class class
	bytes int64
	age   time.Duration
}

// released returns the names of those that the policy lets go of. The one named latest is that.
func released(all []named, d demand, settings config.Settings) string {
	var holdings []*holding
	names := map[*holding]string{}
	for _, n := range all {
		h := &holding{class: n.class, age: n.age, latest: n.name == "latest", disks: map[uint64]int64{1: n.bytes}}
		holdings = append(holdings, h)
		names[h] = n.name
	}
	slices.SortStableFunc(holdings, inOrderOfRelease)
	decide(holdings, d, settings)
	var gone []string
	for _, h := range holdings {
		if h.released != nil {
			gone = append(gone, names[h])
		}
	}
	return strings.Join(gone, " ")
}

func TestWhatThePolicyReleases(t *testing.T) {
	oneOfEach := []named{
		{"thesis", work, 150, 3 * day}, {"own", ownCheckpoint, 150, 0}, {"original", firstRewrite, 150, 2 * day},
		{"log", rewrite, 150, day}, {"build", routineFiles, 150, time.Hour}, {"idle", idleCheckpoint, 150, time.Minute},
	}
	for _, c := range []struct {
		name     string
		holdings []named
		demand   demand
		settings config.Settings
		want     string
	}{
		{"within the budget", oneOfEach, demand{}, capped, ""},
		{"an idle checkpoint goes first", oneOfEach, demand{incoming: 1}, capped, "idle"},
		{"then routine files and rewrites", oneOfEach, demand{incoming: 400}, capped, "idle build log"},
		{"a copy pushes out no work", oneOfEach, demand{incoming: 1000}, capped, "idle build log original"},
		{"the project's checkpoint goes before work", []named{{"thesis", work, 900, day}, {"own", ownCheckpoint, 200, 0}}, demand{}, capped, "own"},
		{"a running step pushes out no work", []named{{"thesis", work, 900, day}, {"step", inUse, 900, 0}}, demand{}, capped, ""},
		{"nor does the latest rewrite", []named{{"thesis", work, 900, day}, {"latest", latestRewrite, 200, 0}}, demand{}, capped, ""},
		{"work pushes out the oldest", []named{{"a", work, 400, 2 * day}, {"b", work, 400, day}, {"latest", work, 400, 0}}, demand{}, capped, "a"},
		{"but not a small loss along with a large", []named{{"thesis", work, 5, 2 * day}, {"video", work, 700, day}, {"latest", work, 400, 0}}, demand{}, capped, "video"},
		{"large rewrites go before small ones", []named{{"edit", rewrite, 4, 2 * day}, {"db1", rewrite, 500, day}, {"db2", rewrite, 500, 0}}, demand{}, capped, "db1"},
		{"one huge loss displaces nothing", []named{{"thesis", work, 900, day}, {"latest", work, 5000, time.Hour}}, demand{}, uncapped, ""},
		{"and stays for a day", []named{{"thesis", work, 900, 3 * day}, {"latest", work, 5000, 2 * day}}, demand{}, uncapped, "latest"},
		{"what has outgrown a cap goes alone", []named{{"thesis", work, 900, day}, {"latest", work, 5000, 0}}, demand{}, capped, "latest"},
		{"by age", []named{{"old", work, 1, 8 * day}, {"new", work, 1, 6 * day}, {"build", routineFiles, 1, 2 * day}, {"step", inUse, 1, 9 * day}}, demand{}, capped, "build old"},
		{"broken settings release nothing", []named{{"old", work, 5000, 8 * day}, {"build", routineFiles, 5000, 2 * day}}, demand{}, broken, ""},
		{"but for a full disk", oneOfEach, demand{lacks: []lack{{1, 200, false}}}, broken, "idle build"},
		{"nothing goes unless it is enough", oneOfEach, demand{lacks: []lack{{1, 400, false}}}, capped, ""},
		{"the record of a promised deletion may push work out", oneOfEach[:2], demand{lacks: []lack{{1, 200, true}}}, capped, "own thesis"},
		{"nothing goes for another disk", oneOfEach, demand{lacks: []lack{{2, 1, true}}}, capped, ""},
		{"checkpoints take a tenth of what is free", oneOfEach, demand{free: map[uint64]int64{1: 2000}}, capped, "idle"},
	} {
		if got := released(c.holdings, c.demand, c.settings); got != c.want {
			t.Errorf("%s: released %q, want %q", c.name, got, c.want)
		}
	}
}

func TestALoweredKeepBreaksNoPromise(t *testing.T) {
	h := &holding{class: work, age: 2 * day, promised: 3 * day}
	if left := byAge(h, time.Hour); h.released != nil || left != day {
		t.Errorf("%v, with %v left", h.released, left)
	}
}

func TestTheBudgetHoldsAndOnlyWorkPushesWorkOut(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	size := (*holding).bytes
	for round := range 2000 {
		var holdings []*holding
		for range r.IntN(20) {
			c := []class{idleCheckpoint, routineFiles, rewrite, firstRewrite, ownCheckpoint, work, work}[r.IntN(7)]
			holdings = append(holdings, &holding{class: c, age: time.Duration(r.IntN(1000)), disks: map[uint64]int64{1: r.Int64N(400)}})
		}
		slices.SortStableFunc(holdings, inOrderOfRelease)
		before := total(ofClass(holdings, work, work), size)
		decide(holdings, demand{incoming: r.Int64N(500)}, capped)
		after := total(ofClass(holdings, work, work), size)
		if total(holdings, size) > capped.KeepMax || (before <= capped.KeepMax && after != before) {
			t.Fatalf("round %d: %d bytes stay, and %d of %d that were work", round, total(holdings, size), after, before)
		}
	}
}

func TestWhatThePolicyAdmits(t *testing.T) {
	const roomy = 2 * plenty
	for _, c := range []struct {
		arrival  arrival
		settings config.Settings
		want     error
	}{
		{arrival{bytes: 5000, free: roomy}, uncapped, nil},
		{arrival{bytes: 5000, free: roomy}, capped, errTooLarge},
		{arrival{bytes: 600, stepWork: 600, free: roomy}, capped, errTooLarge},
		{arrival{bytes: 600, allWork: 600, free: roomy}, capped, nil},
		{arrival{bytes: 600, allWork: 600, routine: true, free: roomy}, capped, errPushesWork},
		{arrival{bytes: 600, stepRoutine: 600, routine: true, free: roomy}, capped, errPushesWork},
		{arrival{bytes: 100, held: 100, free: 201}, uncapped, nil},
		{arrival{bytes: 100, held: 100, free: 200}, uncapped, errNearlyFull},
		{arrival{bytes: 10, held: 5000, free: 1000}, uncapped, nil},
		{arrival{bytes: 10, held: 5000, free: 1000, routine: true}, uncapped, errNearlyFull},
		{arrival{bytes: 10, stepWork: 10, held: 5000, free: 1000}, uncapped, errNearlyFull},
		{arrival{bytes: 100, promised: true}, uncapped, nil},
	} {
		if got := admit(c.arrival, c.settings); !errors.Is(got, c.want) {
			t.Errorf("%+v: %v, want %v", c.arrival, got, c.want)
		}
	}
}
