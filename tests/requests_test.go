package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	liveToken  = "sk-live-zz19f8e7d6c5b4a"
	secretLine = "API_TOKEN=" + liveToken + " true; rm -rf build"
)

// newRequestsWorld has its requests where a user's are, apart from the state folder.
func newRequestsWorld(t *testing.T) *world {
	t.Helper()
	return newWorld(t, "build/a.o", "dist/a").with("SAFESH_STATE_DIR=")
}

func wantTokenStored(w *world, want bool) {
	w.t.Helper()
	if r := w.exec("grep", "-rl", liveToken, w.base); (r.stdout != "") != want {
		w.t.Fatalf("want the token stored: %t; it is in %q", want, r.stdout)
	}
}

// ageRequests dates the files in the folder of requests back, so that a sweep is due.
func ageRequests(w *world, by time.Duration) {
	w.t.Helper()
	paths, _ := filepath.Glob(w.base + "/tmp/safesh-*/requests/*")
	for _, path := range paths {
		must(w.t, os.Chtimes(path, time.Time{}, time.Now().Add(-by)))
	}
}

// expireRequest moves a request's end into the past, and has an ordinary line sweep.
func expireRequest(w *world, id string) {
	w.t.Helper()
	paths, _ := filepath.Glob(w.base + "/tmp/safesh-*/requests/" + id + ".json")
	w.write(paths[0], strings.Replace(w.read(paths[0]), `"expires":"2`, `"expires":"1`, 1))
	ageRequests(w, 2*time.Minute)
	w.sh("echo more >>dist/a").wantStatus(0)
}

func TestSpentRequestKeepsNoText(t *testing.T) {
	t.Parallel()
	w := newRequestsWorld(t)
	id := w.approve(secretLine)
	wantTokenStored(w, true)
	w.sh(secretLine).wantStatus(0)
	wantTokenStored(w, false)
	w.safesh("validate", id).wantStatus(1).wantStderr("already_consumed")
}

func TestExpiredRequestKeepsNoText(t *testing.T) {
	t.Parallel()
	w := newRequestsWorld(t)
	waiting, id := w.stop("rm -rf dist"), w.approve(secretLine)
	expireRequest(w, id)
	wantTokenStored(w, false)
	w.safesh("validate", id).wantStatus(1).wantStderr("(expired)")
	w.sh(secretLine).wantStatus(75).wantStderr("expired")
	w.safesh("validate", waiting).wantStatus(0)
}

func TestSlowAnswerCountsAfterASweep(t *testing.T) {
	t.Parallel()
	for answer, status := range map[string]int{"y": 0, "n": 77} {
		w := newRequestsWorld(t)
		id := w.stop(secretLine)
		y := startOnTTY(w, asPerson(w).command(safeshBin, "review", id))
		y.awaitText("Approve this deletion?")
		expireRequest(w, id)
		wantTokenStored(w, false)
		y.press(answer + "\r")
		if answer == "n" {
			y.awaitText("Reason")
			y.press("not that\r")
		}
		y.end()
		w.sh(secretLine).wantStatus(status)
	}
}

func TestAnswerOfAHookIsSweptWithinMinutes(t *testing.T) {
	t.Parallel()
	w := newRequestsWorld(t)
	id := w.stop("rm -rf dist")
	dirs, _ := filepath.Glob(w.base + "/tmp/safesh-*/requests")
	w.write(dirs[0]+"/answer-0123", secretLine)
	expireRequest(w, id)
	wantTokenStored(w, true)
	ageRequests(w, 6*time.Minute)
	w.sh("echo more >>dist/a").wantStatus(0)
	wantTokenStored(w, false)
}

func TestOnlyAPersonsPurgeOfAllErasesRequests(t *testing.T) {
	t.Parallel()
	w := newRequestsWorld(t)
	id := w.approve(secretLine)
	w.with("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=one").safesh("purge", "--all").wantStatus(0)
	w.safesh("wrap", safeshBin, "purge", "--all").wantStatus(0)
	person := asPerson(w)
	person.safesh("purge", "--all", "--routine").wantStatus(0)
	person.safesh("purge", "--all", "--older-than", "1d").wantStatus(0)
	w.safesh("validate", id).wantStatus(0)

	person.safesh("purge", "--all").wantStatus(0).wantStdout("1 open request")
	wantTokenStored(w, false)
	w.safesh("validate", id).wantStatus(1).wantStderr("unknown_request")
	w.sh(secretLine).wantStatus(75)
}

func TestPurgeInsideALineKeepsNoRequestAndSparesItsGrant(t *testing.T) {
	t.Parallel()
	for _, watch := range []string{"on", "off"} {
		w := asPerson(newRequestsWorld(t)).with("SAFESH_WATCH=" + watch)
		w.stop(secretLine)
		w.deleteReviewed(safeshBin + " purge --all; rm -rf dist").wantStatus(0)
		w.wantGone("dist")
		wantTokenStored(w, false)
		w.safesh("list", "--all").wantNowhere("requests")
	}
}
