package keep

import (
	"errors"
	"fmt"
	"slices"
	"testing"
)

func TestCapHoldsAcrossManyCallsOfALine(t *testing.T) {
	const calls = 200
	p := newSandpit(t)
	p.write("sample", "x")
	p.settings.KeepMax, p.settings.Capped = calls*p.entry("sample").Stat.Disk, true
	s := p.line()
	take := func(name string) error {
		p.write(name, "x")
		r := s.Record(Typed)
		defer r.Close()
		_, err := r.Take(p.entry(name), r.Weigh(p.entry(name)), ByGuard)
		return err
	}
	for i := range calls {
		must(t, take(fmt.Sprint(i)))
	}
	line := slices.Collect(s.All())[0]
	if g, ok := line.parts[0].readGauge(); !ok || g != line.parts[0].weigh() {
		t.Fatalf("the gauge says %v, and the record %v", g, line.parts[0].weigh())
	}
	if err := take("too much"); !errors.Is(err, ErrTooLarge) {
		t.Fatalf("beyond the cap: %v", err)
	}
	// The gauge does not fall, but there is room again.
	s.Purge(slices.Values([]*Line{line}), Scope{Path: p.path("0")}, nil)
	must(t, take("one more"))
}
