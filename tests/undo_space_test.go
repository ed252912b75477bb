package tests

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
)

var fullSize = flag.Bool("full-size", false, "run the tests of space at the sizes that users have, and log what is kept")

// scaled returns the first figure, or with -full-size the second.
func scaled(quick, full int) int {
	if *fullSize {
		return full
	}
	return quick
}

// noise returns bytes that do not compress, the same for each seed.
func noise(seed, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return string(data)
}

// wantCapToHold sets keep_max, and measures the store all through some work. A compaction may
// have some live content twice for a moment, so the store may be a fifth over.
func wantCapToHold(w *world, limit int, work func()) {
	w.t.Helper()
	w.configure(fmt.Sprintf(`keep_max = "%dKiB"`, limit>>10))
	stop, result := make(chan struct{}), make(chan int, 1)
	go func() {
		for peak := 0; ; {
			select {
			case <-stop:
				result <- max(peak, w.history().size())
				return
			case <-time.After(time.Duration(scaled(10, 100)) * time.Millisecond):
				peak = max(peak, w.history().size())
			}
		}
	}()
	func() {
		defer close(stop)
		work()
	}()
	peak := <-result
	w.t.Logf("keep_max %.1f MiB, at most %.1f MiB kept, and %.1f MiB at the end",
		float64(limit)/(1<<20), float64(peak)/(1<<20), float64(w.history().size())/(1<<20))
	if peak > limit+limit/5 {
		w.t.Error("the cap did not hold")
	}
}

// createDatabase makes an SQLite database of about so many bytes, which do not compress.
func createDatabase(w *world, name string, bytes int) {
	w.t.Helper()
	fill := fmt.Sprintf("create table t(b); with recursive n(i) as (select 1 union all select i+1 from n where i < %d)"+
		" insert into t select randomblob(1000) from n", bytes/1024)
	w.exec(need(w.t, "sqlite3"), name, fill).wantStatus(0)
}

func insertLine(w *world) string {
	return need(w.t, "sqlite3") + " app.db 'pragma synchronous=off; insert into t values(randomblob(1000))'"
}

func TestInsertsIntoADatabaseKeepLittle(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		size := scaled(16e6, 40e6)
		createDatabase(w, "app.db", size)
		before, err := os.ReadFile(w.path("app.db"))
		must(t, err)
		for range 10 {
			w.sh(insertLine(w)).wantStatus(0)
		}
		if t.Logf("%.1f MB kept of %.1f MB", float64(w.history().size())/1e6, float64(len(before))/1e6); w.history().size() > size*3/2 {
			t.Error("that is too much")
		}
		for range 10 {
			w.safesh("undo").wantStatus(0)
		}
		w.wantContent("app.db", string(before))
	})
}

func TestADayOfRoutineWorkLeavesTheFirstLoss(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		limit, lines := scaled(8<<20, 200<<20), scaled(60, 3000)
		results := noise(1, 100_000)
		w.write("results.csv", results)
		w.write(".gitignore", "build\n")
		createDatabase(w, "app.db", limit/4)
		w.exec("git", "init", "-q").wantStatus(0)
		random := func(bytes int) string { return fmt.Sprintf("head -c %d /dev/urandom", bytes) }
		day := []string{
			random(limit/200) + " >app.log",
			insertLine(w),
			"mkdir -p build; " + random(limit/40) + " >build/app; " + random(limit/100) + " >main.o",
			"echo edited >>main.c",
			insertLine(w),
			"rm -r build; " + random(limit/40) + " >app.new; mv app.new app",
		}
		wantCapToHold(w, limit, func() {
			w.sh("rm results.csv").wantStatus(0)
			for i := range lines {
				if r := w.sh(day[i%len(day)]); !r.isSilentSuccess() {
					t.Fatalf("line %d: %s", i, r)
				}
			}
		})
		if len(w.history().log("expired")) == 0 {
			t.Error("nothing had to be released")
		}
		w.safesh("undo", "app.db").wantStatus(0)
		w.safesh("undo", "results.csv").wantStatus(0)
		w.wantContent("results.csv", results)
	})
}

func TestCheckpointsOfOtherProjectsMakeWay(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		const limit = 4 << 20
		w.write("thesis", noise(0, limit/4))
		wantCapToHold(w, limit, func() {
			w.sh("unlink thesis").wantStatus(0)
			for i := 1; i < 8; i++ {
				project := w.in(fmt.Sprint("../project", i))
				w.write(project.dir+"/data", noise(i, limit/3))
				project.sh("touch .").wantStatus(0)
			}
		})
		w.in("../project7").sh("unlink data && safesh undo").wantStatus(0)
		w.safesh("undo").wantStatus(0)
		w.wantContent("thesis", noise(0, limit/4))
	})
}

func TestALargeFileThatIsEmptiedIsKept(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		video := noise(1, scaled(3e6, 500e6))
		if !*fullSize {
			w.configure(`copy_max = "1MiB"`)
		}
		w.write("video.mp4", video)
		w.sh("echo hi > video.mp4").wantStatus(0)
		w.safesh("undo").wantStatus(0)
		w.wantContent("video.mp4", video)
	})
}

func TestGitDoesNotStageTheStoreInHome(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ".env", "tree/f").with("SAFESH_STATE_DIR=")
	home := w.in(w.home)
	home.exec("git", "init", "-q").wantStatus(0)
	w.sh("rm .env; rm -r tree").wantStatus(0)
	home.sh("git add -A").wantStatus(0)
	w.wantPresent(w.home + "/.local/state/safesh/store/history")
	if staged := home.exec("git", "ls-files").stdout; strings.Contains(staged, "safesh/store") {
		t.Errorf("staged:\n%s", staged)
	}
}

func TestAnAgentPurgesOnlyRoutineFiles(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		w.create("t", "main.o")
		agent := w.with("SAFESH_SESSION=", "CLAUDECODE=1")
		agent.sh("rm main.o; rm t; safesh purge --all").wantStatus(0).wantStdout("purged 1 step", "only what a tool makes again")
		agent.safesh("purge", "t").wantStatus(1).wantStderr("Only a person can")
		w.safesh("undo", "main.o").wantStatus(1)
		w.safesh("undo", "t").wantStatus(0)
		w.wantContent("t", "x\n")
	})
}

func TestUndoSaysWhenSomeOfItsStepsHaveExpired(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.configure("keep_max = \"250KiB\"\ncheckpoint = false")
	for i, name := range []string{"a", "b", "c"} {
		w.write(name, noise(i, 100_000))
	}
	w.safesh("wrap", "sh", "-c", `for f in a b c; do bash -c "rm $f"; done`).wantStatus(0).wantStderr("have expired")
	w.safesh("undo", "--dry-run", "--since", "1h").wantStatus(1).wantStderr("have expired")
	w.safesh("undo", "--dry-run", w.history().steps()[0].Run, ".").wantStatus(1).wantStderr("have expired")
	w.safesh("undo", w.history().steps()[0].Run).wantStatus(1).wantStderr("have expired")
	w.wantPresent("b", "c")
}

func TestABareUndoDoesNotGoPastAStepThatHasExpired(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "small", "../other/")
	w.configure("keep_max = \"250KiB\"\ncheckpoint = false")
	w.write("large", noise(1, 150_000))
	w.write("../other/large", noise(2, 150_000))
	w.sh("rm small").wantStatus(0)
	w.sh("rm large").wantStatus(0)
	w.in("../other").sh("rm large").wantStatus(0)
	w.safesh("undo").wantStatus(1).wantStderr("has expired")
	w.wantGone("small")
}

func TestTheUndoOfAPurgedStepStands(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "edited", "deleted")
	before := w.tree()
	w.sh("echo more >>edited").wantStatus(0)
	w.sh("rm deleted").wantStatus(0)
	deletion := w.history().newestID()
	w.safesh("undo").wantStatus(0)
	w.safesh("purge", deletion).wantStatus(0)
	w.safesh("undo", "--since", "1h").wantStatus(0)
	w.wantTree("after all is undone", before)
}
