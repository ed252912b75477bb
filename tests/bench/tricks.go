package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// A trick is code that is there only for speed. The benchmark builds safesh without it, by
// replacing one text in one file, and times both on the work that it is meant for.
type trick struct {
	name, file, with, without string
	rounds                    int
	// work prepares a lab, and returns one measurement in it.
	work func(lab) func() time.Duration
}

var tricks = []trick{
	{"a large first stack", "internal/stack/stack.go", "{ grow(0) }", "{}", 1501, harmlessLine},
	{"helpers start late", "internal/parent/doc.go", "Brief = 10 *", "Brief = 0 *", 501, trivialLine},
	{"a moved folder is not read", "internal/checkpoint/scan.go", "\ts.followMovedFolders()", "", 11, folderMove},
	{"zsh's hook has no pipe", "shell/hooks/init.zsh", `@SAFESH@ init zsh --begin $$ < <(__safesh_describe "$@")`,
		`__safesh_describe "$@" | @SAFESH@ init zsh --begin $$`, 301, editInZsh},
	{"the listener wakes in place", "internal/watch/filter_linux.go", "\twakeOnSameCPU(listener)", "", 7, emptyCalls},
	{"the watch frees blocks aside", "internal/watch/keeping_linux.go", "c.freer.hold(t)", "", 5, massDeletion},
	{"the watch unlinks for rm", "internal/guard/main.go", `watched && fromWatch.ID != ""`, "false", 7, scriptOfRms},
	{"git's plain commands", "internal/git/isolate.go", "!slices.Contains(driverless, command)", "true", 101, deletionInRepository},
	{"git's own commands are known", "internal/run/git.go", "!slices.Contains(commonGit[:], command)", `!slices.Contains(commonGit[:0], command)`, 101, commitAsUser},
	{"a review's workers", "snapshot/walk.go", "min(runtime.GOMAXPROCS(0), 8)+1", "min(runtime.GOMAXPROCS(0), 1)", 15, validation(100)},
	{"a large folder is shared", "snapshot/worker.go", "len(files) < sharedBatch", "true", 15, validation(50_000)},
	{"a review's sizes are reused", "internal/guard/terms.go", "weight.Files > maxFilesToRecount", "false", 5, approvedDeletion},
	{"buffers are reused", "internal/store/content.go", "buffers.Get().(*[]byte)", "new([]byte)", 7, firstCheckpoint},
	{"undo copies side by side", "internal/history/copies.go", "foldersAtOnce = 8", "foldersAtOnce = 1", 5, undoOfDeletion},
}

func (l lab) tricks() {
	for i, t := range tricks {
		with, without := l.watched(fmt.Sprint("with", i)), l.watched(fmt.Sprint("without", i))
		without.safesh = buildWithout(t, fmt.Sprint(l.base, "/trick", i))
		ours, theirs := compare(t.rounds, t.work(with), t.work(without))
		row(t.name+" / without", ours, theirs, "")
		check(os.RemoveAll(with.work))
		check(os.RemoveAll(without.work))
	}
}

func buildWithout(t trick, dir string) (binary string) {
	source, err := os.ReadFile(t.file)
	check(err)
	if strings.Count(string(source), t.with) != 1 {
		panic(fmt.Sprintf("%s does not have %q once", t.file, t.with))
	}
	check(os.WriteFile(dir+".go", []byte(strings.Replace(string(source), t.with, t.without, 1)), 0o644))
	check(os.WriteFile(dir+".json", fmt.Appendf(nil, `{"Replace": {%q: %q}}`, t.file, dir+".go"), 0o644))
	build(dir+"/safesh", ".", "-overlay", dir+".json", ".")
	return dir + "/safesh"
}

func (l lab) timer(line string) func() time.Duration {
	return func() time.Duration { return l.time(l.safesh, "-c", line) }
}

func harmlessLine(l lab) func() time.Duration { return l.timer("true") }
func emptyCalls(l lab) func() time.Duration   { return l.timer(openNull) }

func trivialLine(l lab) func() time.Duration {
	l.bash("cp " + lookPath("true") + " unknown")
	return l.timer("./unknown")
}

func folderMove(l lab) func() time.Duration {
	l.plantRepository(5000)
	l.settle()
	return l.timer("if [ -e src ]; then mv src lib; else mv lib src; fi")
}

func editInZsh(l lab) func() time.Duration {
	l.plantRepository(100)
	zsh, _ := l.with("PATH="+filepath.Dir(l.safesh)+":/usr/bin:/bin").open(lookPath("zsh"), `eval "$(safesh init zsh)"`) // it ends with us
	return func() time.Duration { return zsh.time(editLine) }
}

func scriptOfRms(l lab) func() time.Duration { return l.removals(l.safesh) }

func deletionInRepository(l lab) func() time.Duration {
	l.plantRepository(100)
	return func() time.Duration {
		l.write("notes", "work\n")
		return l.time(l.safesh, "-c", "unlink notes")
	}
}

// commitAsUser has only the file tools watched, as an ordinary user's line has. For root that
// takes giving up the right to keep setuid under the watch.
func commitAsUser(l lab) func() time.Duration {
	l.plantRepository(100)
	argv := []string{l.safesh, "-c", "SAFESH_WATCH=off git commit -q --allow-empty -m next"}
	if os.Geteuid() == 0 {
		argv = append([]string{lookPath("setpriv"), "--bounding-set=-sys_admin", "--inh-caps=-all"}, argv...)
	}
	return func() time.Duration { return l.time(argv...) }
}

func validation(inFolder int) func(lab) func() time.Duration {
	return func(l lab) func() time.Duration {
		l.bash(fmt.Sprintf(`for d in $(seq %d); do mkdir -p tree/$d; seq -f tree/$d/%%g.o %d; done | xargs touch`, 50_000/inFolder, inFolder))
		validate := l.request()
		return func() time.Duration { return l.time(validate...) }
	}
}

func approvedDeletion(l lab) func() time.Duration {
	l.plant(100_000)
	return l.timeApprovedDeletion
}

func firstCheckpoint(l lab) func() time.Duration {
	l = l.with(scanOnly)
	l.plantRepository(10_000)
	return func() time.Duration {
		l.time(l.safesh, "purge", "--all")
		syscall.Sync()
		return l.time(l.safesh, "-c", "touch src")
	}
}

func undoOfDeletion(l lab) func() time.Duration {
	l.plantSources(3000, 1000)
	return l.timeUndo
}

func massDeletion(l lab) func() time.Duration {
	return func() time.Duration {
		l.plantSources(3000, 1000)
		l.time(l.safesh, "-c", "touch tree")
		return l.time(l.safesh, "-c", findDelete)
	}
}
