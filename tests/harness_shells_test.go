package tests

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A userShell is one that safesh only hooks.
type userShell struct {
	name, program string
	// startup is its start-up file in home. rc gives it a short prompt, and a hook of the
	// user's that prints the last status as readyMark reads it.
	startup, rc string
	args        []string
	// assign is its way to set a variable that is not exported.
	assign string
}

var (
	zshShell = userShell{
		name: "zsh", program: "zsh", startup: ".zshrc", args: []string{"--no-globalrcs"}, assign: "%s=%s",
		rc: "PS1='$ '; setopt rmstarsilent; unsetopt promptsp; ready() { print \"<$?>ready\" }; precmd_functions+=(ready)\n",
	}
	fishShell = userShell{
		name: "fish", program: "fish", startup: ".config/fish/config.fish", assign: "set %s %s",
		rc: "set fish_greeting; set fish_autosuggestion_enabled 0; function fish_prompt; echo '$ '; end\n" +
			"function ready --on-event fish_postexec; echo \"<$status>ready\"; end\n" +
			"function greet --on-event fish_prompt; functions -e greet; echo \"<0>ready\"; end\n",
	}
	bashShell = userShell{
		name: "bash", program: testedBash, startup: ".bashrc", assign: "%s=%s",
		rc: "PS1='$ '; ready() { echo \"<$?>ready\"; }; PROMPT_COMMAND=ready; unset -f command_not_found_handle\n",
	}
	userShells = []userShell{zshShell, fishShell, bashShell}
)

var readyMark = regexp.MustCompile(`<(\d+)>ready`)

// inEachShell runs a test once for each shell that has a hook.
func inEachShell(t *testing.T, test func(t *testing.T, sh userShell)) {
	t.Parallel()
	for _, sh := range userShells {
		t.Run(sh.name, func(t *testing.T) {
			t.Parallel()
			test(t, sh)
		})
	}
}

// withSafeshOnPath is the world of someone who has installed safesh, and some other programs.
func withSafeshOnPath(w *world, programs ...string) *world {
	path := []string{filepath.Dir(safeshBin)}
	for _, program := range programs {
		path = append(path, filepath.Dir(need(w.t, program)))
	}
	// Fish waits for a terminal's answers unless it is dumb, and makes completions of all manual pages unless it has some.
	w.create(w.home + "/.local/share/fish/generated_completions/")
	w.create(w.home + "/.cache/fish/generated_completions/")
	return w.with("PATH="+strings.Join(append(path, "/usr/bin", "/bin"), ":"), "TERM=dumb", "NO_COLOR=1")
}

// A typist is at a shell that runs userShell's rc.
type typist struct {
	*tty
	// lines counts the marks that have been waited for, and read is where the last one ended.
	lines, read int
}

// setUp writes a shell's start-up file, with more after the test's own, and has safesh add its line.
func (sh userShell) setUp(w *world, more string) {
	w.t.Helper()
	w.write(filepath.Join(w.home, sh.startup), sh.rc+more+"\n")
	w.safesh("setup", sh.name).wantStatus(0)
}

func (sh userShell) start(w *world) *typist {
	w.t.Helper()
	ty := &typist{tty: startOnTTY(w, w.command(need(w.t, sh.program), sh.args...))}
	ty.await()
	return ty
}

// startHooked sets a shell up and starts it.
func (sh userShell) startHooked(w *world, more string) *typist {
	w.t.Helper()
	w = withSafeshOnPath(w)
	sh.setUp(w, more)
	return sh.start(w)
}

// A typedResult is a result at a terminal, which shows both streams and the echo as one output.
type typedResult struct {
	t      testing.TB
	output string
	status int
}

func (r typedResult) String() string {
	return fmt.Sprintf("status %d\n--- terminal\n%s", r.status, r.output)
}

func (r typedResult) wantStatus(status int) typedResult {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("want status %d, got %s", status, r)
	}
	return r
}

func (r typedResult) wantOutput(texts ...string) typedResult {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.output, text) {
			r.t.Fatalf("want %q, got %s", text, r)
		}
	}
	return r
}

// await waits for the end of a line, and returns what was printed since the last.
func (ty *typist) await() typedResult {
	ty.t.Helper()
	var at []int
	ty.until("the end of line "+strconv.Itoa(ty.lines), func() bool {
		at = readyMark.FindStringSubmatchIndex(ty.raw()[ty.read:])
		return at != nil
	})
	printed := ty.raw()[ty.read:]
	ty.lines++
	ty.read += at[1]
	status, _ := strconv.Atoi(printed[at[2]:at[3]])
	return typedResult{ty.t, printed[:at[0]], status}
}

// run types a line. Since a notice may follow the user's hook, it then types one that does nothing.
func (ty *typist) run(line string) typedResult {
	ty.t.Helper()
	ty.press(line + "\r")
	r := ty.await()
	ty.press("true\r")
	r.output += ty.await().output
	return r
}

// answer types a line that must lead to a question, and answers that.
func (ty *typist) answer(line, answer string) typedResult {
	ty.t.Helper()
	ty.press(line + "\r")
	ty.until("the question", func() bool { return strings.Contains(ty.raw()[ty.read:], "[y/N]") })
	return ty.run(answer)
}

// skipOldBash is for what Apple's bash cannot do, when SAFESH_TEST_BASH names that.
func skipOldBash(w *world, why string) {
	w.t.Helper()
	if w.exec(testedBash, "-c", "((BASH_VERSINFO < 5))").status == 0 {
		w.t.Skip(why)
	}
}
