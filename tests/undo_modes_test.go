package tests

import (
	"os"
	"strings"
	"testing"
)

func TestAFileComesBackWithItsModeInPlaceOfAReadOnlyFolder(t *testing.T) {
	t.Parallel()
	steps := []string{"rm secret", "mkdir secret", "echo a >secret/x", "chmod 555 secret"}
	for name, lines := range map[string][]string{"one line": {strings.Join(steps, "; ")}, "four lines": steps} {
		for _, watch := range []string{"on", "off"} {
			t.Run(name+", watch "+watch, func(t *testing.T) {
				w := newWorld(t, "secret")
				must(t, os.Chmod(w.path("secret"), 0o600))
				w = w.with("SAFESH_WATCH=" + watch).unprivileged()
				for _, line := range lines {
					w.sh(line).wantStatus(0)
				}
				w.safesh("undo", "--since", "1h", "--yes").wantStatus(0)
				w.exec("ls", "-l", "secret").wantStatus(0).wantStdout("-rw-------")
				w.safesh("redo").wantStatus(0)
				w.exec("ls", "-ld", "secret").wantStatus(0).wantStdout("dr-xr-xr-x")
				w.safesh("undo", "--since", "1h", "--yes").wantStatus(0)
			})
		}
	}
}

func TestAProgramOfAnotherGroupComesBackWithoutSetgid(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	w := newWorld(t, "tool").unprivileged()
	must(t, os.Chown(w.path("tool"), 0, 0))
	must(t, os.Chmod(w.path("tool"), 0o755|os.ModeSetgid))
	w.sh("unlink tool").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	if info, err := os.Stat(w.path("tool")); err != nil || info.Mode() != 0o755 {
		t.Errorf("it came back as %v, %v", info, err)
	}
}

func TestManyFoldersComeBackAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.mustBash(`for d in {1..40}; do mkdir $d; for f in a b c; do seq $d 300 >$d/$f; done; ln $d/a $d/twin; done`)
	before := w.tree()
	w.sh(`for d in {1..40}; do echo more >>$d/b; unlink $d/a; unlink $d/twin; done; sed -i 1d */c`).wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantTree("after the undo", before)
	w.mustBash(`for d in {1..40}; do [[ $d/a -ef $d/twin ]] || exit; done`)
}

func TestTwoNamesOfAFileStayOneAfterTheirFoldersMoved(t *testing.T) {
	t.Parallel()
	for _, watch := range []string{"on", "off"} {
		w := newWorld(t, "a/f").with("SAFESH_WATCH=" + watch)
		w.mustBash("mkdir b; ln a/f b/g")
		before := w.tree()
		w.sh("mv a c; mv b a; ln -s a b").wantStatus(0)
		w.safesh("undo").wantStatus(0)
		w.wantTree("after the undo", before)
		w.mustBash("[[ a/f -ef b/g ]]")
	}
}

func TestASocketDoesNotKeepANewFolder(t *testing.T) {
	t.Parallel()
	need(t, "perl")
	w := newWorld(t)
	w.sh(`mkdir new; echo made >new/f; perl -MSocket -e 'socket S, AF_UNIX, SOCK_STREAM, 0; bind S, pack_sockaddr_un "new/s" or die'`).wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantGone("new")
}

func TestALargeFileFromAKeptTreeIsNoLongerTheStores(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "tree/other")
	w.mustBash("head -c 17000000 /dev/zero >tree/large")
	w.sh("rm -r tree").wantStatus(0)
	id := w.history().steps()[0].ID
	w.safesh("undo", id, "tree/large").wantStatus(0)
	w.mustBash("echo more >>tree/large; mv tree elsewhere")
	w.safesh("undo", "--to", "copy", id).wantStatus(0)
	w.mustBash("wc -c <copy/tree/large").wantStdout("17000000")
}

func TestWhatChangedInAFolderThatWasLeftUnreadableComesBack(t *testing.T) {
	watchedAndNot(t, "closed", func(t *testing.T, setting string) {
		w := newWorld(t, "d/a", "d/b", "d/sub/c").with(setting).unprivileged()
		before := w.tree()
		w.sh("echo new >d/a; unlink d/b; echo new | tee d/sub/c d/made; chmod 0 d/sub; chmod 644 d").wantStatus(0)
		for range 2 {
			w.safesh("undo").wantStatus(0).wantStdout("d/sub/c")
			w.wantTree("after the undo", before)
			w.safesh("redo").wantStatus(0)
			w.exec("ls", "-ld", "d").wantStdout("drw-r--r--")
		}
		w.mustBash("chmod 755 d d/sub; cat d/a d/sub/c d/made; ! [ -e d/b ]").wantStdout("new\nnew\nnew")
	})
}

func TestAFileThatCannotBeReadIsRedone(t *testing.T) {
	watchedAndNot(t, "appended to", func(t *testing.T, setting string) {
		w := newWorld(t, "a").with(setting).unprivileged()
		w.sh("chmod 200 a; echo more >>a").wantStatus(0)
		w.safesh("undo").wantStatus(0)
		w.wantContent("a", "x\n")
		w.safesh("redo").wantStatus(0)
		w.mustBash("chmod 600 a")
		w.wantContent("a", "x\nmore\n")
	})
}

func TestALinkComesBackThoughItsFileHasAnotherMode(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "a").with(setting)
		w.mustBash("ln a z")
		w.sh("chmod 600 z").wantStatus(0)
		w.sh("unlink a").wantStatus(0)
		w.safesh("undo", "--since", "1h").wantStatus(0)
		w.mustBash("[ a -ef z ] && [ -n \"$(find a -perm 644)\" ]")
	})
}

func TestAFileComesBackThoughItWasChangedByANewName(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "a", "z").with(setting)
		w.mustBash("echo first >a; touch -d yesterday a")
		before := w.tree()
		for _, line := range []string{"unlink z", "ln a z; echo second >>a", "echo third >>z"} {
			w.sh(line).wantStatus(0)
		}
		w.safesh("undo", "--since", "1h").wantStatus(0)
		w.wantTree("after the undo", before)
	})
}

func TestAnEqualFileThatWasLinkedInKeepsItsMode(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "a", "b").with(setting)
		w.mustBash("chmod 600 a")
		before := w.tree()
		w.sh("ln -f a b").wantStatus(0)
		after := w.tree()
		w.safesh("undo").wantStatus(0)
		w.wantTree("after the undo", before)
		w.safesh("redo").wantStatus(0)
		w.wantTree("after the redo", after)
	})
}
