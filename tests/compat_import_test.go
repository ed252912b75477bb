package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/store"
)

// releasedLines are in the second release's store, and come back whole in this order.
var releasedLines = []releasedDeletion{
	{"reviewed", []string{"tree", "link"}},
	{"request", []string{"aliased"}},
	{"written", []string{"written"}},
	{"edited", []string{"edited"}},
	{"moved", []string{"moved"}},
	{"renamed", []string{"dir"}},
	{"swapped", []string{"swap"}},
	{"moved-in", []string{"into"}},
	{"one-by-one", []string{"single", "many"}},
	{"refused", []string{"refused"}},
	{"second", nil},
	{"first", []string{"twice"}},
	{"disk", []string{"../../../disk/project/data"}},
	{"both", []string{"both", "../../../disk/project/both"}},
	{"linked", []string{"linked", "linked-too"}},
	{"partly", []string{"partly"}},
	{"redone", []string{"redone"}},
	{"other", []string{"other"}},
	{"staged", []string{"staged"}},
	{"unended", []string{"unended"}},
}

func openRelease2(t *testing.T) *fixture {
	t.Helper()
	return openFixture(t, "release-2/store", 2*time.Hour)
}

func (f *fixture) wantUndone(lines ...releasedDeletion) {
	f.t.Helper()
	for _, line := range lines {
		f.safesh("undo", f.note(line.name)).wantStatus(0)
		f.wantBack(line.roots...)
	}
}

// oldPart returns the folder of a line of format 2 in the state folder.
func (f *fixture) oldPart(name string) string {
	f.t.Helper()
	parts, _ := filepath.Glob(f.state + "/store/lines/*-" + f.note(name))
	if len(parts) != 1 {
		f.t.Fatalf("the line %q has the parts %q", name, parts)
	}
	return parts[0]
}

// editRecord replaces what a pattern finds in a record.
func (f *fixture) editRecord(path, pattern, replacement string) {
	f.t.Helper()
	old, err := os.ReadFile(path)
	must(f.t, err)
	edited := regexp.MustCompile(pattern).ReplaceAllString(string(old), replacement)
	if edited == string(old) {
		f.t.Fatalf("no %q in\n%s", pattern, old)
	}
	f.write(path, edited)
}

// wantAllImported fails if anything of an older format is left, other than the damaged line.
func (f *fixture) wantAllImported() {
	f.t.Helper()
	f.safesh("purge", f.note("damaged")).wantStatus(0)
	f.wantNoOldArea()
}

// compact erases what no record names, and imports nothing.
func (f *fixture) compact() {
	f.t.Helper()
	user := places.User{Home: f.home, StateDir: f.state, Temp: f.base + "/tmp"}
	must(f.t, store.Open(places.ResolveWith(user, state.Origin{Dir: f.app}, "test", config.Settings{})).Scrub())
}

func (f *fixture) wantNoOldArea() {
	f.t.Helper()
	for path := range f.inventory(f.base) {
		if name := filepath.Base(path); name == "lines" || name == "kept" || strings.HasPrefix(name, ".safesh-kept-") {
			f.t.Fatalf("left behind: %q", f.inventory(path).paths())
		}
	}
}

func TestImportUndoByID(t *testing.T) {
	t.Parallel()
	f := openRelease2(t)
	f.wantUndone(releasedLines...)
	f.wantGone("dir2")
	f.safesh("undo", f.note("routine")).wantStatus(0)
	f.wantBack("__pycache__")
	f.wantAllImported()
}

func TestImportUndoRedoUndo(t *testing.T) {
	t.Parallel()
	f := openRelease2(t)
	for _, line := range releasedLines {
		before := f.present(f.app)
		f.wantUndone(line)
		f.safesh("redo").wantStatus(0)
		f.wantFiles(before, f.app)
		f.wantUndone(line)
	}
}

func TestImportListsAndShows(t *testing.T) {
	t.Parallel()
	f := openRelease2(t)
	listed := f.safesh("list", "--json").wantStatus(0).stdout
	for _, name := range []string{"reviewed", "written", "moved", "disk", "missed", "redone", "undone", "other"} {
		if !strings.Contains(listed, f.note(name)) {
			t.Errorf("%s is not listed:\n%s", name, listed)
		}
	}
	if strings.Contains(listed, f.note("routine")) {
		t.Errorf("a routine file is listed:\n%s", listed)
	}
	f.safesh("show", f.note("moved")).wantStatus(0).wantStdout("mv moved/from moved/over", "moved/over")
	f.safesh("show", "--diff", f.note("written")).wantStatus(0).wantStdout("-content of written", "+new")
	f.safesh("undo", f.note("missed")).wantStatus(1).wantStderr("larger than copy_max")
	f.wantContent("large", "new\n")
}

func TestImportKeepsWhatWasUndone(t *testing.T) {
	t.Parallel()
	f := openRelease2(t)
	f.safesh("undo", f.note("undone")).wantStatus(1).wantStderr("already")
	f.safesh("redo").wantStatus(0)
	f.wantGone("undone/tree", "undone/from")
	f.wantContent("undone/f", "new\n")
	f.safesh("undo").wantStatus(0)
	f.wantBack("undone")
	f.safesh("undo").wantStatus(0)
	f.wantBack("redone")
}

func TestImportSparesNewerContent(t *testing.T) {
	t.Parallel()
	for name, path := range map[string]string{"written": "written", "edited": "edited", "renamed": "dir2/f", "hooked": "hooked"} {
		t.Run(name, func(t *testing.T) {
			f := openRelease2(t)
			f.write(path, "newer\n")
			f.safesh("undo", f.note(name)).wantStatus(1)
			f.wantContent(path, "newer\n")
			f.safesh("undo", "--force", f.note(name)).wantStatus(0)
			f.wantBack(strings.Replace(path, "dir2", "dir", 1))
		})
	}
}

func TestImportNoticesAChangedLink(t *testing.T) {
	t.Parallel()
	f := openRelease2(t)
	f.write("linked-too", "newer\n")
	f.safesh("undo", f.note("linked")).wantStatus(1).wantStderr("written to while it was kept")
	f.wantGone("linked")

	f = openFixture(t, "release-1/store", time.Hour)
	slots, _ := filepath.Glob(f.state + "/kept/*/2-file.txt")
	f.write(slots[0], "newer\n")
	f.safesh("undo", f.note("reviewed")).wantStatus(1).wantStderr("written to while it was kept")
	f.wantGone("file.txt")
}

func TestImportPurgeAndExpiry(t *testing.T) {
	t.Parallel()
	f := openRelease2(t)
	f.safesh("purge", f.note("both")).wantStatus(0)
	f.wantErased("both", f.disk+"/project/both")
	f.safesh("purge", "--all").wantStatus(0)
	f.wantErased("tree", "many", "damaged", f.disk+"/project/data")
	f.history().wantNoArea()

	f = openFixture(t, "release-2/store", 30*24*time.Hour)
	f.expire()
	f.wantErased("tree", "many", f.disk+"/project/data")
	if !f.isOnDisk("damaged") {
		t.Error("the files of the damaged record have expired")
	}
}

func TestImportLeavesDamagedRecords(t *testing.T) {
	t.Parallel()
	for about, edit := range map[string][2]string{
		"no header":       {`(?m)^#.*$`, ""},
		"a later version": {`#\t2\t`, "#\t9\t"},
		"a row cut short": {`(?m)link\.kept.*$`, ""},
		"a relative path": {`"/[^"]*/tree"`, `"tree"`},
	} {
		t.Run(about, func(t *testing.T) {
			f := openRelease2(t)
			part := f.oldPart("reviewed")
			f.editRecord(part+"/record", edit[0], edit[1])
			before := f.inventory(part)
			f.safesh("undo", f.note("reviewed")).wantStatus(1).wantStderr(part + ": its record is damaged")
			f.wantInventory(before, part)
			f.wantUndone(releasedLines[1:3]...)
		})
	}
}

// Whoever can write beside an area may have written its records.
func TestImportTrustsAnAreaOnlyForItsFolder(t *testing.T) {
	t.Parallel()
	f := openRelease2(t)
	records, _ := filepath.Glob(f.disk + "/.safesh-store-*/lines/*-" + f.note("both") + "/record")
	f.editRecord(records[0], f.disk+"/project/both\"\t\"\"", f.home+"/planted\"\t\"\"")
	f.safesh("undo", f.note("both")).wantStatus(1).wantStderr(filepath.Dir(records[0]))
	f.wantGone(f.home + "/planted")
}

func TestImportFollowsAMovedDisk(t *testing.T) {
	t.Parallel()
	f := openRelease2(t)
	must(t, os.Rename(f.disk, f.base+"/elsewhere"))
	f.in(f.base+"/elsewhere/project").safesh("undo", f.note("disk")).wantStatus(0)
	f.wantPresent(f.base + "/elsewhere/project/data/f")
	f.wantGone(f.disk)
}

// A line's part on a disk that is away is imported when that is back.
func TestImportOfALatePart(t *testing.T) {
	t.Parallel()
	f := openRelease2(t)
	must(t, os.Rename(f.disk, f.base+"/away"))
	f.safesh("list").wantStatus(0).wantStdout(f.note("both"))
	must(t, os.Rename(f.base+"/away", f.disk))
	f.wantUndone(releasedDeletion{"both", []string{"both", f.disk + "/project/both"}})
}

// A moved file that a killed undo left in the store has no other copy.
func TestImportOfAWaitingFileWithoutItsMove(t *testing.T) {
	t.Parallel()
	f := openRelease2(t)
	f.editRecord(f.oldPart("staged")+"/record", `(?m)^M\t.*$`, "")
	f.wantUndone(releasedDeletion{"staged", []string{"staged"}})
}

func TestImportLeavesALineInUse(t *testing.T) {
	t.Parallel()
	locked := func(how int, pattern string) func(*fixture, string) func() {
		return func(f *fixture, part string) func() {
			file, err := os.Open(part + pattern)
			must(f.t, err)
			must(f.t, unix.Flock(int(file.Fd()), how))
			return func() { must(f.t, unix.Flock(int(file.Fd()), unix.LOCK_UN)); file.Close() }
		}
	}
	running := func(f *fixture, part string) func() {
		shell := f.command("sleep", "60")
		must(f.t, shell.Start())
		owner, _ := session.Find(shell.Process.Pid)
		header := fmt.Sprintf("#\t2\t0\t%d\t${1}\t%d\t${2}\t%q", time.Now().UnixNano(), owner.PID, owner.Started)
		f.editRecord(part+"/record", `#\t2\t0\t\d+\t(\d+)\t\d+\t(\d+)\t"[^"]*"`, header)
		return func() { _, _ = shell.Process.Kill(), shell.Wait() }
	}
	for _, c := range []struct {
		about, release, name string
		use                  func(f *fixture, part string) (end func())
	}{
		{"an rm of format 1", "release-1", "unsealed", locked(unix.LOCK_EX, "")},
		{"an undo", "release-2", "unended", locked(unix.LOCK_EX, "")},
		{"the watch", "release-2", "unended", locked(unix.LOCK_SH, "/record")},
		{"between two calls", "release-2", "unended", running},
	} {
		t.Run(c.about, func(t *testing.T) {
			f := openFixture(t, c.release+"/store", 2*time.Hour)
			slots, _ := filepath.Glob(f.state + "/kept/*/1-" + c.name)
			if len(slots) == 0 {
				slots = []string{f.oldPart(c.name) + "/record"}
			}
			part := filepath.Dir(slots[0])
			end := c.use(f, part)
			before := f.inventory(part)
			f.wantUndone(releasedDeletion{"other", []string{"other"}})
			f.wantInventory(before, part)
			end()
			f.wantUndone(releasedDeletion{c.name, []string{c.name}})
			f.wantAllImported()
		})
	}
}

func TestImportBySeveralAtOnce(t *testing.T) {
	t.Parallel()
	f := openRelease2(t)
	results := make([]result, 4)
	var importers sync.WaitGroup
	for i := range results {
		importers.Go(func() { results[i] = f.safesh("list", "--all", "--json") })
	}
	importers.Wait()
	for _, r := range results {
		r.wantStatus(0).wantStdout(f.note("reviewed"), f.note("unended"))
		if r.stdout != results[0].stdout || strings.Count(r.stderr, "not imported") != 1 {
			t.Fatalf("one importer saw %s\nand another %s", results[0], r)
		}
	}
	f.wantUndone(releasedLines...)
}
