package tests

import (
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

func TestWhatSudoOverwritesIsKept(t *testing.T) {
	t.Parallel()
	w := withSetuid(t)
	must(t, exec.Command("install", "-m", "4755", need(t, "env"), w.base+"/setuid/sudo").Run())
	w.write(w.home+"/etc/settings", "old\n") // which is root's
	w.sh("touch earlier").wantStatus(0)
	w.sh("echo bad >new; sudo cp new ~/etc/settings").wantStatus(0)
	w.safesh("undo").wantStatus(1).wantStderr("permission denied", "--to DIR")
	w.wantContent("new", "new\n")
	w.wantPresent("earlier")
	w.safesh("undo", "--to", "copies", w.home+"/etc/settings").wantStatus(0)
	w.mustBash("find copies -type f -exec cat {} +").wantStdout("old")
}

func TestOnesOwnReadOnlyFileIsKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "../../module/a").with("SAFESH_WATCH=off").unprivileged()
	w.mustBash("chmod -R a-w ~/module")
	t.Cleanup(func() { w.bash("chmod -R u+w ~/module") })
	w.write(w.base+"/editor", `chmod u+w "$1"; echo edited >"$1"; chmod u-w "$1"`)
	w.sh("sh " + w.base + "/editor ~/module/a").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantContent(w.home+"/module/a", "x\n")
}

func TestAFileKeepsAGroupThatItsOwnerIsNotIn(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		if os.Geteuid() != 0 {
			t.Skip("only root can give a file away")
		}
		const server = 33
		w := newWorld(t, "page").with(setting).unprivileged()
		must(t, os.Chown(w.path("page"), -1, server))
		w.sh("echo new >page").wantStatus(0)
		w.safesh("undo").wantStatus(0)
		w.wantContent("page", "x\n")
		w.mustBash("stat -c '<%g>' page").wantStdout("<33>")
	})
}

func TestARunningProgramOfAnotherGroupComesBack(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	w := newWorld(t).with("SAFESH_WATCH=off").unprivileged()
	w.mustBash("echo old >program; chmod +x program")
	must(t, os.Chown(w.path("program"), -1, 33))
	w.sh("cp " + need(t, "bash") + " program").wantStatus(0)
	w.exec(w.path("program"), "-c", `"$0" undo; exit`, safeshBin).wantStatus(0)
	w.wantContent("program", "old\n")
}

func TestAFolderComesBackWithItsExtendedAttributes(t *testing.T) {
	for _, dir := range []string{"src", "../../elsewhere"} {
		watchedAndNot(t, dir, func(t *testing.T, setting string) {
			w := newWorld(t, dir+"/sub/a").with(setting)
			if err := unix.Setxattr(w.path(dir+"/sub"), "user.mark", []byte("1"), 0); err != nil {
				t.Skip("this disk takes no extended attributes: ", err)
			}
			w.sh("find " + dir + " -delete").wantStatus(0)
			w.safesh("undo").wantStatus(0)
			_, err := unix.Getxattr(w.path(dir+"/sub"), "user.mark", nil)
			must(t, err)
		})
	}
}

// As under sudo -E, there is then no state folder.
func TestAShellOfRootsInAnotherUsersHomeAnnouncesALoss(t *testing.T) {
	t.Parallel()
	ownMounts(t) // for root
	w := newWorld(t, "../../notes").with("SAFESH_STATE_DIR=")
	w.configure(`notice = "always"`)
	must(t, os.Chown(w.home, 1000, 1000))
	w.in(w.home).bash("echo 'rm notes' | " + safeshBin).wantStatus(0).wantStderr("To put back").wantNowhere("own store")
}

func TestAModeThatIsSetThroughALinkWithASlashComesBack(t *testing.T) {
	t.Parallel()
	need(t, "python3")
	w := newWorld(t, "../release/a", "../other").with("SAFESH_WATCH=on")
	w.mustBash("ln -s release ../current")
	before := w.inventory("../release", "../other")
	w.write("../set.py", `import ctypes, os
fchmodat2, here, no_follow, empty_path = 452, -100, 0x100, 0x1000
call = ctypes.CDLL(None).syscall
if call(fchmodat2, here, b"../current/", 0o700, no_follow) or call(fchmodat2, os.open("../other", os.O_PATH), b"", 0o600, empty_path):
    os.chmod("../release", 0o700)  # before Linux 6.6
`)
	w.sh("python3 ../set.py").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantInventory(before, "../release", "../other")
}
