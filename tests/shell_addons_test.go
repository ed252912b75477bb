package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// besideBash plays the same session in both shells, with add-ons on PATH, and
// compares what it returns.
func besideBash(t *testing.T, programs []string, rc string, session func(w *world, y *tty) string) string {
	t.Helper()
	path := "/usr/bin:/bin"
	for _, program := range programs {
		path = filepath.Dir(need(t, program)) + ":" + path
	}
	play := func(shell string) string {
		w := newWorld(t, "build/a.o", "src/main.c", "src/deep/er.c").with(useTestedBash).with("PATH=" + path)
		return strings.ReplaceAll(session(w, w.prompt(shell, rc)), w.base, "")
	}
	want, got := play(testedBash), play(safeshBin)
	if got != want {
		t.Errorf("bash and safesh differ:\n%s", sideBySide(want, got))
	}
	return got
}

// lastScreen ends the shell, so that nothing is still being drawn.
func (y *tty) lastScreen() string {
	y.t.Helper()
	y.press("exit\r")
	y.end()
	return y.screen()
}

// needNewer is need, for a release that knows some arguments.
func needNewer(t *testing.T, program string, args ...string) {
	t.Helper()
	if exec.Command(need(t, program), args...).Run() != nil {
		unavailable(t, program+" is too old")
	}
}

func standIn(t *testing.T, name string) string {
	path, err := filepath.Abs("addons/" + name + ".bash")
	must(t, err)
	return ". " + path
}

// A picker drives fzf, whose screen the tests do not compare. Commands are judged by
// what `say` leaves in a file.
type picker struct {
	*tty
	w *world
}

const pickerRC = `say() { echo "${PWD##*/}: $*" >>~/said; }
export FZF_DEFAULT_OPTS='--no-height --sync --bind one:accept'
`

// pick opens fzf with some keys, and types a query that leaves one line, which fzf
// then takes. It returns when fzf has left the screen.
func (p picker) pick(keys, query string) {
	p.t.Helper()
	const opens, closes = "\x1b[?1049h", "\x1b[?1049l"
	before := len(p.raw())
	p.press(keys)
	p.until("fzf to open", func() bool { return strings.Contains(p.raw()[before:], opens) })
	p.press(query)
	p.until("fzf to close", func() bool { return strings.Contains(p.raw()[before:], closes) })
}

// shows waits for text to be drawn after fzf's last screen.
func (p picker) shows(text string) {
	p.t.Helper()
	p.until(text, func() bool {
		raw := p.raw()
		return strings.Contains(raw[strings.LastIndex(raw, "\x1b[?1049l"):], text)
	})
}

// said presses keys, and waits until `say` has left so many lines.
func (p picker) said(keys string, lines int) (all string) {
	p.t.Helper()
	p.press(keys)
	p.until(fmt.Sprintf("line %d from say", lines), func() bool {
		data, _ := os.ReadFile(p.w.home + "/said")
		all = string(data)
		return strings.Count(all, "\n") >= lines
	})
	return all
}

func TestFzf(t *testing.T) {
	for _, mode := range []string{"emacs", "vi"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			needNewer(t, "fzf", "--bash")
			rc := pickerRC + "set -o " + mode + `; eval "$(fzf --bash)"; _fzf_setup_completion path say`
			got := besideBash(t, []string{"fzf"}, rc, func(w *world, y *tty) string {
				p := picker{y, w}
				y.play("say apple\r", "say berry\r", "say cherry\r")
				p.pick("\x12", "apple")
				p.shows("say apple")
				p.said(" pie\r", 4)
				p.pick("say \x14", "main")
				p.shows("main.c")
				p.said("\r", 5)
				p.pick("say **\t", "er.c")
				p.shows("er.c")
				p.said("\r", 6)
				p.pick("say kept\x1bc", "deep")
				p.shows("say kept")
				return p.said(" too\r", 7)
			})
			wantIn(t, got, "app: apple pie\n", "app: src/main.c\n", "app: src/deep/er.c\n", "deep: kept too\n")
		})
	}
}

func TestZoxide(t *testing.T) {
	t.Parallel()
	needNewer(t, "fzf", "--bash")
	needNewer(t, "zoxide", "edit", "--help")
	rc := pickerRC + `export _ZO_FZF_OPTS=$FZF_DEFAULT_OPTS; eval "$(zoxide init bash)"`
	got := besideBash(t, []string{"fzf", "zoxide"}, rc, func(w *world, y *tty) string {
		p := picker{y, w}
		y.play("cd src/deep\r", "cd ../../build\r", "cd ..\r", "z deep; say\r", "z app\r", "z bu\t; say\r")
		p.pick("z e \t", "deep")
		// It asks the terminal for its status, and has bound the answer: first to a
		// widget that writes the command, and then to Enter.
		for asked := 1; asked <= 2; asked++ {
			y.until("the question", func() bool { return strings.Count(y.raw(), "\x1b[5n") >= asked })
			p.shows("z")
			y.press("\x1b[0n")
		}
		return p.said("say\r", 3)
	})
	wantIn(t, got, "deep: \nbuild: \ndeep: \n")
}

func TestStarship(t *testing.T) {
	t.Parallel()
	const rc = `cat >~/starship.toml <<'E'
format = '$directory$status$jobs$line_break$character'
status = {disabled = false, pipestatus = true, symbol = ''}
E
export STARSHIP_CONFIG=~/starship.toml STARSHIP_LOG=error; PROMPT_COMMAND='echo own'; eval "$(starship init bash)"`
	got := besideBash(t, []string{"starship"}, rc, func(_ *world, y *tty) string {
		y.play("cd src\r", "(exit 3) | (exit 4)\r", "echo 'a\r", "b'\r", "{ sleep 60 & } 2>/dev/null\r", "disown; kill $!\r")
		return y.lastScreen()
	})
	wantIn(t, got, "own\n", "app/src", "[3 |4 ]", "✦")
}

func TestDirenvBesideBash(t *testing.T) {
	t.Parallel()
	got := besideBash(t, []string{"direnv"}, `eval "$(direnv hook bash)"`, func(w *world, y *tty) string {
		w.write("src/.envrc", "export FROM=envrc\n")
		y.play("cd src; direnv allow\r", "echo $FROM; false\r", "echo $?; cd ..\r", "echo \"<$FROM>\"\r")
		return y.lastScreen()
	})
	wantIn(t, got, "envrc\n", "unloading", "<>")
}

func TestPreexec(t *testing.T) {
	t.Parallel()
	got := besideBash(t, nil, "PROMPT_COMMAND='echo own'; "+standIn(t, "preexec"), func(_ *world, y *tty) string {
		y.play("echo a; false\r", "\r", "~no", "?$ no", "\x03", "echo b | cat\r", "true\r")
		return y.lastScreen()
	})
	wantIn(t, got, "preexec     1  echo a; false\na\nprecmd 1\nown\n")
	if n := strings.Count(got, "arranging"); n != 1 {
		t.Errorf("PROMPT_COMMAND was arranged %d times:\n%s", n, got)
	}
}

func TestCommandMarks(t *testing.T) {
	t.Parallel()
	marks := regexp.MustCompile(`\x1b\]633;([^\a]*)\a`)
	got := besideBash(t, nil, standIn(t, "marks"), func(_ *world, y *tty) string {
		y.play("echo a; false\r", "\r", "true\r")
		y.until("the prompt", func() bool { return strings.Count(y.raw(), "633;B") >= 4 })
		var seen []string
		for _, mark := range marks.FindAllStringSubmatch(y.raw(), -1) {
			seen = append(seen, mark[1])
		}
		return strings.Join(seen, " ")
	})
	wantIn(t, got, "A B E;echo a C D;1 A B D;1 A B E;true C D;0 A B")
}
