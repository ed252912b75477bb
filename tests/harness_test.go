// Package tests drives the built binary against real bash, ptys and files.
// Every test lives in a world of its own, and deletes only inside it.
package tests

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"safesh/internal/cli"
)

// safeshBin is the binary under test.
var safeshBin string

// Some tests give their thread a seccomp filter or a mount namespace, which ends with that thread.
// The main thread never ends, and /proc/self describes it, so no test may run on it.
func init() { runtime.LockOSThread() }

func TestMain(m *testing.M) {
	// A child process builds the binary. Unless its code is linked in here too, go test
	// reuses a cached result after that code has changed.
	fmt.Fprint(io.Discard, reflect.ValueOf(cli.Main))
	// Under nohup or & some signals are ignored, and the shells under test would
	// inherit that. A signal that is caught here has its default action there.
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	// Many tests wait for a while. A -parallel that is given still counts, as m.Run parses the flags.
	_ = flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+1))
	syscall.Umask(0o022) // another user has to run the binary
	os.Exit(buildAndRun(m))
}

// builtVar names a folder that has the programs already, for a machine that is slow to build them.
const builtVar = "SAFESH_TEST_BUILT"

func buildAndRun(m *testing.M) int {
	if dir := os.Getenv(builtVar); dir != "" {
		safeshBin = filepath.Join(dir, "safesh")
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "safesh-bin-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = os.Chmod(dir, 0o755)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	safeshBin = filepath.Join(dir, "safesh")
	args := []string{"build", "-o", safeshBin}
	if os.Getenv("SAFESH_TEST_RACE") != "" {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, "..")...).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building safesh: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// need returns the path of an extra program. Without it the test is skipped,
// except in CI.
func need(t testing.TB, program string) string {
	t.Helper()
	for _, name := range []string{program, "/usr/sbin/" + program} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	unavailable(t, program+" is not installed")
	return ""
}

// extraPrograms are those that scripts under test may use, and that a machine with
// only Go, bash and git lacks, or has outside /usr/bin.
var extraPrograms = regexp.MustCompile(`\b(busybox|gcc|gofmt|make|node|npm|perl|python3|rsync|sqlite3)\b`)

// needNamed is need for each extra program that a script names. It returns their folders.
func needNamed(t testing.TB, script string) (dirs []string) {
	t.Helper()
	for _, program := range extraPrograms.FindAllString(script, -1) {
		if dir := filepath.Dir(need(t, program)); !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// unavailable skips a test that this machine cannot run, and fails it in CI.
func unavailable(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A world is a throw-away home with a project in it.
type world struct {
	t     testing.TB
	base  string // holds all the rest
	home  string
	app   string // the project
	state string // safesh's state folder
	dir   string // where commands start
	env   []string
	user  *syscall.Credential // whom commands run as; nil is the test's own user
}

// newWorld makes a world whose project has some files, as create does.
func newWorld(t testing.TB, files ...string) *world {
	t.Helper()
	base, err := os.MkdirTemp("", "safesh-test-")
	must(t, err)
	base, err = filepath.EvalSymlinks(base)
	must(t, err)
	t.Cleanup(func() {
		_ = filepath.WalkDir(base, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		_ = os.RemoveAll(base)
	})
	w := &world{t: t, base: base, home: base + "/home", app: base + "/home/work/app", state: base + "/state"}
	w.dir = w.app
	w.env = []string{
		"PATH=/usr/bin:/bin", "LANG=C.UTF-8", "TERM=xterm", "HOME=" + w.home, "TMPDIR=" + base + "/tmp",
		"SAFESH_STATE_DIR=" + w.state, "SAFESH_SESSION=test", "GORACE=atexit_sleep_ms=0",
	}
	must(t, os.MkdirAll(w.app, 0o755))
	must(t, os.Mkdir(base+"/tmp", 0o755))
	w.create(files...)
	return w
}

// with returns the same world with more variables; later ones win.
func (w *world) with(env ...string) *world {
	other := *w
	other.env = append(w.env[:len(w.env):len(w.env)], env...)
	return &other
}

// in returns the same world with commands starting in another folder.
func (w *world) in(dir string) *world {
	other := *w
	other.dir = w.path(dir)
	return &other
}

// unprivileged returns the world as a user who is not root and owns all of it.
func (w *world) unprivileged() *world {
	w.t.Helper()
	if os.Geteuid() != 0 {
		return w
	}
	const nobody = 65534
	must(w.t, filepath.WalkDir(w.base, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, nobody, nobody))
	}))
	other := *w
	other.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	return &other
}

// command prepares any program to run in the world, with a deadline.
func (w *world) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	w.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = w.dir
	cmd.Env = w.with("PWD=" + w.dir).env
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: w.user}
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// sandboxCommand prepares a bwrap that ends with the test, if the test's goroutine starts it. It
// dies with the thread that does, so no other test may take that thread and end it.
func sandboxCommand(w *world, args ...string) *exec.Cmd {
	runtime.LockOSThread()
	w.t.Cleanup(runtime.UnlockOSThread)
	return w.command(need(w.t, "bwrap"), append([]string{"--die-with-parent"}, args...)...)
}

// finish runs a prepared command to its end.
func (w *world) finish(cmd *exec.Cmd) result {
	w.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.t.Errorf("%v: %v", cmd.Args, err)
	}
	return result{w.t, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// exec runs any program to its end.
func (w *world) exec(program string, args ...string) result {
	w.t.Helper()
	return w.finish(w.command(program, args...))
}

// bash runs a line without safesh.
func (w *world) bash(line string) result {
	w.t.Helper()
	return w.exec("/bin/bash", "-c", line)
}

// mustBash is bash for a script in which every command must succeed. Its git can commit.
func (w *world) mustBash(script string) result {
	w.t.Helper()
	const git = `git() { command git -c user.name=dev -c user.email=dev@example.org "$@"; }; `
	return w.exec("bash", "-ec", git+script).wantStatus(0)
}

func (w *world) safesh(args ...string) result {
	w.t.Helper()
	return w.exec(safeshBin, args...)
}

// piped runs safesh with a text for its standard input.
func (w *world) piped(input string, args ...string) result {
	w.t.Helper()
	cmd := w.command(safeshBin, args...)
	cmd.Stdin = strings.NewReader(input)
	return w.finish(cmd)
}

// sh runs one line through safesh -c.
func (w *world) sh(line string) result {
	w.t.Helper()
	return w.safesh("-c", line)
}

// stop runs a line that must be stopped for review, and returns its request.
func (w *world) stop(line string) string {
	w.t.Helper()
	return w.sh(line).requestID()
}

// approve stops and validates a line, so that its next run is the retry.
func (w *world) approve(line string) string {
	w.t.Helper()
	id := w.stop(line)
	w.safesh("validate", id).wantStatus(0)
	return id
}

// deleteReviewed takes a line through its review, and returns the retry's result.
func (w *world) deleteReviewed(line string) result {
	w.t.Helper()
	w.approve(line)
	return w.sh(line)
}

// eventually waits for something that another process is to bring about.
func (w *world) eventually(what string, done func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting for %s; running: %v", what, w.processes().list())
		}
	}
}

// watchedAndNot runs a test with each source of changes that the system has. name may be "".
func watchedAndNot(t *testing.T, name string, test func(t *testing.T, setting string)) {
	for _, mode := range []string{"off", "on"} {
		if mode == "off" || runtime.GOOS == "linux" {
			t.Run(strings.TrimPrefix(name+"/watch "+mode, "/"), func(t *testing.T) {
				t.Parallel()
				test(t, "SAFESH_WATCH="+mode)
			})
		}
	}
}
