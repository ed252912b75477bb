package tests

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// A result is what a command has printed, and how it ended. Its assertions end the test
// if they fail, and can be chained:
//
//	w.sh("rm -rf build").wantStatus(75).wantStderr("validate_rm")
type result struct {
	t              testing.TB
	stdout, stderr string
	status         int // -1 after a signal
}

func (r result) String() string {
	return fmt.Sprintf("status %d\n--- stdout\n%s--- stderr\n%s", r.status, r.stdout, r.stderr)
}

func (r result) wantStatus(status int) result {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("want status %d, got %s", status, r)
	}
	return r
}

// wantStdout wants each text somewhere in standard output.
func (r result) wantStdout(texts ...string) result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.stdout, text) {
			r.t.Fatalf("want %q in stdout, got %s", text, r)
		}
	}
	return r
}

// wantStderr wants each text somewhere in standard error.
func (r result) wantStderr(texts ...string) result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.stderr, text) {
			r.t.Fatalf("want %q in stderr, got %s", text, r)
		}
	}
	return r
}

// wantNowhere wants none of the texts in either stream.
func (r result) wantNowhere(texts ...string) result {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.stdout, text) || strings.Contains(r.stderr, text) {
			r.t.Fatalf("want no %q, got %s", text, r)
		}
	}
	return r
}

// isSilentSuccess reports whether the status is 0 and nothing was printed.
func (r result) isSilentSuccess() bool {
	return r.status == 0 && r.stdout == "" && r.stderr == ""
}

// requestID wants a line that was stopped for review, and returns its request.
func (r result) requestID() string {
	r.t.Helper()
	return requestIn(r.t, r.wantStatus(75).stderr)
}

var undoPattern = regexp.MustCompile(`safesh undo ([0-9a-f]{8})`)

// undoID wants a line that succeeded and said how to undo it, and returns the ID for that.
func (r result) undoID() string {
	r.t.Helper()
	found := undoPattern.FindStringSubmatch(r.wantStatus(0).stderr)
	if found == nil {
		r.t.Fatalf("no way to undo in: %s", r)
	}
	return found[1]
}

var requestPattern = regexp.MustCompile(`validate_rm ([0-9a-f]{8})`)

// requestIn returns the last request that a text names.
func requestIn(t testing.TB, text string) string {
	t.Helper()
	found := requestPattern.FindAllStringSubmatch(text, -1)
	if found == nil {
		t.Fatalf("no request in:\n%s", text)
	}
	return found[len(found)-1][1]
}

// wantIn is for text that is no stream of a command, such as a screen or a hook's answer.
func wantIn(t testing.TB, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}
