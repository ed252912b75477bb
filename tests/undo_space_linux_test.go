package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheCapHoldsUnderWrap(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		size, rewrites := scaled(1e6, 10e6), scaled(15, 40)
		w.write("thesis", noise(1, 1000))
		w.write("agent.sh", fmt.Sprintf(`bash -c 'rm thesis'; for i in $(seq %d); do bash -c 'head -c %d /dev/urandom >data'; done`, rewrites, size))
		wantCapToHold(w, scaled(5<<20, 50<<20), func() { w.safesh("wrap", "sh", "agent.sh").wantStatus(0) })
		w.safesh("undo", "data").wantStatus(0)
		w.safesh("undo", "thesis").wantStatus(0)
		w.wantContent("thesis", noise(1, 1000))
	})
}

func TestKeepHoldsUnderWrap(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "old", "new")
	w.configure(`keep = "1ms"`)
	w.write("agent.sh", `bash -c 'rm old'; sleep 0.05; bash -c 'rm new'
		for i in $(seq 600); do safesh log | grep -q expired && exit; sleep 0.05; done; exit 1`)
	w.safesh("wrap", "sh", "agent.sh").wantStatus(0)
	w.safesh("undo", "old").wantStatus(1)
}

func TestAWrappedProgramPurgesNoWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "t")
	w.write("agent.sh", "rm t; "+safeshBin+" purge --all")
	w.safesh("wrap", "sh", "agent.sh").wantStatus(0).wantStdout("only what a tool makes again").wantStderr("deleted 1 file")
	w.safesh("undo", "t").wantStatus(0)
	w.wantContent("t", "x\n")
}

// The job goes on after its line, while other lines come and go.
func TestTheCapHoldsForAJob(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		size, writes := scaled(3e6, 60e6), scaled(40, 300)
		w.write("thesis", noise(1, 1000))
		w.write("data", noise(2, size))
		w.write("job.sh", fmt.Sprintf(`for i in $(seq %d); do
			head -c 8 /dev/urandom | dd of=data bs=8 seek=$((i * 7919 %% %d)) conv=notrunc 2>/dev/null
			head -c %d /dev/urandom >job.log; sleep %s; done; : >../done`, writes, size/8, size/10, []string{"0.02", "0.5"}[scaled(0, 1)]))
		wantCapToHold(w, scaled(8<<20, 100<<20), func() {
			w.sh("rm thesis").wantStatus(0)
			w.sh("sh job.sh >/dev/null 2>&1 &").wantStatus(0)
			for !w.exists("../done") {
				w.sh("sleep 0.05; echo more >>notes").wantStatus(0)
			}
		})
		w.safesh("undo", "thesis").wantStatus(0)
		w.wantContent("thesis", noise(1, 1000))
	})
}

func TestARemovedFileThatAWriterHasOpenDoesNotGrowInTheStore(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		w.configure("checkpoint = false")
		begun := strings.Repeat("begun\n", 3<<20) // more than is copied in any case
		w.write("server.log", begun)
		log, err := os.OpenFile(w.path("server.log"), os.O_WRONLY|os.O_APPEND, 0)
		must(t, err)
		defer log.Close()
		w.sh("rm server.log").wantStatus(0)
		before := w.history().size()
		_, err = log.WriteString(noise(1, 1<<20))
		must(t, err)
		if w.history().size() != before {
			t.Errorf("the store grew from %d to %d", before, w.history().size())
		}
		w.safesh("undo").wantStatus(0)
		w.wantContent("server.log", begun)
	})
}

func TestAKillDuringACopyLeavesNoHalfCopy(t *testing.T) {
	t.Parallel()
	strace := need(t, "strace")
	w := newWorld(t)
	video := noise(1, 6<<20)
	w.write("video", video)
	killed := inNewLine(w).command(strace, "-f", "-o", os.DevNull, "-e", "trace=pwrite64",
		"-e", "inject=pwrite64:signal=KILL:when=3", w.guard().link(), "video")
	if r := w.finish(killed); r.status >= 0 || w.history().size() < 1<<20 {
		t.Fatalf("it was not killed in mid copy: %s", r)
	}
	w.wantContent("video", video)
	w.in(w.home).sh("echo a >f; echo b >f").wantStatus(0)
	if w.history().size() > 100<<10 {
		t.Errorf("%d bytes are left", w.history().size())
	}
}

func TestAFullProjectDiskIsKeptInTheStateFolder(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		ownMounts(t)
		mountImage(w, w.home+"/work", "ext4", 4<<20)
		w.write("main.py", "print('work')\n")
		w.mustBash("! cat /dev/zero >../filler")
		w.sh("seq 200000 | tee main.py >/dev/null").wantStatus(1).wantStderr("No space left")
		must(t, os.Remove(w.path("../filler")))
		w.safesh("undo").wantStatus(0)
		w.wantContent("main.py", "print('work')\n")
	})
}

func TestACheckpointClonesWhatIsTooLargeToCopy(t *testing.T) {
	for _, kind := range []string{"btrfs", "xfs"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			watchedAndNot(t, "", func(t *testing.T, setting string) {
				w := newWorld(t).with(setting)
				ownMounts(t)
				mountImage(w, w.home, kind, 320<<20)
				w = w.with("SAFESH_STATE_DIR=" + w.home + "/state")
				w.configure(`copy_max = "1MiB"`)
				video := noise(1, 2<<20)
				w.write("video", video)
				for _, script := range []string{"echo edit 1<>video", "chmod 600 video", "unlink video"} {
					w.sh(hiddenInScript(w, script)).wantStatus(0)
				}
				for _, want := range []string{"edit\n" + video[5:], "edit\n" + video[5:], video} {
					w.safesh("undo").wantStatus(0)
					w.wantContent("video", want)
				}
			})
		})
	}
}

func TestAFullStateDiskFailsNoLine(t *testing.T) {
	for _, isUsed := range []bool{false, true} {
		t.Run(fmt.Sprint("used ", isUsed), func(t *testing.T) {
			t.Parallel()
			watchedAndNot(t, "", func(t *testing.T, setting string) {
				w := newWorld(t).with(setting)
				ownMounts(t)
				w.configure(`notice = "always"`)
				mount(w, w.state, "tmpfs", "tmpfs", 0, "size=2m,mode=700")
				w.write("notes", "first")
				if isUsed {
					w.sh("echo second >notes").wantStatus(0)
				}
				fillDisk(w, w.state, 0)
				w.write("notes", "third")
				line := w.sh("sed -i s/third/fourth/ notes; unlink notes; echo ran").wantStatus(0).
					wantStdout("ran").wantStderr("notes")
				if undo := w.safesh("undo"); strings.Contains(line.stderr, "could not keep notes") {
					undo.wantStatus(1).wantStderr("cannot bring back notes")
					w.wantGone("notes")
				} else {
					undo.wantStatus(0)
					w.wantContent("notes", "third")
				}
			})
		})
	}
}

func TestNoContentLeavesATmpfs(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		ownMounts(t)
		mount(w, w.base+"/ram", "tmpfs", "tmpfs", 0, "size=32m")
		mount(w, "mounted", "tmpfs", "tmpfs", 0, "size=32m")
		for i, c := range []struct{ dir, name string }{
			{w.base + "/ram/project", "key"}, {".", w.base + "/ram/named/key"}, {".", "mounted/key"}, {"mounted", "key"},
		} {
			in, secret := w.in(c.dir), noise(i, 1000)
			path := filepath.Join(in.dir, c.name)
			if filepath.IsAbs(c.name) {
				path = c.name
			}
			for _, line := range []string{"echo other >", "rm "} {
				w.write(path, secret)
				in.sh(line + c.name).wantStatus(0)
				wantNoTrace(w, secret, w.state, w.base+"/tmp")
				in.safesh("undo").wantStatus(0)
				w.wantContent(path, secret)
			}
		}
	})
}
