package tests

import (
	"encoding/hex"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestRightsComeBackThoughTheFileHasBeenWrittenTo(t *testing.T) {
	for _, line := range []string{"chown -R 50:50 .", "chmod -R 777 .", "chown -R 50:50 ../service", "chmod -R 777 ../service"} {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			ownMounts(t) // for root
			w := newWorld(t, "state", "app.log", "../service/state").with(setting)
			const rights = "stat -c '%a %u:%g' state app.log ../service/state"
			before := w.mustBash(rights).stdout
			w.sh(line).wantStatus(0)
			w.mustBash("echo more | tee -a state app.log ../service/state")
			w.safesh("undo", "--yes").wantStatus(0)
			w.bash(rights).wantStdout(before)
			for _, path := range []string{"state", "app.log", "../service/state"} {
				w.wantContent(path, "x\nmore\n")
			}
		})
	}
}

func TestALaterOwnerStaysWhenAnEditIsTakenBack(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		ownMounts(t) // for root
		w := newWorld(t, "a").with(setting)
		w.sh("echo edit >>a").wantStatus(0)
		edit := w.history().newestID()
		w.sh("chown 33:33 a").wantStatus(0)
		w.safesh("diff").wantStdout("a: owner 0:0 -> 33:33")
		w.safesh("undo", edit).wantStatus(0)
		w.bash("cat a; stat -c %u:%g a").wantStdout("x\n33:33")
	})
}

func TestALogThatHasBeenWrittenToSinceItWasRotatedIsAConflict(t *testing.T) {
	for _, line := range []string{": >app.log", "mv app.log app.log.1; touch app.log", "mv app.log app.log.1; touch app.log; echo edit >>source"} {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			w := newWorld(t, "app.log", "source").with(setting)
			w.write("app.log.1", "yesterday\n")
			w.sh(line).wantStatus(0)
			w.mustBash("echo more >>app.log")
			w.safesh("undo", "--yes").wantStatus(1).wantStderr("app.log: it has changed since")
			w.wantContent("app.log", "more\n")
			w.wantContent("source", "x\n")
		})
	}
}

func TestLaterWorkGetsNoOlderRightsThatWouldSurprise(t *testing.T) {
	for _, c := range []struct{ line, later string }{
		{"chown 50:50 a", "chown 60:60 a"},
		{"chown 50:50 a", "echo more >>a; chown 60:60 a"},
		{"chown 50:50 setuid", "echo more >>setuid"},
	} {
		watchedAndNot(t, c.later, func(t *testing.T, setting string) {
			ownMounts(t) // for root
			w := newWorld(t, "a", "setuid").with(setting)
			w.mustBash("chmod 4755 setuid")
			w.sh(c.line).wantStatus(0)
			const rights = "stat -c '%a %u:%g' a setuid"
			later := w.mustBash(c.later + "; " + rights).stdout
			w.safesh("undo", "--yes").wantStatus(1).wantStderr("changed since")
			w.bash(rights).wantStdout(later)
		})
	}
}

func setAttribute(w *world, path, name, digits string) {
	w.t.Helper()
	value, err := hex.DecodeString(digits)
	must(w.t, err)
	if err := unix.Setxattr(w.path(path), name, value, 0); err != nil && os.Getenv("CI") == "" {
		w.t.Skip("this disk takes no such attribute: ", err)
	} else {
		must(w.t, err)
	}
}

func hasAttribute(w *world, path, name string) bool {
	_, err := unix.Getxattr(w.path(path), name, nil)
	return err == nil
}

func TestAFileComesBackWithItsCapabilityAndNoInheritedACL(t *testing.T) {
	const (
		// These let user 60 read, and a program bind a low port.
		acl        = "02000000" + "01000600ffffffff" + "020004003c000000" + "04000400ffffffff" + "10000400ffffffff" + "20000000ffffffff"
		capability = "01000002" + "00040000" + "00000000" + "00000000" + "00000000"
	)
	for _, line := range []string{"chmod 777 server", "find server -delete", "sed -i s/x/y/ server"} {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			ownMounts(t) // for root
			w := newWorld(t, "server").with(setting)
			must(t, os.Chown(w.path("server"), 33, 33))
			setAttribute(w, "server", "security.capability", capability)
			setAttribute(w, ".", "system.posix_acl_default", acl)
			w.sh(line).wantStatus(0)
			w.safesh("undo").wantStatus(0)
			if !hasAttribute(w, "server", "security.capability") {
				t.Error("it has lost its capability")
			}
			if hasAttribute(w, "server", "system.posix_acl_access") {
				t.Error("it has gained its folder's ACL")
			}
		})
	}
}

func TestAToolsFolderIsLeftWholeAndNamed(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "package.json", "node_modules/.package-lock.json", "node_modules/@scope/left/index.js").with(setting)
		w.mustBash("sleep 0.02")
		w.sh(hiddenInScript(w, "sleep 0.02; echo 2 | tee package.json node_modules/.package-lock.json node_modules/@scope/left/index.js")).wantStatus(0)
		w.mustBash("echo 3 >node_modules/@scope/left/index.js")
		w.safesh("undo", "--yes").wantStatus(0).wantStdout("Left alone: node_modules/, which changed too")
		w.wantContent("package.json", "x\n")
		w.wantContent("node_modules/.package-lock.json", "2\n")
	})
}
