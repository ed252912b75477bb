package keep

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"safesh/internal/config"
	"safesh/internal/fsx"
)

const day = 24 * time.Hour

var (
	usual  = config.Settings{Keep: 7 * day, KeepMax: 100}
	capped = config.Settings{Keep: 7 * day, KeepMax: 100, Capped: true}
	broken = config.Settings{Keep: 1, KeepMax: 1, Capped: true, Fault: errors.New("broken")}
)

// holds returns a line on disk 1.
func holds(id string, age time.Duration, work, routine int64) holding {
	return holding{
		key: Key{ID: id}, age: age, hasWork: work > 0, hasRoutine: routine > 0, disks: []share{{1, load{work, routine}}},
	}
}

func (h holding) with(change func(*holding)) holding {
	change(&h)
	return h
}

func latest(h *holding) { h.latest = true }
func fixed(h *holding)  { h.fixed = true }

func TestDecide(t *testing.T) {
	const hour = time.Hour
	for _, c := range []struct {
		name     string
		settings config.Settings
		lines    []holding
		lacks    []lack
		want     string // the lines that go, and with "~" those that lose only routine files
	}{
		{"within all limits", usual, []holding{holds("a", 6*day, 60, 0), holds("b", hour, 0, 40)}, nil, ""},
		{"too old", usual, []holding{holds("a", 8*day, 1, 1), holds("b", 6*day, 1, 0)}, nil, "a"},
		{"routine goes after a day", usual, []holding{holds("a", 2*day, 1, 1), holds("b", 25*hour, 0, 1)}, nil, "~a b"},
		{"keep was lowered since", usual, []holding{holds("a", 8*day, 1, 0).with(func(h *holding) { h.promised = 9 * day })}, nil, ""},
		{"a running line stays", usual, []holding{holds("a", 8*day, 1, 0).with(fixed)}, nil, ""},
		{"broken settings release nothing", broken, []holding{holds("a", 8*day, 50, 50)}, nil, ""},
		{
			"build output spares a thesis", capped,
			[]holding{holds("thesis", 3*hour, 5, 0), holds("b", 2*hour, 0, 60), holds("c", 0, 0, 60).with(latest)}, nil, "b",
		},
		{"routine pushes no work out", usual, []holding{holds("a", hour, 90, 0), holds("b", 0, 0, 90).with(latest)}, nil, ""},
		{"under a cap it gives way itself", capped, []holding{holds("a", hour, 90, 0), holds("b", 0, 0, 90).with(latest)}, nil, "b"},
		{"routine goes before older work", usual, []holding{holds("a", 3*hour, 40, 0), holds("b", hour, 10, 60)}, nil, "~b"},
		{"the oldest work goes first", usual, []holding{holds("a", 3*hour, 50, 0), holds("b", hour, 50, 0), holds("c", 0, 50, 0)}, nil, "a"},
		{
			"small work does not go along", usual,
			[]holding{holds("thesis", 3*hour, 5, 0), holds("b", hour, 80, 0), holds("c", 0, 80, 0).with(latest)}, nil, "b",
		},
		{"a large loss displaces nothing", usual, []holding{holds("a", hour, 90, 0), holds("huge", 0, 500, 0)}, nil, ""},
		{"and goes alone after a day", usual, []holding{holds("a", 3*day, 90, 0), holds("huge", 25*hour, 500, 0)}, nil, "huge"},
		{"a full disk takes routine", usual, []holding{holds("a", 2*hour, 30, 0), holds("b", hour, 0, 30)}, []lack{{1, 20, false}}, "b"},
		{"and no work", usual, []holding{holds("a", hour, 30, 0)}, []lack{{1, 20, false}}, ""},
		{"nor what is not enough", usual, []holding{holds("a", hour, 10, 5)}, []lack{{1, 20, true}}, ""},
		{"nor from another disk", usual, []holding{holds("a", hour, 0, 30)}, []lack{{2, 20, true}}, ""},
		{"a promise takes work", usual, []holding{holds("a", 2*hour, 30, 0), holds("b", hour, 30, 0)}, []lack{{1, 20, true}}, "a"},
	} {
		var got []string
		for _, r := range decide(c.lines, c.lacks, c.settings).releases {
			if r.whole {
				got = append(got, r.key.ID)
			} else {
				got = append(got, "~"+r.key.ID)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: released %v, want %q", c.name, got, c.want)
		}
	}
}

func TestAdmit(t *testing.T) {
	for _, c := range []struct {
		name     string
		settings config.Settings
		arrival  arrival
		want     error
	}{
		{"turned off", config.Settings{KeepMax: 100}, arrival{promised: true}, ErrTurnedOff},
		{"above the default budget", usual, arrival{load: load{work: 500}, free: 1000}, nil},
		{"above a cap", capped, arrival{load: load{work: 101}, promised: true}, ErrTooLarge},
		{"above it with the rest of its line", capped, arrival{load: load{work: 60}, line: load{work: 60}, free: 1000}, ErrTooLarge},
		{"work may push work", capped, arrival{load: load{work: 60}, allWork: 90, free: 1000}, nil},
		{"routine may not", capped, arrival{load: load{routine: 60}, allWork: 90, free: 1000}, errPushesWork},
		{"broken settings cap nothing", broken, arrival{load: load{work: 60}, free: 1000}, nil},
		{"more stays free than is held", usual, arrival{load: load{work: 30}, held: 30, free: 61}, nil},
		{"no more than is held", usual, arrival{load: load{work: 30}, held: 30, free: 60}, ErrNearlyFull},
		{"but plenty", usual, arrival{load: load{work: 2 * plenty}, free: plenty + 1}, nil},
		{"or it was promised", usual, arrival{load: load{work: 30}, promised: true}, nil},
		{"an empty file takes no room", usual, arrival{held: 30}, nil},
	} {
		if got := admit(c.arrival, c.settings); !errors.Is(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestShortfall(t *testing.T) {
	for disk, want := range map[fsx.Space]int64{
		{Size: 1000, Free: 50}: 0, {Size: 1000, Free: 20}: 30, {Size: 1 << 40, Free: ample}: 0, {Size: 1 << 40}: ample, {}: 0,
	} {
		if got := shortfall(disk); got != want {
			t.Errorf("shortfall(%+v) = %d, want %d", disk, got, want)
		}
	}
}

func randomLines(random *rand.Rand) (lines []holding) {
	bytes := func() int64 { return random.Int64N(2) * random.Int64N(1+random.Int64N(140)) }
	for i := range random.IntN(12) {
		age := time.Duration(random.Int64N(1 + random.Int64N(int64(10*day))))
		h := holds(fmt.Sprint(i), age, bytes(), bytes())
		h.fixed, h.latest = random.IntN(10) == 0, i == 0
		lines = append(lines, h)
	}
	return lines
}

// after returns the lines as a verdict leaves them, and those that lost their work.
func after(lines []holding, v verdict) (left []holding, lostWork []string) {
	for _, h := range lines {
		i := slices.IndexFunc(v.releases, func(r release) bool { return r.key == h.key })
		switch {
		case i < 0:
			left = append(left, h)
		case !v.releases[i].whole:
			h.hasRoutine, h.disks = false, []share{{1, load{work: h.load().work}}}
			left = append(left, h)
		case h.hasWork:
			lostWork = append(lostWork, h.key.ID)
		}
	}
	return left, lostWork
}

func TestPolicyProperties(t *testing.T) {
	for seed := range 100 * *seeds {
		random := rand.New(rand.NewPCG(seed, 1))
		lines, settings := randomLines(random), []config.Settings{usual, capped}[seed%2]
		lacks := []lack{{device: 1, bytes: random.Int64N(2) * random.Int64N(100)}}
		fail := func(what string) { t.Fatalf("seed %d: %s: %+v", seed, what, lines) }
		v := decide(lines, lacks, settings)
		left, lostWork := after(lines, v)

		var counted, movable load
		for _, h := range left {
			if !v.outside[h.key] {
				counted = counted.plus(h.load())
			}
			if !h.fixed && !h.latest && !v.outside[h.key] {
				movable = movable.plus(h.load())
			}
			if !h.fixed && !h.latest && (h.age > settings.Keep || h.hasRoutine && h.age > RoutineSpan) {
				fail("something too old stays")
			}
		}
		if counted.work > settings.KeepMax && counted.work-movable.work <= settings.KeepMax {
			fail("more work stays than has to")
		}
		for _, h := range lines {
			released := slices.ContainsFunc(v.releases, func(r release) bool { return r.key == h.key })
			if h.fixed && released || h.latest && slices.Contains(lostWork, h.key.ID) {
				fail("a running line or the latest is released")
			}
		}
		if lacks[0].bytes == 0 && len(decide(left, nil, settings).releases) > 0 {
			fail("a second look releases more")
		}

		var work int64
		pushedOut := false
		for _, h := range lines {
			if expired := h.age > settings.Keep && !h.fixed && !h.latest; !expired && !v.outside[h.key] {
				work += h.load().work
				pushedOut = pushedOut || slices.Contains(lostWork, h.key.ID)
			}
		}
		if pushedOut && work <= settings.KeepMax {
			fail("routine files or a full disk pushed work out")
		}
	}
}
