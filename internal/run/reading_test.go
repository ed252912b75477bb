package run

import (
	"os"
	"strings"
	"testing"

	"safesh/intercept"
)

func read(line string) *Reading { return Read(line, "/nowhere", nil, os.Getenv, nil) }

func TestOnlyAnAssignmentOptsOut(t *testing.T) {
	for line, want := range map[string]bool{
		`SAFESH_WATCH=off sudo make`: true, `export SAFESH_WATCH="off"; make`: true, `env SAFESH_WATCH=off make`: true,
		`make # SAFESH_WATCH=off`: false, `echo SAFESH_WATCH=off`: false, `git commit -m 'SAFESH_WATCH=off x'`: false,
		`SAFESH_WATCH=offline make`: false, `MY_SAFESH_WATCH=off make`: false, "cat <<E\nSAFESH_WATCH=off\nE": false,
	} {
		if got := read(line).optsOut(); got != want {
			t.Errorf("%s: %v", line, got)
		}
	}
}

func TestToolsAreThoseOfTheLinesOwnShell(t *testing.T) {
	for line, want := range map[string]string{
		`mv a b | cp a b`: "mv cp", `command mv a b`: "mv", `eval 'mv a b'`: "mv", `env mv a b`: "env",
		`sh -c 'mv a b'`: "", `ssh host mv a b`: "", `sed s/a/b/ f`: "", `sed "$x" f`: "sed",
	} {
		if got := strings.Join(read(line).tools(), " "); got != want {
			t.Errorf("%s: %q", line, got)
		}
	}
}

func TestTheGatesTraceIsUsed(t *testing.T) {
	trace := intercept.TraceOf("ls", intercept.Shell{})
	if Read("ls", "/", nil, os.Getenv, trace).Trace != trace || Read("pwd", "/", nil, os.Getenv, trace).Trace == trace {
		t.Error("a trace is for its own line, and only for that")
	}
}

func TestAToolIsFoundBehindTheOptionsOfAnother(t *testing.T) {
	for line, want := range map[string]bool{
		"xargs -0 mv -t d": true, "xargs -n 1 -P 4 gzip": true, "xargs -I F mv F d": true, "xargs -a/tmp/list unlink": true,
		"xargs --max-args 2 cp": true, "timeout -s KILL 1.5 mv a b": true, "env -u A B=/c mv a b": true,
		"xargs -a mv sudo mv": false, "xargs ./script mv": false, "xargs": false, "nice 1/script mv": false,
	} {
		if got := takesAsTool(strings.Fields(line)); got != want {
			t.Errorf("%s: %v", line, got)
		}
	}
}
