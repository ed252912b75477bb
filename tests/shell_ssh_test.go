package tests

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// An sshServer is a real sshd on loopback. It lives in a mount namespace of its
// own, where the only account that can log in has safesh for its shell.
type sshServer struct {
	*world
	// options make ssh and scp reach it as "box".
	options []string
}

func startSSHServer(t *testing.T) sshServer {
	sshd := need(t, "sshd")
	w := newWorld(t, "build/a.o")
	keys := w.base + "/ssh"
	w.create(keys + "/")
	for _, name := range []string{"/host", "/user"} {
		w.exec(need(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", keys+name).wantStatus(0)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().(*net.TCPAddr)
	must(t, listener.Close())

	uid, gid := os.Getuid(), os.Getgid()
	if uid == 0 {
		uid, gid = 65534, 65534
	}
	w.write(keys+"/passwd", fmt.Sprintf("root:*:0:0::/:/bin/false\nsshd:*:1:1::/:/bin/false\ndev:*:%d:%d::%s:%s\n", uid, gid, w.home, safeshBin))
	// With a group named tty, an sshd that is not root could not hand over a terminal.
	w.write(keys+"/group", fmt.Sprintf("dev:*:%d:\n", gid))
	w.write(keys+"/sshd_config", fmt.Sprintf(`ListenAddress %s
HostKey %[2]s/host
AuthorizedKeysFile %[2]s/user.pub
PidFile none
StrictModes no
UsePAM no
PrintMotd no
PrintLastLog no
Subsystem sftp /usr/lib/openssh/sftp-server
SetEnv SAFESH_STATE_DIR=%s TMPDIR=%s/tmp GORACE=atexit_sleep_ms=0
`, address, keys, w.state, w.base))
	w.write(keys+"/ssh_config", fmt.Sprintf(`Host box
HostName 127.0.0.1
Port %d
User dev
IdentityFile %s/user
IdentitiesOnly yes
IdentityAgent none
BatchMode yes
KexAlgorithms curve25519-sha256
StrictHostKeyChecking no
UserKnownHostsFile /dev/null
LogLevel ERROR
`, address.Port, keys))
	w.write(w.home+"/.bashrc", "PATH=/usr/bin:/bin; from=bashrc\n")
	w.write(w.home+"/.bash_profile", plainRC+"from=profile\n")
	w.unprivileged()
	must(t, os.Chown(keys+"/host", os.Getuid(), os.Getgid()))

	server := sandboxCommand(w, "--ro-bind", "/", "/", "--dev", "/dev",
		"--bind", w.base, w.base, "--ro-bind", keys+"/passwd", "/etc/passwd", "--ro-bind", keys+"/group", "/etc/group",
		"--tmpfs", "/run", "--dir", "/run/sshd",
		sshd, "-D", "-f", keys+"/sshd_config", "-E", w.base+"/sshd.log")
	var complaints strings.Builder
	server.Stderr = &complaints
	must(t, server.Start())
	ended := make(chan error, 1)
	go func() { ended <- server.Wait() }()
	t.Cleanup(func() {
		_ = server.Process.Kill()
		if log, _ := os.ReadFile(w.base + "/sshd.log"); t.Failed() {
			t.Logf("sshd: %s", log)
		}
	})
	for {
		select {
		case err := <-ended:
			unavailable(t, fmt.Sprintf("sshd cannot run in a namespace here: %v: %s", err, &complaints))
		case <-time.After(10 * time.Millisecond):
		}
		if conn, err := net.Dial("tcp", address.String()); err == nil {
			conn.Close()
			return sshServer{w, []string{"-F", keys + "/ssh_config"}}
		}
	}
}

func (s sshServer) run(program string, args ...string) result {
	s.t.Helper()
	return s.exec(program, slices.Concat(s.options, args)...)
}

func TestAsTheShellOfAnSSHAccount(t *testing.T) {
	t.Parallel()
	rsync, git := need(t, "rsync"), need(t, "git")
	s := startSSHServer(t)
	ssh := "ssh " + strings.Join(s.options, " ")

	s.run("ssh", "box", `echo $0 $from $(command -v rm); exit 3`).wantStatus(3).wantStdout("bash bashrc " + s.state + "/bin/rm\n")

	const line = "cd work/app && rm -rf build"
	id := s.run("ssh", "box", line).requestID()
	s.run("ssh", "box", "validate_rm "+id).wantStatus(0)
	s.wantPresent("build/a.o")
	s.run("ssh", "box", line).wantStatus(0)
	s.wantGone("build")

	data := strings.Repeat("\x00\x01\r\n\xff", 50000)
	s.write("data", data)
	s.run("scp", "data", "box:by-sftp").wantStatus(0)
	s.run("scp", "-O", "data", "box:by-scp").wantStatus(0)
	s.exec(rsync, "-e", ssh, "data", "box:by-rsync").wantStatus(0)
	for _, name := range []string{"/by-sftp", "/by-scp", "/by-rsync"} {
		if copied, _ := os.ReadFile(s.home + name); string(copied) != data {
			t.Errorf("%s differs from what was sent", name)
		}
	}

	s.run("ssh", "box", "git init -q --bare -b main repo").wantStatus(0)
	client := s.with("GIT_SSH_COMMAND=" + ssh)
	client.exec("sh", "-ec", `"$0" clone -q box:repo one; cd one; cp ../data .; "$0" add data
		"$0" -c user.name=a -c user.email=a@b commit -qm a; "$0" push -q origin HEAD:main; "$0" clone -q box:repo ../two`, git).wantStatus(0)
	s.wantPresent("two/data")

	piped := s.command("ssh", append(s.options, "-T", "box")...)
	piped.Stdin = strings.NewReader("cd work/app\nrm -rf two\necho $? $0 $from\n")
	s.finish(piped).wantStatus(0).wantStdout("75 -bash profile\n")

	y := startOnTTY(s.world, s.command("ssh", append(s.options, "box")...))
	y.awaitPrompts(1)
	y.expect("echo $0 $from", "-bash profile\n")
	y.expect("rm -rf work/app/two", "validate_rm")
	y.press("exit 4\r")
	if status := y.end(); status != 4 {
		t.Errorf("status %d, want 4", status)
	}
	s.wantPresent("two/data")
}
