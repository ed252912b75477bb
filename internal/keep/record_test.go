package keep

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"safesh/internal/fsx"
)

func (p *sandpit) recordOf(key Key) string {
	return p.line().homeArea().lines() + "/" + key.folder() + "/" + recordName
}

func (p *sandpit) cataloguePath() string { return p.line().homeArea().lines() + "/" + catalogueName }

func ids(lines []*Line) (ids []string) {
	for _, line := range lines {
		ids = append(ids, line.ID)
	}
	return ids
}

func FuzzRowsSurviveAnyName(f *testing.F) {
	for _, name := range []string{"plain", "tab\tand\nline", "\xff\"\\", "日本", "\u2028`'"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		path := "/" + name
		if !isEntryPath(path) {
			return
		}
		row := (&Op{kind: opMove, id: "a.1", path: path, to: path, reason: name}).appendTo(nil)[1:]
		if op, ok := parseOp(row); !ok || op.path != path || op.reason != name || bytes.Contains(row, []byte("\n")) {
			t.Errorf("%q was read as %+v", row, op)
		}
		row = (&Header{Command: name, Dir: path}).appendTo(nil)[1:]
		if h, err := parseHeader(row, Key{}); err != nil || h.Command != name || h.Dir != path {
			t.Errorf("%q was read as %+v: %v", row, h, err)
		}
		row = (&listing{state: listedWhole, covers: []string{"/other", path}}).appendTo(nil)
		raw := rawListing(row[:len(row)-1])
		if l, ok := raw.parse(); !ok || l.covers[1] != path || !raw.overlaps(quoted(path+"/below")) {
			t.Errorf("%q was read as %+v", row, l)
		}
	})
}

// FuzzRecord gives a line any record. In it, @ stands for the project, and * for
// the slot of a kept file. Undo is only forecast, since the record may name any path.
func FuzzRecord(f *testing.F) {
	header := string((&Header{Dir: "@", Project: "@"}).appendTo(nil))
	row := func(kind rowKind, id, slot, path, to string) string {
		return string((&Op{kind: kind, id: id, slot: slot, path: path, to: to, files: 1}).appendTo(nil))
	}
	removal := row(opRemove, "a.1", "*.kept", "/@/f", "")
	for _, record := range []string{
		"", "\x00\xff", header, header + removal, header + removal[:len(removal)-3],
		header + row(opMove, "a.2", "", "/@/a", "/@/a/b") + row(opMove, "a.3", "", "/@/a/b", "/@/a/b/c") + removal,
		header + row(opRemove, "a.1", "../../../../app/other.kept", "/@/f", "") + row(markStaged, "a.1", "*.kept", "", ""),
	} {
		f.Add(record)
	}
	f.Fuzz(func(t *testing.T, record string) {
		p := newSandpit(t)
		p.write("f", "precious")
		key := p.remove("f")
		slot := slices.Collect(p.line().All())[0].Changes()[0].source
		name := strings.TrimSuffix(slot[len(fsx.Parent(slot))+1:], slotSuffix)
		record = strings.NewReplacer("/@", p.project, "@", p.project, "*", name).Replace(record)
		must(t, os.WriteFile(p.recordOf(key), []byte(record), 0o600))
		s := p.line()
		for line := range s.All() {
			line.Totals()
			for _, c := range line.Touching(p.project) {
				if c.Kept() && !fsx.Within(c.source, fsx.Parent(slot)) {
					t.Errorf("a slot lies outside its line: %s", c.source)
				}
			}
		}
		_, _ = s.Undo([]Selection{{Key: key}}, Options{DryRun: true})
		if content, _ := os.ReadFile(slot); string(content) != "precious" {
			t.Error("the kept file is gone")
		}
	})
}

// FuzzCatalogue puts anything after a catalogue's tally, or in its place.
func FuzzCatalogue(f *testing.F) {
	valid := listing{state: listedWhole, key: Key{1, "0123abcd"}, covers: []string{"/a"}}
	head := string(tally{sorted: 1 << 20}.bytes())
	for _, catalogue := range []string{
		"", "safesh 2 ", head, head + "w", head + string(valid.appendTo(nil)), head + strings.Repeat("\"", 200) + "\n\n",
	} {
		f.Add(catalogue)
	}
	f.Fuzz(func(t *testing.T, catalogue string) {
		p := newSandpit(t)
		p.write("f", "precious")
		key := p.remove("f")
		must(t, os.WriteFile(p.cataloguePath(), []byte(catalogue), 0o600))
		s := p.line()
		_, _ = slices.Collect(s.InProject()), slices.Collect(s.ByName("f"))
		_, _ = s.ByID("0123")
		s.TidyNow(Key{})
		if got := ids(slices.Collect(p.line().AtPath(p.path("f")))); !slices.Equal(got, []string{key.ID}) {
			t.Errorf("after tidying, found %v", got)
		}
	})
}

func TestDamagedRecordLosesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		damage   func(record string) string
		restored int
		cause    string
	}{
		"empty":         {func(string) string { return "" }, 0, "damaged"},
		"garbage":       {func(string) string { return "\x00\xff{" }, 0, "damaged"},
		"newer version": {func(r string) string { return strings.Replace(r, "#\t2", "#\t3", 1) }, 0, "version 3"},
		"cut short":     {func(r string) string { return r[:strings.Index(r, "-b.kept")] }, 1, "damaged"},
		"escaping slot": {func(r string) string { return strings.Replace(r, "-b.kept", "/../../c.kept", 1) }, 1, "damaged"},
		"relative path": {func(r string) string { return strings.Replace(r, "-b.kept\"\t\"/", "-b.kept\"\t\"", 1) }, 1, "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newSandpit(t)
			p.settings.Keep = time.Nanosecond
			p.write("a", "a")
			p.write("b", "precious")
			key := p.remove("a", "b")
			record, err := os.ReadFile(p.recordOf(key))
			must(t, err)
			must(t, os.WriteFile(p.recordOf(key), []byte(c.damage(string(record))), 0o600))
			p.line().TidyNow(Key{})
			r, err := p.line().Undo([]Selection{{Key: key}}, Options{})
			if err != nil || len(r.Done) != c.restored || len(r.Left) != 1 || !strings.Contains(r.Left[0].Cause.Error(), c.cause) {
				t.Fatalf("got %+v, %v", r, err)
			}
			p.line().TidyNow(Key{})
			kept := (&sandpit{t: t, project: r.Left[0].KeptAt}).picture()
			if !slices.ContainsFunc(kept.names(), func(name string) bool { return kept[name].content == "precious" }) {
				t.Errorf("its folder holds %v", kept)
			}
			if purge := p.line().PurgeAll(nil); len(purge.Failures) > 0 || len(p.line().Areas()) > 0 {
				t.Errorf("purge: %+v", purge)
			}
		})
	}
}

// TestSearchesPageThroughManyLines has more lines than a page, and a catalogue that is
// longer than one read and sorted only in part.
func TestSearchesPageThroughManyLines(t *testing.T) {
	usual := pages
	pages = [...]int{4, 16, 0}
	defer func() { pages = usual }()
	p := newSandpit(t)
	var names, want []string
	for i := range 8 {
		names = append(names, strings.Repeat(strings.Repeat("\x01", 250)+"/", 3)+strconv.Itoa(i))
	}
	for i := range 30 {
		for _, name := range names {
			p.write(name, "x")
		}
		if want = append(want, p.remove(names...).ID); i == 25 {
			p.line().TidyNow(Key{})
		}
	}
	slices.Reverse(want)
	if got := ids(slices.Collect(p.line().InProject())); !slices.Equal(got, want) {
		t.Errorf("found %v, want %v", got, want)
	}
}
