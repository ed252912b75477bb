package session

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"

	"safesh/internal/agent/agents"
)

func clearSigns(t *testing.T) {
	t.Setenv(Var, "")
	for _, a := range agents.All() {
		for _, name := range append([]string{a.Signs.Conversation}, a.Signs.Marks...) {
			if name != "" {
				t.Setenv(name, "")
			}
		}
	}
}

func TestEverySignShowsItsAgent(t *testing.T) {
	for _, a := range agents.All() {
		for _, name := range append([]string{a.Signs.Conversation}, a.Signs.Marks...) {
			if name == "" {
				continue
			}
			clearSigns(t)
			if UnderAgent() {
				t.Fatal("an agent was found without any sign")
			}
			t.Setenv(name, "1")
			id := Current("/")
			if !UnderAgent() || id.Agent() != a {
				t.Errorf("%s gave the session %s", name, id)
			}
			// A child that has lost the sign still has the session.
			t.Setenv(name, "")
			t.Setenv(Var, string(id))
			if !UnderAgent() || Current("/") != id {
				t.Errorf("the session %s was not inherited", id)
			}
		}
	}
}

func TestFindReadsAnotherProcess(t *testing.T) {
	cmd := exec.Command("/bin/sh", "-c", "echo; read line", "", "two words")
	cmd.Env = []string{"A=1=2"}
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { stdin.Close(); _ = cmd.Wait() }()
	_, _ = stdout.Read(make([]byte, 1))

	p, ok := Find(cmd.Process.Pid)
	if !ok || p.Parent != os.Getpid() || !p.IsShell() || !p.runsLine() {
		t.Fatalf("got %+v, %v", p, ok)
	}
	if runtime.GOOS == "linux" && (!slices.Equal(p.Arguments(), cmd.Args) || Lookup(p.Environment())("A") != "1=2") {
		t.Errorf("got the arguments %q and the environment %q", p.Arguments(), p.Environment())
	}
}

func TestWithinAgreesWithCurrent(t *testing.T) {
	lasting := 0
	for p := range Ancestors() {
		if !p.transient() {
			lasting = p.PID
			break
		}
	}
	if lasting == 0 {
		t.Skip("no lasting ancestor is in sight")
	}
	for _, sign := range []string{"NO_SIGN", "GEMINI_CLI", "CODEX_THREAD_ID"} {
		for _, inherited := range []ID{"", "terminal"} {
			t.Run(sign+" "+string(inherited), func(t *testing.T) {
				t.Setenv(sign, "1")
				t.Setenv(Var, string(inherited))
				if got, want := Within(inherited, Lookup(os.Environ()), lasting), Current("/"); got != want {
					t.Errorf("got %s, want %s", got, want)
				}
			})
		}
	}
}
