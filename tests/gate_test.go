package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/text"
)

type summary struct {
	State  string
	Roots  []text.Raw
	Counts struct{ Total, Files, Dirs, Symlinks, Other int }
	Bytes  int
	Sample []string
	AtRisk struct{ Untracked, Modified, Ignored, Repositories *int } `json:"at_risk"`

	Omitted   int
	Undo      bool
	ExpiresAt time.Time `json:"expires_at"`
	Message   string
}

func validateRequest(w *world, id string) (s summary) {
	w.t.Helper()
	r := w.safesh("validate", "--json", id)
	if err := json.Unmarshal([]byte(r.stdout), &s); err != nil || (r.status == 0) != (s.State == "validated") {
		w.t.Fatalf("validate: %v\n%s", err, r)
	}
	if len(s.Message) >= 4096 {
		w.t.Errorf("the summary has %d bytes", len(s.Message))
	}
	return s
}

func TestEachBindingAloneStopsTheRetry(t *testing.T) {
	same := func(w *world, line string) result { return w.sh(line) }
	after := func(change string) func(*world, string) result {
		return func(w *world, line string) result {
			w.mustBash(change)
			return w.sh(line)
		}
	}
	for name, c := range map[string]struct {
		retry func(*world, string) result
		says  string
	}{
		"nothing":     {same, ""},
		"content":     {after("echo more >>build/a.o"), ""},
		"bytes":       {func(w *world, line string) result { return w.sh(line + " ") }, "command differs"},
		"directory":   {func(w *world, line string) result { return w.in("src").sh(line) }, "working directory differs"},
		"session":     {func(w *world, line string) result { return w.with("SAFESH_SESSION=other").sh(line) }, "another session"},
		"new entry":   {after("touch build/sub/new"), "new: {}/build/sub/new"},
		"entry gone":  {after("mv build/a.o ."), "gone: {}/build/a.o"},
		"renamed":     {after("mv build/a.o build/c.o"), "new: {}/build/c.o; gone: {}/build/a.o"},
		"moved":       {after("mv build/a.o build/sub"), "new: {}/build/sub/a.o"},
		"type":        {after("mv build/a.o .; mkdir build/a.o"), "new: {}/build/a.o"},
		"inode":       {after("mv build old; cp -a old build"), "was replaced"},
		"new match":   {after("touch build2"), "new: {}/build2"},
		"now a link":  {after("mv build old; ln -s old build"), "was replaced"},
		"now checked": {after("mkdir -p ~/.config/safesh; echo 'approve=\"person\"' >~/.config/safesh/config.toml"), "person"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "build/a.o", "build/sub/b.o", "src/")
			line := "touch " + w.path("ran") + "; rm -rf " + w.path("build*")
			w.approve(line)
			r := c.retry(w, line)
			if c.says == "" {
				r.wantStatus(0)
				w.wantGone("build")
				return
			}
			r.wantStatus(75).wantStderr(strings.ReplaceAll(c.says, "{}", w.app))
			w.wantPresent("build/sub/b.o")
			w.wantGone("ran")
		})
	}
}

func TestApprovalAndRequestExpire(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o")
	id := w.stop("rm -rf build")
	w.configure(`ttl = "1ms"`)
	w.safesh("validate", id).wantStatus(0)
	time.Sleep(5 * time.Millisecond)
	if s := validateRequest(w, id); s.State != "expired" {
		t.Errorf("state %s", s.State)
	}
	id = w.sh("rm -rf build").wantStatus(75).wantStderr("has expired").requestID()
	time.Sleep(5 * time.Millisecond)
	w.safesh("validate", id).wantStatus(1).wantStderr("expired", "new request")
	w.wantPresent("build/a.o")
}

func TestOneOfSixteenRetriesRuns(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o")
	// The target outlives the winner, so every loser meets the spent approval.
	const line = "echo >>runs; exit; rm -rf build"
	w.approve(line)
	statuses := make([]int, 16)
	var running sync.WaitGroup
	for i := range statuses {
		running.Go(func() { statuses[i] = w.sh(line).status })
	}
	running.Wait()
	slices.Sort(statuses)
	if runs, _ := os.ReadFile(w.path("runs")); len(runs) != 1 || statuses[0] != 0 || statuses[1] != 75 || statuses[15] != 75 {
		t.Errorf("%d runs, statuses %v", len(runs), statuses)
	}
}

func TestMaxEntries(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	createMany(w, "node_modules", 9999)
	id := w.stop("rm -rf node_modules")
	s := validateRequest(w, id)
	if s.State != "validated" || s.Counts.Total != 10_000 || len(s.Sample) != 100 || s.Omitted != 9900 ||
		!slices.Equal(s.Sample, validateRequest(w, id).Sample) {
		t.Errorf("10,000 entries: %s, %+v, %d in the sample", s.State, s.Counts, len(s.Sample))
	}
	w.create("node_modules/one-more")
	w.safesh("validate", id).wantStatus(1).wantStderr("too_many_entries", "10,000", "person", "Do not split")
	w.sh("rm -rf node_modules").wantStatus(75).wantStderr("safesh review")

	for _, marker := range []string{"package.json", "node_modules/CACHEDIR.TAG", "node_modules/pyvenv.cfg"} {
		w.create(marker)
		w.configure("")
		w.safesh("validate", id).wantStatus(0).wantStdout("a tool regenerates")
		w.configure("strict = true")
		w.safesh("validate", id).wantStatus(1).wantStderr("too_many_entries")
		must(t, os.Remove(w.path(marker)))
	}
}

func TestAwkwardNamesAreShownEscapedAndDeletedExactly(t *testing.T) {
	names := []string{"new\nline", "esc\x1b[2J", `qu"o'te`, "-rf", "bad\xff\xfe", "$(touch pwned)", "*", " lead", "tail\\", "cr\r"}
	for _, shell := range []string{"%s", "sh -c '%s'", `echo "$(%s)"`} {
		for _, keep := range []string{"1h", "0s"} {
			t.Run(shell+keep, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, "odd/.stays", "new", "line")
				w.configure(`keep = "` + keep + `"`)
				for _, name := range names {
					w.create("odd/" + name + "/" + name)
				}
				w = w.unprivileged().in("odd").with("LC_ALL=C")
				line := fmt.Sprintf(shell, "rm -rf -- *")
				stopped := w.sh(line).wantStatus(75)
				s := validateRequest(w, requestIn(t, stopped.stderr))
				if out := strings.ReplaceAll(stopped.stderr+s.Message, "\n", ""); text.Escape(out) != out || strings.Contains(s.Message, "new\nline") {
					t.Errorf("not escaped: %q", out)
				}
				if !slices.Contains(s.Roots, text.Raw(w.path("odd/bad\xff\xfe"))) || s.Counts.Total != 2*len(names) {
					t.Errorf("roots %q, %+v", s.Roots, s.Counts)
				}
				w.sh(line).wantStatus(0)
				if left, _ := os.ReadDir(w.dir); len(left) != 1 {
					t.Errorf("left: %q", left)
				}
				w.wantPresent("odd/.stays", "new", "line")
			})
		}
	}
}

func TestRewriteOfAnySizeRuns(t *testing.T) {
	// 9,000 paths of 300 bytes are past the limits on one argument and on all of them.
	dir := strings.Repeat("d", 250)
	for _, c := range []struct{ line, keep string }{{"cd %s && rm -rf *", "1h"}, {"sh -c 'cd %s && rm -rf *'", "0s"}} {
		t.Run(c.keep, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, dir+"/.stays")
			w.configure(`keep = "` + c.keep + `"`)
			createMany(w, dir, 9000)
			line := fmt.Sprintf(c.line, dir) + "; echo status $?"
			if got := len(checkLine(w, line).Command); got < 2<<20 {
				t.Fatalf("the rewritten line has only %d bytes", got)
			}
			w.approve(line)
			w.sh(line).wantStatus(0).wantStdout("status 0")
			if left, _ := os.ReadDir(w.path(dir)); len(left) != 1 {
				t.Errorf("%d entries are left", len(left))
			}
		})
	}
}

func TestWalkFollowsNoLinkAndOpensNoFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o", "../data/keep.db")
	must(t, os.Symlink("../../data", w.path("build/out")))
	must(t, os.Symlink("a.o", w.path("build/in")))
	must(t, unix.Mkfifo(w.path("build/pipe"), 0o644)) // opening it would hang
	must(t, os.Chmod(w.path("build/a.o"), 0))
	w = w.unprivileged()
	s := validateRequest(w, w.stop("rm -rf build"))
	if fmt.Sprint(s.Counts) != "{5 1 1 2 1}" || s.Bytes != 2 || !strings.Contains(s.Message, "(1; the link goes") || !strings.Contains(s.Message, "build/out -> ../../data") {
		t.Errorf("%+v", s)
	}
	if left := time.Until(s.ExpiresAt); left < 4*time.Minute || left > 5*time.Minute {
		t.Errorf("expires in %v", left)
	}
	w.sh("rm -rf build").wantStatus(0)
	w.wantPresent("../data/keep.db")
}

func TestUnreadableFolderFailsClosed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/locked/secret").unprivileged()
	id := w.approve("rm -rf build")
	must(t, os.Chmod(w.path("build/locked"), 0))
	w.sh("rm -rf build").wantStatus(75).wantStderr("permission denied")
	w.safesh("validate", id).wantStatus(1).wantStderr("filesystem_error", "build/locked: permission denied")
	w.sh("rm -rf build/locked/secret").wantStatus(77).wantStderr("filesystem_error")
	w.wantPresent("build/locked")
}

func TestMountInsideATreeIsProtected(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/my mount/", "../data/keep.db")
	in := func(line string) result {
		return w.exec(need(t, "bwrap"), "--ro-bind", "/", "/", "--dev", "/dev", "--bind", w.path("../data"), w.path("build/my mount"),
			"--chdir", w.app, safeshBin, "check", line)
	}
	if r := in("true"); r.status != 0 {
		unavailable(t, "bubblewrap does not work here: "+r.stderr)
	}
	in("rm -r build").wantStatus(77).wantStderr("holds a mount point")
	in("rm -rf build/my*").wantStatus(77).wantStderr("is a mount point")
	in("rm -rf build/my*/keep.db").wantStatus(75)
}

func TestDenialGivesTheLineToRun(t *testing.T) {
	t.Parallel()
	w := casesWorld(t).with("OUT=build", "SPACED=odd/my dir")
	w.create("odd/$OUT/f", "odd/build/f", "odd/{i,café}/f")
	for _, c := range []struct{ dir, line, want string }{
		{"", `rm -rf "$OUT/sub" && ls`, "rm -rf build/sub && ls"},
		{"", `rm -rf "$SPACED"`, "rm -rf 'odd/my dir'"},
		{"", `d=logs; rm -rf $d/*.log`, "d=logs; rm -rf logs/*.log"},
		{"", `rm -rf "$HOME/.tool" "$(pwd)/dist"`, "rm -rf " + w.home + "/.tool " + w.app + "/dist"},
		{"", "sudo rm -rf {build,dist}", "sudo rm -rf build dist"},
		{"", `for d in build dist; do rm -rf "$d"; done`, "rm -rf build dist"},
		{"", `eval "rm -rf build"`, "rm -rf build"},
		{"", `cd "$OUT" && rm -rf sub`, `cd "$OUT" && rm -rf ` + w.app + "/build/sub"},
		{"", "rm -rf links/data/", "rm -rf links/data"},
		{"", `bash -c 'rm -rf {build,dist}'`, `bash -c 'rm -rf build dist'`},
		{"odd", "rm -rf ~", "rm -rf ./~"},
		{"flagged", "rm *", "rm ./*"},
		{"", `make && for d in build dist; do sudo -u me rm -rf "$d"; done; ls`, "make && sudo -u me rm -rf build dist; ls"},
		{"", `[ -f x ] && eval "rm -rf $OUT"; ls`, "[ -f x ] && rm -rf build; ls"},
		{"", `sudo sh -c "ls; rm -rf $OUT"`, `sudo sh -c 'ls; rm -rf build'`},
		{"", `ls && $SUDO $RM -rf build`, "ls && rm -rf build"},
		// Text is never advised to run.
		{"", "git commit -m \"don't `rm -rf build` in `make`\"", "git commit -m 'don'\\''t `rm -rf build` in `make`'"},
		{"", "echo \"$OUT: no `rm -rf ~`\"", "echo \"$OUT\"': no `rm -rf ~`'"},
		{"", `echo "never $(rm -rf $OUT)"`, `echo 'never $(rm -rf $OUT)'`},
		{"", "cat >a <<E\nRun `rm -rf build`.\nE", "cat >a <<'E'\nRun `rm -rf build`.\nE"},
		// A script stays whole.
		{"", "bash -e <<'E' && ls\nrm -rf {build,dist}\nmkdir out\nE\npwd", "bash -e -c $'rm -rf build dist\\nmkdir out' && ls\npwd"},
		{"", "cat <<E | sudo sh -s\ncd build\n\trm -rf sub\nE", "sudo sh -c 'cd build\n\trm -rf sub'"},
		{"", "echo 'rm -rf build; ls' | bash", "bash -c 'rm -rf build; ls'"},
		// The name that is there comes before the value.
		{"odd", `rm -rf $OUT`, `rm -rf '$OUT'`},
		{"odd", `rm -rf "${OUT}"`, `rm -rf '$OUT'`},
		{"odd", `rm -rf "$HOME"/*`, `rm -rf '$HOME'/*`},
		{"odd", `rm -rf {i,café}`, `rm -rf '{i,café}'`},
		// Quotes are enough for what mktemp made.
		{"", `t=$(mktemp -d); rm -rf $t build`, `t=$(mktemp -d); rm -rf "$t" build`},
		{"", `t=$(mktemp -d); trap 'rm -rf $t' EXIT`, `t=$(mktemp -d); trap 'rm -rf "$t"' EXIT`},
		{"", `t=$(mktemp -d); trap "rm -rf '$t'" EXIT`, `t=$(mktemp -d); trap 'rm -rf "$t"' EXIT`},
		// No line is better than a wrong one.
		{"", `rm -rf "$HOME"`, ""},
		{"", `rm -rf "$UNSET/build"`, ""},
		{"", `rm -rf $(cat list)`, ""},
		{"", `read OUT; rm -rf "$OUT"`, ""},
		{"", `grep -q a notes.txt && OUT=src; rm -rf "$OUT"`, ""},
		{"", `for d in build src; do [ -f $d/a.o ] && rm -rf "$d"; done`, ""},
		{"", `for d in build; do cd odd; rm -rf i; done`, ""},
		{"", "ls | xargs rm -rf build", ""},
		{"", "echo `rm -rf build`", ""},
		{"", "cat <<E\n$OUT `rm -rf build`\nE", ""},
		{"", "bash <<E\nrm -rf build; echo $PPID\nE", ""},
		{"", "su app -c 'rm -rf build'", ""},
		{"odd", `rm -rf $OUT/$OUT`, ""},
	} {
		v := checkLine(w.in(c.dir), c.line)
		_, advice, _ := strings.Cut(v.Message, "Run this instead:\n  ")
		advice, _, _ = strings.Cut(advice, "\nDo not reach")
		advice, _, _ = strings.Cut(advice, "\nIf you did mean")
		if v.Verdict != "deny" || advice != c.want || !strings.Contains(v.Message, "another deletion tool") {
			t.Errorf("%s: want the advice %q, got:\n%s", c.line, c.want, v.Message)
		}
	}
}

func TestDenialWithoutALineSaysWhatWorks(t *testing.T) {
	t.Parallel()
	w := casesWorld(t)
	for line, want := range map[string]string{
		"for i in 1 2; do make; rm -rf build; done":   "Take the rm out of there",
		"clean() { rm -rf build; }; clean":            "Take the rm out of there",
		"for d in $(ls); do rm -rf $d; done":          "Print the paths first",
		"find . -name sub -exec rm -rf {} +":          "Print the paths first",
		"bash <<'E'\nrm -rf \"$(ls)\" build\nmake\nE": "Print the paths first",
		"sudo -s <<'E'\nrm -rf build\nmake\nE":        "whole script",
		"echo `rm -rf build`":                         "single quotes",
	} {
		if v := checkLine(w, line); v.Verdict != "deny" || !strings.Contains(v.Message, want) || strings.Contains(v.Message, "instead") {
			t.Errorf("%s: want %q, got:\n%s", line, want, v.Message)
		}
	}
}

func TestEmptyingTheTemporaryDirectorySparesTheRequests(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("SAFESH_STATE_DIR=")
	w.create(w.base + "/tmp/junk/a")
	line := "rm -rf " + w.base + "/tmp/*"
	id := w.approve(line)
	w.sh(line).wantStatus(0)
	w.wantGone(w.base + "/tmp/junk")
	w.safesh("validate", id).wantStatus(1).wantStderr("already_consumed")
	w.sh("rm -rf " + w.base + "/tmp").wantStatus(77).wantStderr("safesh's folder")
}

func TestFunctionNamedRmIsNotBypassed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o")
	y := w.prompt(safeshBin, `rm() { echo "mine got $*"; }`)
	y.expect("validate_rm "+requestIn(t, y.enter("rm -rf build")), "a function named rm")
	y.expect("rm -rf build", "mine got -rf -- /")
	w.wantPresent("build/a.o")
}

func TestLeavingThePromptReleasesWhatHasExpired(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o")
	w.configure(`keep = "1h"`)
	w.sh("rm -r build").wantStatus(0)
	w.configure("keep_max = 1")
	y := w.prompt(safeshBin, "")
	y.press("exit\r")
	y.end()
	if log, _ := os.ReadFile(w.state + "/log.jsonl"); !strings.Contains(string(log), `"expired"`) {
		t.Errorf("nothing expired:\n%s", log)
	}
}

func TestNestedLoginShellKeepsTheGuard(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o")
	w.write(w.home+"/.bash_profile", "PATH=/usr/bin:/bin\n")
	w.write("clean.sh", "rm -rf build\n")
	if r := w.sh("bash -lc 'sh clean.sh'; PATH=/bin bash -xc 'echo $PATH'").wantStatus(0); r.stdout != "/bin\n" || r.stderr != "+ echo /bin\n" {
		t.Errorf("a shell that is no login shell was changed: %s", r)
	}
	w.wantGone("build")
	w.safesh("undo").wantStatus(0)
	w.wantPresent("build/a.o")
}

func TestProjectInsideTheStateFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o")
	w = w.with("SAFESH_STATE_DIR=" + w.base)
	w.approve("rm -rf build")
	w.sh("rm -rf build").wantStatus(0)
	w.wantGone("build")
}
