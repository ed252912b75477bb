package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// fixture runs a script with the plain git in a new directory, which it returns.
// The script finds a repository with one commit in ./repo, and in $TRAP a program that leaves ./ran.
func fixture(t *testing.T, script string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", dir)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	cmd := exec.Command("bash", "-ec", `
		TRAP=$PWD/trap
		printf '#!/bin/sh\ntouch "%s/ran"\nexit 1\n' "$PWD" > trap; chmod +x trap
		git config --global user.name test; git config --global user.email test@example.invalid
		git init -q repo; cd repo; echo one > file; git add file; git commit -qm one
		`+script+`
		rm -f "$HOME/ran"`)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

func TestRunsNothingFromSettings(t *testing.T) {
	const filter = `echo '* filter=x' > .gitattributes; git config filter.x.clean $TRAP; git config filter.x.required true; echo two > file`
	for _, test := range []struct {
		name, setup, args string
		fails             bool
	}{
		{name: "fsmonitor", setup: `git config core.fsmonitor $TRAP`, args: "status"},
		{name: "hook", setup: `mkdir -p .git/hooks; cp $TRAP .git/hooks/pre-commit`, args: "commit --allow-empty -m two"},
		{name: "hooksPath", setup: `mkdir h; cp $TRAP h/pre-commit; git config core.hooksPath h`, args: "commit --allow-empty -m two"},
		{name: "filter", setup: filter, args: "status"},
		{name: "filter behind -C", setup: filter, args: "-C ../repo add file"},
		{name: "filter with = in its name", setup: strings.ReplaceAll(filter, "x", "a=b"), args: "status", fails: true},
		{name: "submodule's filter", setup: `git clone -q . sub; git add sub; git commit -qm sub; cd sub; ` + filter, args: "status"},
		{name: "external diff", setup: `git config diff.external $TRAP; echo two > file`, args: "diff"},
		{name: "textconv", setup: `echo '* diff=x' > .gitattributes; git config diff.x.textconv $TRAP`, args: "show"},
		{name: "signing", setup: `git config commit.gpgSign true; git config gpg.program $TRAP`, args: "commit --allow-empty -m two"},
		{name: "merge driver", args: "merge side", fails: true, setup: `
			git checkout -qb side; echo two > file; git commit -qam two; git checkout -q -; echo three > file; git commit -qam three
			echo '* merge=x' > .gitattributes; git config merge.x.driver $TRAP`},
		{name: "lazy fetch", args: "cat-file blob HEAD:file", fails: true, setup: `
			git config uploadpack.allowFilter true; cd ..; mv repo origin
			git clone -q --no-checkout --filter=blob:none "file://$PWD/origin" repo
			git -C repo config remote.origin.uploadpack $TRAP; git -C repo config protocol.file.allow always`},
	} {
		t.Run(test.name, func(t *testing.T) {
			ran := func(dir string) bool {
				_, err := os.Stat(dir + "/ran")
				return err == nil
			}
			args := strings.Fields(test.args)
			dir := fixture(t, test.setup)
			plain := exec.Command("git", args...)
			plain.Dir = dir + "/repo"
			plain.Env = append(plain.Environ(), "GIT_NO_LAZY_FETCH=0")
			if out, _ := plain.CombinedOutput(); !ran(dir) {
				t.Fatalf("the plain git does not run the program either: %s", out)
			}

			dir = fixture(t, test.setup)
			t.Setenv("GIT_CONFIG", os.DevNull)
			_, err := Command{Dir: dir + "/repo", Args: args}.Output()
			if (err != nil) != test.fails {
				t.Errorf("error: %v", err)
			}
			if ran(dir) {
				t.Error("the repository's program ran")
			}
		})
	}
}

func TestChoiceOfRepository(t *testing.T) {
	dir := fixture(t, "git init -q ../inherited; git init -q ../given")
	t.Setenv("GIT_DIR", dir+"/inherited/.git")
	for want, command := range map[string]Command{
		"repo":      {},
		"inherited": {Inherit: true},
		"given":     {Env: []string{"GIT_DIR=" + dir + "/given/.git"}},
	} {
		command.Dir = dir + "/repo"
		command.Args = []string{"rev-parse", "--absolute-git-dir"}
		if out, err := command.Output(); string(out) != dir+"/"+want+"/.git\n" {
			t.Errorf("want %s, got %q, %v", want, out, err)
		}
	}
}

func TestInputAndStatus(t *testing.T) {
	dir := fixture(t, "echo '*.o' > .gitignore") + "/repo"
	ignored := func(names string) ([]byte, error) {
		return Command{Dir: dir, Args: []string{"check-ignore", "--stdin"}, Stdin: strings.NewReader(names)}.Output()
	}
	if out, err := ignored("a.c\na.o\n"); string(out) != "a.o\n" || err != nil {
		t.Errorf("got %q, %v", out, err)
	}
	if _, err := ignored("a.c\n"); !exited(err, 1) {
		t.Errorf("got %v, want status 1", err)
	}
	if _, err := ignored("../outside\n"); !exited(err, 128) || !strings.HasPrefix(err.Error(), "git said: ") {
		t.Errorf("got %v, want git's own words", err)
	}
}

func TestTimeLimit(t *testing.T) {
	dir := fixture(t, "mkfifo pipe; git config include.path ../pipe") + "/repo"
	command := Command{Dir: dir, Args: []string{"status"}, Timeout: 50 * time.Millisecond}
	if _, err := command.Output(); !errors.Is(err, ErrTimeout) {
		t.Errorf("got %v, want a timeout", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	command.Timeout = time.Minute
	if _, err := command.OutputContext(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}

func TestPassesOverStandIn(t *testing.T) {
	dir := fixture(t, "mkdir ../bin; cp $TRAP ../safesh; ln -s ../safesh ../bin/git")
	t.Setenv("PATH", dir+"/bin:"+os.Getenv("PATH"))
	if _, err := (Command{Args: []string{"version"}}).Output(); err != nil {
		t.Error(err)
	}
}

// exited reports whether err is a git that ended with the given status.
// Several commands, such as check-ignore and symbolic-ref -q, say "no" with 1.
func exited(err error, status int) bool {
	exit, ok := errors.AsType[*ExitError](err)
	return ok && exit.Status == status
}
