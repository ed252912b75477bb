package tests

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

// A caseGroup is a [[group]] of a file in cases/. Each of its lines goes to
// `safesh check`, so none is ever run. {HOME} and {APP} stand for the fixture's
// home and project.
type caseGroup struct {
	About   string
	Verdict string   // allow, review, deny, or stop for either of the last two
	Roots   []string // for a review, relative to the project
	Reason  string
	Rule    string // must be among the rules
	NotRule string `toml:"not_rule"`
	Cwd     string
	Lines   []string
}

type verdict struct {
	Verdict, Reason, Command, Message string
	Rules, Roots, Missing, Unmatched  []string
}

func checkLine(w *world, line string) (v verdict) {
	w.t.Helper()
	r := w.piped(line, "check", "--json", "-")
	if err := json.Unmarshal([]byte(r.stdout), &v); err != nil {
		w.t.Fatalf("check %.200q: %v\n%s", line, err, r)
	}
	if want := map[string]int{"allow": 0, "review": 75, "deny": 77}[v.Verdict]; r.status != want {
		w.t.Errorf("check %.200q: verdict %s with status %d", line, v.Verdict, r.status)
	}
	return v
}

func casesWorld(t *testing.T) *world {
	w := newWorld(t,
		"../../.ssh/id_test", "../../notes/todo.txt", "../../.tool/config", "../data/keep.db", "../other/readme",
		"build/a.o", "build/sub/b.o", "dist/app.js", "src/main.c", ".cache/x", ".git/HEAD", "notes.txt", "out.log",
		"logs/a.log", "logs/b.log", "logs/c.txt", "logs/.h.log", "odd/my dir/f", "odd/it's/f", "odd/~/f", "odd/[id]/page.js",
		"odd/i/f", "odd/café/f", "odd/$HOME/f", "odd/-n/f", "flagged/-rf", "flagged/victim/f", "links/")
	for name, target := range map[string]string{"data": "../../data", "home": "../../..", "app": "..", "dangling": "nowhere"} {
		must(t, os.Symlink(target, w.path("links/"+name)))
	}
	return w
}

func TestCases(t *testing.T) {
	files, _ := filepath.Glob("cases/*.toml")
	if len(files) == 0 {
		t.Fatal("no case files")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			var cases struct{ Group []caseGroup }
			data, err := os.ReadFile(file)
			must(t, err)
			must(t, toml.Unmarshal(data, &cases))
			w := casesWorld(t)
			for _, group := range cases.Group {
				var roots []string
				for _, root := range group.Roots {
					roots = append(roots, w.path(root))
				}
				slices.Sort(roots)
				for _, line := range group.Lines {
					got := checkLine(w.in(group.Cwd), strings.NewReplacer("{HOME}", w.home, "{APP}", w.app).Replace(line))
					slices.Sort(got.Roots)
					if got.Verdict != group.Verdict && (group.Verdict != "stop" || got.Verdict == "allow") ||
						got.Verdict == "review" && !slices.Equal(got.Roots, roots) ||
						group.Reason != "" && got.Reason != group.Reason ||
						group.Rule != "" && !slices.Contains(got.Rules, group.Rule) || slices.Contains(got.Rules, group.NotRule) {
						t.Errorf("%s: %q gave %+v", group.About, line, got)
					}
				}
			}
		})
	}
}
