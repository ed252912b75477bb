package watch

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

func TestPathsAreResolvedAsTheKernelWould(t *testing.T) {
	top := fsx.Physical(t.TempDir())
	t.Chdir(top)
	err := errors.Join(
		os.MkdirAll("a/b", 0o755), os.WriteFile("a/file", nil, 0o644),
		os.Symlink("a/b", "deep"), os.Symlink("../file", "a/b/up"), os.Symlink(top+"/deep/up", "absolute"),
		os.Symlink("a/new", "dangling"), os.Symlink("loop", "loop"),
	)
	file, openErr := os.Open("a/file")
	dir, procErr := unix.Open(fsx.ProcFile(os.Getpid(), ""), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err := errors.Join(err, openErr, procErr); err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	defer unix.Close(dir)
	c := &call{Watch: &Watch{}, process: &process{dir: dir}}
	defer c.folders.forget()

	for _, test := range []struct {
		action action
		path   string
		follow bool
		want   string
	}{
		{actOpen, "a/file", true, "/a/file"},
		{actOpen, top + "/deep/../file", true, "/a/file"},
		{actOpen, "absolute", true, "/a/file"},
		{actUnlink, "absolute", false, "/absolute"},
		{actUnlink, "deep/up", false, "/a/b/up"},
		{actOpen, "dangling", true, "/a/new"},
		{actOpen, "loop", true, ""},
		{actOpen, "missing/file", true, ""},
		{actOpen, "/proc/self/fd/" + strconv.Itoa(int(file.Fd())), true, "/a/file"},
		{actUnlink, "a/b/", false, "/a/b"},
		{actUnlink, "a/b/.", false, ""},
		{actSetMode, "deep/..", true, "/a"},
	} {
		c.action = test.action
		found, err := c.resolve("root", "cwd", test.path, test.follow)
		if got := strings.TrimPrefix(found.Path, top); got != test.want || (err == nil) != (got != "") {
			t.Errorf("%s: got %q and %v, want %q", test.path, got, err, test.want)
		}
	}
}
