package tests

import (
	"strings"
	"testing"
)

func TestLimitsAreNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for want, line := range map[string]string{
		"4 MiB": strings.Repeat("a", 5<<20), "500": strings.Repeat("(", 1e6), "10,000": strings.Repeat("a&&", 1e6),
		"100,000 commands": strings.Repeat("sh -c '"+strings.Repeat("a;", 100)+"'\n", 2100),
	} {
		if v := checkLine(w, line); v.Reason != "unsupported_syntax" || !strings.Contains(v.Message, want) {
			t.Errorf("%s: %s", want, v.Message)
		}
	}
}

func TestPipedLinePastALimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	chain := "touch ran;" + strings.Repeat("a;", 200_000)
	w.piped(chain + "\necho status $?\n").wantStatus(0).wantStdout("status 77").wantStderr("10,000")
	w.piped(chain + "cat <<E\ntouch ran\nE\n").wantStatus(77).wantStderr("10,000")
	w.piped("if false; then " + chain + "\ntouch ran\nfi\n").wantStatus(77).wantStderr("10,000")
	body := strings.Repeat("touch ran # "+strings.Repeat("x", 1000)+"\n", 5000)
	w.piped("cat >ran <<E\n" + body + "E\necho status $?\n").wantStatus(0).wantStdout("status 77").wantStderr("4 MiB")
	w.piped("touch ran &&\n" + strings.Repeat("{\n", 100_000) + "touch ran\n").wantStatus(77).wantStderr("500 levels")
	w.wantGone("ran")
}

// Go's runtime may not start under ulimit -v. Whether it does or not, nothing is lost.
func TestUnderALimitOnAddressSpace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "notes")
	if r := w.sh("ulimit -v 512000; rm notes"); r.status == 0 {
		w.wantGone("notes")
		w.safesh("undo").wantStatus(0)
	}
	w.wantPresent("notes")
	w.sh("ulimit -v 512000; /bin/rm notes").wantStatus(0)
	w.wantGone("notes")
}
