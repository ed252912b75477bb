package monitor

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
)

func shell(t *testing.T, dir, line string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", line, err, out)
	}
}

func newProject(t *testing.T) string {
	project := fsx.Physical(t.TempDir()) + "/app"
	shell(t, fsx.Parent(project), "mkdir -p app/a/deep app/b app/c app/node_modules/x; cd app; touch package.json a/deep/f b/f c/f; ln c/f ../outside")
	return project
}

// entered lists the folders that a scan would go into.
func entered(project string, a Answer) string {
	matters := a.Matters(func(dir string) bool { return !strings.Contains(dir, "node_modules") })
	if matters == nil {
		return "all"
	}
	dirs := strings.Fields("a a/deep b c moved moved/deep new new/inner node_modules")
	return strings.Join(slices.DeleteFunc(dirs, func(dir string) bool { return !matters(project + "/" + dir) }), " ")
}

func TestChangesAreToldOnce(t *testing.T) {
	project := newProject(t)
	tree := newTree(project, quotaOf(100))
	defer tree.close()
	token := tree.since("").Token
	for _, c := range [][2]string{
		{"cat b/f; touch node_modules/x/f", ""},
		{"echo x >>a/deep/f", "a a/deep"},
		{"chmod 600 b/f", "b"},
		{"mkdir -p new/inner; touch new/inner/f", "new new/inner"},
		{"echo x >new/inner/f", "new new/inner"},
		{"mv a moved", "moved moved/deep"},
		{"rm moved/deep/f", "moved moved/deep"},
		{"sleep 0.02; echo x >../outside", "c"},
		{"ln b/f new/twin", "b new"},
		{"sleep 0.02; echo x >new/twin", "b new"},
		{"echo x >moved/deep/g", "moved moved/deep"},
		{"ln moved/deep/g c/twin; echo y >>c/twin; mv moved a", "a a/deep c moved moved/deep"},
		{"sleep 0.02; echo z >>c/twin", "a a/deep c"},
		{"mkdir node_modules/y", "node_modules"},
		{"ln b/f x; echo x >>x; rm x", "all"},
		{"cp -al b x; rm -r x", "all"},
		{"cp -al b x; mv x ../aside", "all"},
		{"sed -i s/x/y/ b/f; : >probe; rm probe; echo x >b/d-journal; rm b/d-journal", "b new"},
		{"true", ""},
	} {
		shell(t, project, c[0])
		answer := tree.since(token)
		if got := entered(project, answer); got != c[1] {
			t.Errorf("after %s: %q, want %q", c[0], got, c[1])
		}
		token = answer.Token
	}
}

func TestWhatIsNotKnownIsAllScanned(t *testing.T) {
	project := newProject(t)
	short := newTree(project, quotaOf(2))
	if short.since(short.since("").Token).IsKnown {
		t.Error("it answers though it is out of watches")
	}
	short.began = short.began.Add(-generationSpan)
	if short.since(""); short.isSound() {
		t.Error("it stays out of watches for good")
	}
	tree := newTree(project, quotaOf(100))
	defer tree.close()
	if tree.since(newTree(project, quotaOf(0)).generation + " 1").IsKnown {
		t.Error("it takes another's token")
	}
	token := tree.since("").Token
	queued := fsx.ReadSmall(fsx.Cwd, "/proc/sys/fs/inotify/max_queued_events")
	shell(t, project, "n="+strings.TrimSpace(queued)+"; while [ $((n -= 2)) -ge -4 ]; do : >b/f; : >c/g; done; : >a/deep/f")
	if tree.since(token).IsKnown || tree.isSound() {
		t.Error("it answers though events were lost")
	}
	tree = newTree(project, quotaOf(100))
	defer tree.close()
	token = tree.since("").Token
	shell(t, fsx.Parent(project), "rm -r app; mkdir -p app/b")
	if tree.since(token).IsKnown {
		t.Error("it answers for a project that has been made anew")
	}
	if parseAnswer("token\x00"+markChanged+"/a\x00").Token != "" {
		t.Error("half an answer counts")
	}
}

func TestFoldersThatLeaveTheProjectAreNotFollowed(t *testing.T) {
	project := newProject(t)
	tree := newTree(project, quotaOf(100))
	defer tree.close()
	before := len(tree.folders)
	shell(t, project, "mv a ../aside; mv b moved; mkdir b")
	token := tree.since("").Token
	if got := len(tree.folders); got != before-1 {
		t.Errorf("%d watches became %d: %v", before, got, tree.folders)
	}
	shell(t, project, "echo x >../aside/deep/new; echo x >moved/f; echo x >b/f")
	if got := entered(project, tree.since(token)); got != "b moved" {
		t.Errorf("a scan would go into %q", got)
	}
}

func TestAFolderWhoseNewEntryCannotBeSeenIsNotVouchedFor(t *testing.T) {
	project := newProject(t)
	tree := newTree(project, quotaOf(100))
	defer tree.close()
	tree.noteNew(project+"/a", strings.Repeat("too long", 50))
	if got := entered(project, tree.since(tree.since("").Token)); got != "a a/deep" {
		t.Errorf("a scan would go into %q", got)
	}
}

func TestTooManyLinksAreLeftToTheScan(t *testing.T) {
	project := newProject(t)
	tree := newTree(project, quotaOf(100))
	defer tree.close()
	for i := range mostSilent + 1 {
		tree.silent[project+"/"+strconv.Itoa(i)] = 0
	}
	if a := tree.since(tree.since("").Token); a.IsKnown || a.Token == "" {
		t.Errorf("the answer is %+v, want a token and no more", a)
	}
}

func TestServe(t *testing.T) {
	project := newProject(t)
	m := Monitor{Store: t.TempDir(), Project: project}
	ended := make(chan error)
	go func() { ended <- m.Serve() }()
	// It is asked without Ask, which would kill this process if a busy machine kept the answer back.
	ask := func(question string) (a Answer) {
		for deadline := time.Now().Add(time.Minute); a.Token == "" && time.Now().Before(deadline); {
			a, _ = m.exchange(question)
		}
		return a
	}
	first := ask("")
	if m.IsWanted() || m.Serve() == nil || !(Monitor{m.Store, project + "/a"}).IsWanted() {
		t.Error("there is room for a second monitor, or none for another folder's")
	}
	shell(t, project, ": >b/new; ln a/deep/f ../twin")
	next := ask(first.Token)
	if got := entered(project, next); got != "b" {
		t.Errorf("got %q", got)
	}
	told := ask(next.Token + "\x00" + project + "/a/deep")
	shell(t, project, "sleep 0.02; echo x >../twin")
	if got := entered(project, ask(told.Token)); got != "a a/deep" {
		t.Errorf("after a write through a link of which it was told: %q", got)
	}
	shell(t, fsx.Parent(project), "rm -r app")
	if err := <-ended; err != nil {
		t.Errorf("it has not ended cleanly with its project: %v", err)
	}
}

// Go's runtime signals its own threads now and then.
func TestSignalCostsNoAnswer(t *testing.T) {
	tree := newTree(newProject(t), quotaOf(100))
	defer tree.close()
	isAnswered := func() bool {
		ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			t.Fatal(err)
		}
		client := os.NewFile(uintptr(ends[0]), "client")
		defer client.Close()
		threads := make(chan int)
		go func() {
			runtime.LockOSThread()
			threads <- unix.Gettid()
			answer(ends[1], tree)
			close(threads)
		}()
		thread := <-threads
		for range 20 {
			_ = unix.Tgkill(os.Getpid(), thread, unix.SIGURG)
			time.Sleep(time.Millisecond)
		}
		_ = unix.Shutdown(ends[0], unix.SHUT_WR)
		reply, _ := io.ReadAll(client)
		<-threads
		return parseAnswer(string(reply)).Token != ""
	}
	for range 3 { // a busy machine may keep the question back for too long
		if isAnswered() {
			return
		}
	}
	t.Error("there was no answer")
}

func quotaOf(watches int) *quota { return &quota{name: places.NewID(), watches: watches} }

func TestMonitorsShareOneQuota(t *testing.T) {
	first := quotaOf(10 * shares)
	second := &quota{name: first.name, watches: first.watches}
	defer second.release()
	if !first.allows(10*shares - 15) {
		t.Fatal("the first monitor got too few")
	}
	if !second.allows(10) || second.allows(11) {
		t.Errorf("the second monitor got %d shares, want the one that is left", len(second.held))
	}
	if first.release(); !second.allows(10 * shares) {
		t.Error("the first monitor's shares did not become free")
	}
}
