package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A releasedDeletion is kept in the store fixture. Its name is the note with its ID.
type releasedDeletion struct {
	name  string
	roots []string
}

// releasedDeletions are those of the session "test", oldest first.
var releasedDeletions = []releasedDeletion{
	{"reviewed", []string{"tree", "file.txt", "link"}},
	{"not-utf8", []string{"caf\xe9 dir"}},
	{"calls", []string{"calls/one", "calls/two"}},
	{"disk", []string{"../../../disk/project/data"}},
	{"both", []string{"both", "../../../disk/project/both"}},
	{"unsealed", []string{"unsealed"}},
}

func (f *fixture) wantEachUndone() {
	f.t.Helper()
	for _, d := range releasedDeletions {
		f.wantGone(d.roots...)
		f.safesh("undo", f.note(d.name)).wantStatus(0)
		f.wantBack(d.roots...)
	}
}

func (f *fixture) wantEachErased() {
	f.t.Helper()
	for _, d := range releasedDeletions {
		// Files that the import is moving can be missed on disk, so ask for the step first.
		f.eventually(d.name+" to be released", func() bool { return f.safesh("undo", "--dry-run", f.note(d.name)).status != 0 })
		f.wantErased(d.roots...)
		f.safesh("undo", f.note(d.name)).wantStatus(1)
		f.wantGone(d.roots...)
	}
}

// expire makes a deletion, which is when old ones are released.
func (f *fixture) expire() {
	f.t.Helper()
	f.create("newer/f")
	must(f.t, os.Chtimes(f.path("newer/f"), time.Time{}, time.Now().Add(-time.Hour)))
	f.sh("rm newer/f").wantStatus(0)
}

func TestCompatUndoByID(t *testing.T) {
	t.Parallel()
	f := openFixture(t, "release-1/store", time.Hour)
	f.wantEachUndone()
	f.safesh("undo", f.note("other")).wantStatus(0)
	f.wantBack("other", "stays", f.disk+"/project")
	if areas, _ := filepath.Glob(f.disk + "/.safesh-kept-*"); len(areas) > 0 {
		t.Errorf("an empty area is left: %q", areas)
	}
}

func TestCompatUndoTakesTheSessionsLatest(t *testing.T) {
	t.Parallel()
	f := openFixture(t, "release-1/store", time.Hour)
	f.create("newer/f")
	must(t, os.Chtimes(f.path("newer/f"), time.Time{}, time.Now().Add(-time.Hour)))
	f.sh("rm -r newer").wantStatus(0)
	f.safesh("undo").wantStatus(0)
	f.wantPresent("newer/f")
	for _, d := range slices.Backward(releasedDeletions) {
		f.wantGone(d.roots...)
		f.safesh("undo").wantStatus(0)
		f.wantBack(d.roots...)
	}
	f.safesh("undo").wantStatus(1)
	f.wantGone("other", "damaged", "gone")
}

func TestCompatUndoSparesANameInUse(t *testing.T) {
	t.Parallel()
	f := openFixture(t, "release-1/store", time.Hour)
	f.write("file.txt", "newer\n")
	f.safesh("undo", f.note("reviewed")).wantStatus(1)
	f.wantBack("tree", "link")
	f.wantContent("file.txt", "newer\n")
	must(t, os.Remove(f.path("file.txt")))
	f.safesh("undo", f.note("reviewed")).wantStatus(0)
	f.wantBack("file.txt")
}

func TestCompatPurge(t *testing.T) {
	t.Parallel()
	for _, d := range releasedDeletions {
		t.Run(d.name, func(t *testing.T) {
			f := openFixture(t, "release-1/store", time.Hour)
			f.safesh("purge", f.note(d.name)).wantStatus(0)
			f.wantErased(d.roots...)
			f.safesh("undo", f.note(d.name)).wantStatus(1)
			f.safesh("undo", f.note("other")).wantStatus(0)
			f.wantBack("other")
		})
	}
	t.Run("all", func(t *testing.T) {
		f := openFixture(t, "release-1/store", time.Hour)
		f.safesh("purge", "--all").wantStatus(0)
		f.wantErased("other", "damaged", "gone")
		f.wantEachErased()
		f.wantBack("stays")
	})
}

// The store fixture was promised 24 hours.
func TestCompatExpiry(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		about, settings string
		age             time.Duration
		check           func(*fixture)
	}{
		{"the promise outlasts a shorter setting", `keep = "1m"`, 23 * time.Hour, (*fixture).wantEachUndone},
		{"a longer setting outlasts the promise", `keep = "3d"`, 48 * time.Hour, (*fixture).wantEachUndone},
		{"broken settings release nothing", `keep = `, 30 * 24 * time.Hour, (*fixture).wantEachUndone},
		{"both are over", `keep = "1m"`, 25 * time.Hour, (*fixture).wantEachErased},
		{"the default is over", "", 30 * 24 * time.Hour, (*fixture).wantEachErased},
	} {
		t.Run(c.about, func(t *testing.T) {
			t.Parallel()
			f := openFixture(t, "release-1/store", c.age)
			f.configure(c.settings)
			f.expire()
			c.check(f)
		})
	}
}

func TestCompatKilledPurgeIsFinished(t *testing.T) {
	t.Parallel()
	f := openFixture(t, "release-1/store", time.Hour)
	if !f.isOnDisk("gone") {
		t.Fatal("the fixture has nothing left to erase")
	}
	f.safesh("undo", f.note("gone")).wantStatus(1)
	f.wantGone("gone")
	f.expire()
	f.wantErased("gone")
}

func TestCompatDamagedRecordKeepsItsFiles(t *testing.T) {
	t.Parallel()
	f := openFixture(t, "release-1/store", 30*24*time.Hour)
	f.expire()
	f.wantErased("other")
	f.safesh("undo", f.note("damaged")).wantStatus(1).wantStderr(f.state + "/kept/")
	if !f.isOnDisk("damaged") {
		t.Fatal("the files are gone")
	}
	f.safesh("purge", f.note("damaged")).wantStatus(0)
	f.wantErased("damaged")
}

// wantReleasedFields compares two JSON objects. Fields may have been added since the release.
func wantReleasedFields(t *testing.T, got, released string, except ...string) {
	t.Helper()
	var now, then map[string]json.RawMessage // raw, because decoding loses bytes that are not UTF-8
	must(t, json.Unmarshal([]byte(got), &now))
	must(t, json.Unmarshal([]byte(released), &then))
	for name, value := range then {
		if now[name] == nil || !slices.Contains(except, name) && string(now[name]) != string(value) {
			t.Errorf("%s is %s, and was %s in\n%s", name, now[name], value, released)
		}
	}
}

func TestCompatLog(t *testing.T) {
	t.Parallel()
	f := openFixture(t, "release-1/store", time.Hour)
	f.wantPresent(f.state+"/log.jsonl", f.state+"/log.1.jsonl")
	f.safesh("purge", f.note("damaged")).wantStatus(0) // or each command names it
	released := strings.Split(f.note("log.jsonl"), "\n")
	wantEntries := func(added int, except ...string) {
		t.Helper()
		r := f.safesh("log", "--json").wantStatus(0)
		got := slices.Collect(strings.Lines(r.stdout))
		if len(got) != len(released)+added || r.stderr != "" {
			t.Fatalf("want %d entries, got %s", len(released)+added, r)
		}
		for i, entry := range released {
			wantReleasedFields(t, got[i], entry, except...)
		}
	}
	wantEntries(0)
	for _, entry := range released {
		var ids struct{ Deletion string }
		must(t, json.Unmarshal([]byte(entry), &ids))
		f.safesh("log", "--all").wantStatus(0).wantStdout(ids.Deletion)
	}
	f.safesh("undo", f.note("reviewed")).wantStatus(0)
	wantEntries(1, "undo")
}

func TestCompatSettingsGiveTheSameVerdicts(t *testing.T) {
	t.Parallel()
	f := openFixture(t, "release-1/settings", 0)
	statuses := map[string]int{"allow": 0, "review": 75, "deny": 77}
	for row := range strings.Lines(f.note("verdicts")) {
		fields := strings.Split(row, "\t")
		dir, line, released := fields[0], fields[1], fields[2]
		t.Run(dir+": "+line, func(t *testing.T) {
			var then struct{ Verdict string }
			must(t, json.Unmarshal([]byte(released), &then))
			r := f.in("../"+dir).safesh("check", "--json", line)
			if r.status != statuses[then.Verdict] {
				t.Errorf("want %s, got %s", then.Verdict, r)
			}
			wantReleasedFields(t, r.stdout, released, "message", "command")
		})
	}
}

func TestCompatSettingsGiveTheSameLimits(t *testing.T) {
	t.Parallel()
	f := openFixture(t, "release-1/settings", 0)
	plain := f.in("../plain")
	f.create("../plain/many/a", "../plain/many/b", "../plain/many/c")
	f.write("../plain/large/f", strings.Repeat("x", 2<<20))
	for _, c := range []struct {
		where       *world
		line, state string
		undo        bool
	}{
		{plain, "rm -rf build", "validated", true},
		{plain, "rm -rf large", "validated", false},
		{plain, "rm -rf many", "too_many_entries", false},
		{f.world, "rm -r build", "needs_person", false},
	} {
		var s struct {
			State     string
			Undo      bool
			ExpiresAt time.Time `json:"expires_at"`
		}
		r := c.where.safesh("validate", "--json", c.where.stop(c.line))
		must(t, json.Unmarshal([]byte(r.stdout), &s))
		ttl := time.Until(s.ExpiresAt).Round(10 * time.Minute)
		if s.State != c.state || c.state == "validated" && (s.Undo != c.undo || ttl != 90*time.Minute) {
			t.Errorf("%s: want %s with undo %v, got %s", c.line, c.state, c.undo, r)
		}
	}
}

func TestCompatPendingRequest(t *testing.T) {
	t.Parallel()
	f := openFixture(t, "release-1/request", 0)
	if id := f.stop("rm -rf pending"); id != f.note("pending") {
		t.Errorf("the line has request %s, and had %s", id, f.note("pending"))
	}
	f = openFixture(t, "release-1/request", 0)
	before := f.inventory("pending")
	f.safesh("validate", f.note("pending")).wantStatus(0)
	f.sh("rm -rf pending").wantStatus(0)
	f.wantGone("pending")
	f.safesh("undo", f.note("pending")).wantStatus(0)
	f.wantInventory(before, "pending")
}

// A line that the release approved may reach its rm after an upgrade.
func TestCompatGrant(t *testing.T) {
	t.Parallel()
	f := openFixture(t, "release-1/request", 0)
	grants, _ := filepath.Glob(f.base + "/tmp/*/requests/*.grant")
	if len(grants) != 1 {
		t.Fatalf("the fixture has the grants %q", grants)
	}
	var root syscall.Stat_t
	must(t, syscall.Lstat(f.path("granted"), &root))
	identity := fmt.Sprintf(`"dev":%d,"ino":%d`, root.Dev, root.Ino)
	f.write(grants[0], regexp.MustCompile(`"dev":\d+,"ino":\d+`).ReplaceAllString(f.entries[grants[0]].content, identity))

	before := f.inventory("granted")
	call := []string{"--safesh-grant=" + grants[0], "-rf", "--", f.path("granted")}
	f.finish(commandAsRm(f.world, f.guard().link(), call...)).wantStatus(0)
	f.wantGone("granted")
	f.safesh("undo").wantStatus(0)
	f.finish(commandAsRm(f.world, f.guard().link(), call...)).wantStatus(77)
	f.wantInventory(before, "granted")
}

func TestCompatSetups(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"pi-shell", "opencode-shell", "gemini-shell", "claude-shell", "codex-shell", "gemini-hook", "claude-hook", "codex-hook",
	} {
		t.Run(name, func(t *testing.T) {
			f := openFixture(t, "release-1/setup-"+name, time.Hour)
			agent, method, _ := strings.Cut(name, "-")
			// Repeating it adds the checkpoints, and takes nothing away but the old form of the gate's hook.
			upgrade := f.safesh("setup", agent, "--"+method).wantStatus(0).stdout
			if !strings.Contains(upgrade, " --checkpoint") && !strings.Contains(upgrade, "+ plugin ") {
				t.Errorf("the released set-up got no checkpoints:\n%s", upgrade)
			}
			for line := range strings.Lines(upgrade) {
				isGate := strings.Contains(line, "hook "+agent+" || exit 2") && strings.Contains(upgrade, "hook "+agent+" --step || exit 2")
				if strings.HasPrefix(line, "  - ") && !isGate {
					t.Errorf("the released set-up lost this: %s", line)
				}
			}

			f.safesh("setup", agent, "--remove").wantStatus(0)
			left := f.present(f.home)
			for path, entry := range f.original(f.home) {
				if entry.modified = left[path].modified; left[path] != entry {
					t.Errorf("%s is %+v, and was %+v", path, left[path], entry)
				}
				delete(left, path)
			}
			if len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}
