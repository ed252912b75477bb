package fsx

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// enter makes some files, each with its name in it, in a new working directory.
func enter(t *testing.T, names ...string) string {
	dir := Physical(t.TempDir())
	t.Chdir(dir)
	for _, name := range names {
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(name), 0o644))
	}
	return dir
}

func entry(t *testing.T, path string) Entry {
	t.Helper()
	e, err := EntryAt(path)
	must(t, err)
	return e
}

func TestPaths(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Parent("/a/b"), "/a"}, {Parent("/a"), "/"}, {Parent("/"), "/"},
		{Join("/", "a"), "/a"}, {Join("/a", "b"), "/a/b"},
		{Rebase("/a/b/c", "/a/b", "/x"), "/x/c"}, {Rebase("/a/bc", "/a/b", "/x"), "/a/bc"}, {Rebase("/a", "/", "/x"), "/x/a"},
		{Rebase("/a", "", "/x"), "/a"},
		{Common("/a/b/c", "/a/bc"), "/a"}, {Common("/a", "/b"), "/"}, {Common("/a", "/a/b"), "/a"},
		{strings.Join(Lineage("/a/b"), " "), "/ /a /a/b"}, {strings.Join(Lineage("a/b"), " "), ""},
		{strings.Join(slices.SortedFunc(slices.Values([]string{"/a-", "/a/b", "/a.b", "/a"}), ComparePaths), " "), "/a /a/b /a- /a.b"},
		{MountOf([]Mount{{Point: "/", Kind: "ext4"}, {Point: "/a", Kind: "nfs"}, {Point: "/a", Kind: "tmpfs"}, {Point: "/a/b", Kind: "xfs"}}, "/a/bc").Kind, "tmpfs"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
	set := PathSet{"/a": true, "/a/b": true, "/c": false}
	if member, _ := set.Covering("/a/b/c"); member != "/a/b" || set.Covers("/ab") || set.Covers("/c") {
		t.Errorf("the nearest member is %q, or too much is covered", member)
	}
}

func TestCursorFollowsNoLink(t *testing.T) {
	dir := enter(t, "real/f")
	must(t, os.Symlink("real", "link"))
	var cursor Cursor
	defer cursor.Close()
	if _, err := cursor.Stat(dir + "/link/f"); !errors.Is(err, errLinkInPath) {
		t.Errorf("through a link: %v", err)
	}
	if stat, err := cursor.Stat(dir + "/link"); err != nil || !stat.Mode.IsLink() {
		t.Errorf("the link itself: %+v, %v", stat, err)
	}
	if got := Physical(dir + "/link/new/name"); got != dir+"/real/new/name" {
		t.Errorf("Physical gives %s", got)
	}
}

func TestRenameNewReplacesNothing(t *testing.T) {
	enter(t, "a", "b")
	if err := RenameNew(Cwd, "a", Cwd, "b"); !IsOccupied(err) || ReadSmall(Cwd, "b") != "b" {
		t.Errorf("onto a file: %v", err)
	}
	if must(t, RenameNew(Cwd, "a", Cwd, "c")); Exists("a") || ReadSmall(Cwd, "c") != "a" {
		t.Error("it has not moved")
	}
}

func TestCopyKeepsAllThatATreeHas(t *testing.T) {
	dir := enter(t, "from/locked/f", "from/sparse", "from/tool")
	must(t, errors.Join(
		os.Link("from/tool", "from/locked/twin"), os.Symlink("nowhere", "from/link"), unix.Mkfifo("from/pipe", 0o640),
		os.Truncate("from/sparse", 1<<30), os.Chmod("from/tool", 0o751),
		os.Chtimes("from/locked", time.Time{}, time.Unix(1e9, 5)), os.Chmod("from/locked", 0o500),
	))
	t.Cleanup(func() { _ = EraseAt(Cwd, dir, dir) })
	must(t, Copy(entry(t, dir+"/from"), Cwd, "to"))
	entries := 0
	Walk(entry(t, dir+"/from"), Visitor{Visit: func(e Entry, err error) bool {
		entries++
		was, now := e.Stat, entry(t, Rebase(e.Path, dir+"/from", dir+"/to"))
		if err != nil || now.Stat.Mode != was.Mode || now.Stat.Modified != was.Modified || now.Stat.Links != was.Links {
			t.Errorf("%s: %+v, want %+v (%v)", e.Path, now.Stat, was, err)
		}
		if was.Mode.IsFile() && (now.Stat.Size != was.Size || now.Stat.Disk > 1<<20 || was.Size < 100 && !sameContent(t, e, now)) {
			t.Errorf("%s has other content, or has lost its hole: %+v", e.Path, now.Stat)
		}
		return true
	}})
	if target, _ := ReadLink(Cwd, "to/link"); entries != 8 || target != "nowhere" {
		t.Errorf("%d entries, and a link to %q", entries, target)
	}
	if err := Copy(entry(t, dir+"/from/tool"), Cwd, "to/locked/f"); err == nil {
		t.Error("a copy replaced a file")
	}
}

func sameContent(t *testing.T, a, b Entry) bool {
	left, err := os.ReadFile(a.Path)
	must(t, err)
	right, err := os.ReadFile(b.Path)
	must(t, err)
	return bytes.Equal(left, right)
}

func TestOpenFileDoesNotWaitForAPipe(t *testing.T) {
	enter(t)
	must(t, unix.Mkfifo("pipe", 0o600))
	if _, err := OpenFile(Cwd, "pipe", unix.O_RDONLY); err == nil {
		t.Error("a pipe was opened as a file")
	}
}

func TestATreeDeeperThanTheOpenFileLimit(t *testing.T) {
	const depth = 200
	var names []string
	for i := range depth {
		names = append(names, strings.Repeat("d/", i+1)+"f")
	}
	dir := enter(t, names...)
	var limit unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
	must(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 40, Max: limit.Max}))
	defer func() { must(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &limit)) }()
	must(t, Copy(entry(t, dir+"/d"), Cwd, "copy"))
	erased := 0
	must(t, Erase(entry(t, dir+"/copy"), func() bool { erased++; return true }))
	if erased != 2*depth || Exists("copy") {
		t.Errorf("erased %d entries", erased)
	}
}

func TestEraseStaysInItsTreeAndCanStop(t *testing.T) {
	dir := enter(t, "outside/f", "tree/a", "tree/locked/b")
	must(t, errors.Join(os.Symlink(dir+"/outside", "tree/link"), os.Chmod("tree/locked", 0)))
	if err := Erase(entry(t, dir+"/tree"), func() bool { return false }); !errors.Is(err, ErrStopped) || !Exists("tree") {
		t.Errorf("when told to stop: %v", err)
	}
	if must(t, EraseAt(Cwd, "tree", dir+"/tree")); Exists("tree") || !Exists("outside/f") {
		t.Error("it erased too little or too much")
	}
}
