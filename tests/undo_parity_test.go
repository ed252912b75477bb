package tests

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// rmInvocations are arguments for rm, split at spaces, with _ for a space and
// EMPTY for an empty word. Words before a | are variables, and < gives the input.
var rmInvocations = []string{
	// Not recursive, or not a deletion at all.
	"", "-f", "-r", "-rf", "file", "-f file nope", "nope", "dir", "-d empty", "-d dir", "-v file link",
	"--help", "--version", "-r --help dir", "-rz dir", "--recursive=1 dir", "--v -r dir", "-r --interactive=bad dir",
	// Spellings.
	"-r dir", "-R dir", "-fr dir", "--recursive --force dir", "--rec --f dir", "dir -r", "-r -- -n", "-r -", "-rd dir empty",
	"POSIXLY_CORRECT=1 | dir -r", "POSIXLY_CORRECT=1 | -r dir -f", "-r --one-file-system dir", "-r --preserve-root=all dir",
	"-r --no-preserve-root dir", "-r --no-pres dir", "-r --interactive=never dir nope", "-rif dir nope",
	// Operands.
	"-r file", "-r fifo", "-r empty", "-r dir/", "-r dir//", "-r ./dir/../dir", "-r nope", "-rf nope", "-r nope dir nope2 file",
	"-r EMPTY", "-rf EMPTY dir", "-r file/", "-rf file/", "-rf file/x", "-rf nope/../dir", "-rf dir/.", "-rf dir/sub/..",
	"-r dir dir", "-r dir dir/sub", "-r dir/sub dir", "-rf dir dir/../file", "-r dir/. dir", "-r dir/nope dir",
	"-rf " + strings.Repeat("n", 300) + " dir",
	// Links.
	"-r link", "-r dangling", "-r loop", "-rf loop/x", "-r link/", "-rf link/", "-rf dangling/", "-r link/sub", "-r link link/sub",
	"-rf sublink/../a",
	// Output.
	"-rv dir", "-rv dir/", "-rv dir// ./empty", "-rv file nope dir link", "-rv odd", "LC_ALL=C | -rv odd", "-rfv link/",
	"-r --verbose -- -n my_dir",
	// Questions.
	"-ri dir <y,y,y,y,y,y", "-ri dir <n", "-rfi empty <n", "-rI dir <y", "-rI dir <n", "-r ---presume-input-tty locked <n,n,n",
	// Permissions.
	"-r locked", "-rf locked", "-rf locked/ro", "-rf locked/ro/f", "-rf locked/ro/inner", "-rfv locked/roempty", "-rf blind",
	"-rf blindempty", "-rf unsearchable", "-rf shared", "-rf shared/theirs", "-rf dir locked file", "-rfv locked",
}

func buildRmTree(w *world) {
	w.create("file", "-", "-n/f", "my dir/f", "empty/", "dir/a", "dir/.b", "dir/sub/c", "odd/it's", "odd/a\nb", "odd/é $x", "odd/\xff",
		"locked/f", "locked/readonly", "locked/ok/f", "locked/ro/f", "locked/ro/inner/f", "locked/roempty/",
		"blind/in/f", "blind/g", "blindempty/in/", "blindempty/g", "unsearchable/in/f", "shared/mine", "shared/theirs")
	for link, target := range map[string]string{"link": "dir", "sublink": "dir/sub", "dangling": "nowhere", "loop": "loop", "dir/out": "../file"} {
		must(w.t, os.Symlink(target, w.path(link)))
	}
	must(w.t, syscall.Mkfifo(w.path("fifo"), 0o644))
}

func restrictRmTree(w *world) {
	for name, mode := range map[string]os.FileMode{
		"locked/readonly": 0o444, "locked/ro": 0o555, "locked/roempty": 0o555, "blind/in": 0o300, "blindempty/in": 0,
		"unsearchable/in": 0o600, "shared": 0o777 | os.ModeSticky,
	} {
		must(w.t, os.Chmod(w.path(name), mode))
	}
	if os.Geteuid() == 0 {
		must(w.t, os.Chown(w.path("shared"), 1, 1))
		must(w.t, os.Chown(w.path("shared/theirs"), 1, 1))
	}
}

func gnuRm(t *testing.T) string {
	path := need(t, "rm")
	w := newWorld(t)
	if !strings.Contains(w.exec(path, "--version").stdout, "GNU") {
		unavailable(t, "this rm is not GNU's")
	}
	return path
}

func TestGuardBehavesAsGNURm(t *testing.T) {
	real := gnuRm(t)
	for _, invocation := range rmInvocations {
		t.Run(invocation[:min(len(invocation), 40)], func(t *testing.T) {
			t.Parallel()
			compareWithRm(t, real, invocation, true)
			if os.Geteuid() == 0 && strings.Contains(invocation, "locked") {
				compareWithRm(t, real, invocation, false)
			}
		})
	}
}

func compareWithRm(t *testing.T, real, invocation string, unprivileged bool) {
	variables, words, found := strings.Cut(invocation, "|")
	if !found {
		variables, words = "", invocation
	}
	words, input, asks := strings.Cut(words, "<")
	args := strings.Fields(words)
	for i, arg := range args {
		args[i] = strings.NewReplacer("_", " ", "EMPTY", "").Replace(arg)
	}
	run := func(guarded bool) (w *world, before inventory, r result, left []string) {
		w = newWorld(t).with(strings.Fields(variables)...)
		buildRmTree(w)
		program := real
		if guarded {
			program = w.guard().link()
		}
		if unprivileged {
			w = w.unprivileged()
		}
		restrictRmTree(w)
		before = w.inventory(".")
		cmd := commandAsRm(inNewLine(w), program, args...)
		cmd.Stdin = strings.NewReader(strings.ReplaceAll(input, ",", "\n") + "\n")
		r = w.finish(cmd)
		for _, path := range w.inventory(".").paths() {
			left = append(left, strings.TrimPrefix(path, w.app))
		}
		return w, before, r, left
	}
	_, _, want, wantLeft := run(false)
	w, before, got, gotLeft := run(true)
	if got != want {
		t.Errorf("the guard: %s\nrm: %s", got, want)
	}
	if !slices.Equal(gotLeft, wantLeft) {
		t.Errorf("the guard leaves %q\nrm leaves %q", gotLeft, wantLeft)
	}
	if asks || !strings.Contains(strings.ToLower(words), "-r") && !strings.Contains(words, "-fr") {
		return
	}
	w.safesh("undo")
	after := w.inventory(".")
	for path, entry := range before {
		if !entry.mode.IsDir() && after[path] != entry {
			t.Errorf("undo did not bring back %q", path)
		}
	}
}

func TestGuardListsALargeFolderInRmsOrder(t *testing.T) {
	t.Parallel()
	real := gnuRm(t)
	w := newWorld(t)
	createMany(w, "big", 10_050)
	got := w.guard().rm("-rv", "big").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	if want := w.finish(commandAsRm(w, real, "-rv", "big")); got != want {
		t.Errorf("the guard begins %.200q\nrm begins %.200q", got.stdout, want.stdout)
	}
}

func TestGuardLeavesWriteProtectedFilesToRmsQuestion(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "repo/plain", "repo/object")
	must(t, os.Chmod(w.path("repo/object"), 0o444))
	link := w.guard().link()
	w = w.unprivileged()
	before := w.inventory("repo")
	keyboard, terminal, err := pty.Open()
	must(t, err)
	defer keyboard.Close()
	defer terminal.Close()
	_, err = keyboard.WriteString("n\n")
	must(t, err)
	cmd := commandAsRm(inNewLine(w), link, "-r", "repo")
	cmd.Stdin = terminal
	if r := w.finish(cmd); !strings.Contains(r.stderr, "remove write-protected regular file 'repo/object'?") {
		t.Fatalf("no question: %s", r)
	}
	w.wantPresent("repo/object")
	w.wantGone("repo/plain")
	w.safesh("undo").wantStatus(0)
	w.wantInventory(before, "repo")
}

func TestGuardTakesNothingFromAFolderThatRmIsNotToEnter(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "archive/2023/jan/a")
	must(t, os.Chmod(w.path("archive"), 0o555))
	link := w.guard().link()
	w = w.unprivileged()
	y := startOnTTY(w, commandAsRm(inNewLine(w), link, "-r", "archive"))
	y.awaitText("descend into")
	y.press("n\r")
	y.end()
	w.wantPresent("archive/2023/jan/a")
}

func TestGuardIsPlainRmOutsideSafesh(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "dir/f")
	recorded := strings.TrimSpace(w.sh("command -v rm").wantStatus(0).stdout)
	if again := strings.TrimSpace(w.sh("command -v rm").stdout); again != recorded || filepath.Dir(recorded) != w.state+"/bin" {
		t.Fatalf("the guard is %s, and then %s", recorded, again)
	}
	bare := w.command(recorded, "-rv", "dir")
	bare.Env = []string{}
	w.finish(bare).wantStatus(0).wantStdout("removed directory 'dir'")
	w.wantGone("dir")
	w.history().wantNoArea()
}

func TestBuildToolsRunUnchanged(t *testing.T) {
	t.Parallel()
	need(t, "autoreconf")
	need(t, "automake")
	need(t, "make")
	need(t, "cc")
	w := newWorld(t)
	w.write("source/configure.ac", "AC_INIT([hello], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_PATH_PROG([RM_PATH], [rm])\n"+
		"AC_CHECK_FUNCS([strdup])\nAC_CONFIG_HEADERS([config.h])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n")
	w.write("source/Makefile.am", "bin_PROGRAMS = hello\nall-local:\n\tmkdir -p html && touch html/index\nclean-local:\n\trm -rf html\n")
	w.write("source/hello.c", "int main(void) { return 0; }\n")
	w.in("source").sh("autoreconf -i").wantStatus(0)
	const line = "../source/configure && make && ./hello && make clean"
	w.create("plain/", "guarded/")
	want := w.in("plain").bash(line).wantStatus(0)
	got := w.in("guarded").sh(line).wantStatus(0)
	same := strings.NewReplacer("/guarded", "/plain", w.state+"/bin/rm", "/usr/bin/rm")
	if got.stdout = same.Replace(got.stdout); got != want {
		t.Errorf("under safesh: %s\nunder bash: %s", got, want)
	}
	if a, b := same.Replace(strings.Join(w.inventory("guarded").paths(), " ")), strings.Join(w.inventory("plain").paths(), " "); a != b {
		t.Errorf("under safesh: %s\nunder bash: %s", a, b)
	}
	w.in("guarded").sh("make").wantStatus(0)
	before := w.inventory("guarded/html")
	w.in("guarded").sh("make clean").wantStatus(0)
	w.wantGone("guarded/html")
	w.safesh("undo").wantStatus(0)
	w.wantInventory(before, "guarded/html")
}

func TestNpmCleanRunsUnchanged(t *testing.T) {
	t.Parallel()
	npm, node := need(t, "npm"), need(t, "node")
	w := newWorld(t, "dist/app.js", "coverage/index.html")
	w = w.with("PATH="+filepath.Dir(node)+":"+filepath.Dir(npm)+":/usr/bin:/bin", "npm_config_update_notifier=false", "npm_config_offline=true")
	w.write("package.json", `{"name": "app", "version": "1.0.0", "scripts": {"clean": "rm -rf dist coverage .cache && echo clean"}}`)
	before := w.inventory("dist", "coverage")
	got := w.sh("npm run clean").wantStatus(0)
	w.wantGone("dist", "coverage")
	w.safesh("undo").wantStatus(0)
	w.wantInventory(before, "dist", "coverage")
	if want := w.bash("npm run clean"); got != want {
		t.Errorf("under safesh: %s\nunder bash: %s", got, want)
	}
}
