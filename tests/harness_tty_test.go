package tests

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
	"unicode"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// ttyPatience only bounds a test that has failed already.
const ttyPatience = 30 * time.Second

// promptMark is what both bash and safesh print as they start to read a line.
const promptMark = "\x1b[?2004h"

// plainRC gives both shells the same short prompts, whatever the system's files do.
const plainRC = "PS1='$ '; PS2='> '; unset PROMPT_COMMAND; unset -f command_not_found_handle\n"

// A tty is a program on a pseudo-terminal, as a user would see it.
type tty struct {
	t       testing.TB
	cmd     *exec.Cmd
	master  *os.File
	columns int
	prompts int // how many the test has waited for

	mu     sync.Mutex
	output []byte
	closed atomic.Bool
}

// readTerminal hands on all that is printed on a pseudo-terminal. Linux looks for
// output first and for the other side's close second, so a read can fail with EIO
// while the last bytes are on their way. Only the second failure is the end.
func readTerminal(master *os.File, take func(printed []byte)) {
	buffer := make([]byte, 64<<10)
	for failures := 0; failures < 2; {
		n, err := master.Read(buffer)
		take(buffer[:n])
		if err != nil {
			failures++
		}
	}
}

// startOnTTY starts a program as the leader of a terminal's session.
func startOnTTY(w *world, cmd *exec.Cmd) *tty {
	w.t.Helper()
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty = true, true
	master, err := pty.StartWithAttrs(cmd, &pty.Winsize{Rows: 200, Cols: 80}, cmd.SysProcAttr)
	must(w.t, err)
	// A descriptor that does not block can be closed while it is being read.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	must(w.t, errors.Join(err, master.Close(), syscall.SetNonblock(fd, true)))
	y := &tty{t: w.t, cmd: cmd, master: os.NewFile(uintptr(fd), "pty"), columns: 80}
	go func() {
		readTerminal(y.master, func(printed []byte) {
			y.mu.Lock()
			defer y.mu.Unlock()
			y.output = append(y.output, printed...)
		})
		y.closed.Store(true)
	}()
	w.t.Cleanup(func() {
		y.master.Close()
		// Now and then fish deadlocks in libc at a hang-up.
		defer time.AfterFunc(10*time.Second, w.processes().killAll).Stop()
		_ = cmd.Wait()
	})
	return y
}

// testedBash is the bash that both sides of a comparison run.
var testedBash = cmp.Or(os.Getenv("SAFESH_TEST_BASH"), "bash")

// useTestedBash is the variable that has safesh run it.
var useTestedBash = "SAFESH_BASH=" + testedBash

// shellCommand is command, with the name that safesh gives to bash.
func shellCommand(w *world, program string, args ...string) *exec.Cmd {
	cmd := w.command(program, args...)
	if program == testedBash {
		cmd.Args[0] = "bash"
	}
	return cmd
}

// prompt starts an interactive shell with more in its rc file, and waits for it.
func (w *world) prompt(program, rc string, args ...string) *tty {
	w.t.Helper()
	w.write(w.home+"/.bashrc", plainRC+rc+"\n")
	y := startOnTTY(w, shellCommand(w, program, args...))
	y.awaitPrompts(1)
	return y
}

func (y *tty) raw() string {
	y.mu.Lock()
	defer y.mu.Unlock()
	return string(y.output)
}

func (y *tty) until(what string, done func() bool) {
	y.t.Helper()
	for deadline := time.Now().Add(ttyPatience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			screen := y.screen()
			y.t.Fatalf("%s: waited in vain for %s; the screen ends:\n%s", y.cmd.Path, what, screen[max(len(screen)-3000, 0):])
		}
	}
}

func (y *tty) press(keys string) {
	y.t.Helper()
	_, err := y.master.WriteString(keys)
	must(y.t, err)
}

func (y *tty) awaitPrompts(n int) {
	y.t.Helper()
	y.prompts += n
	y.until("prompt "+strconv.Itoa(y.prompts), func() bool { return strings.Count(y.raw(), promptMark) >= y.prompts })
}

func (y *tty) awaitText(text string) {
	y.t.Helper()
	y.until(strconv.Quote(text), func() bool { return strings.Contains(y.screen(), text) })
}

// enter types a line, and returns what was printed up to the next prompt.
func (y *tty) enter(line string) string {
	y.t.Helper()
	before := len(y.raw())
	y.press(line + "\r")
	y.awaitPrompts(1)
	_, printed, _ := strings.Cut(y.raw()[before:], "\x1b[?2004l\r")
	printed, _, _ = strings.Cut(printed, promptMark)
	return strings.ReplaceAll(printed, "\r\n", "\n")
}

// expect enters a line whose output must hold a text.
func (y *tty) expect(line, text string) string {
	y.t.Helper()
	printed := y.enter(line)
	if !strings.Contains(printed, text) {
		y.t.Fatalf("%.200s: want %q, got:\n%s", line, text, printed)
	}
	return printed
}

// play runs steps. "?text" waits for text, "#2" for two prompts, and "~keys" types
// keys. Any other step types its keys and waits for one prompt.
func (y *tty) play(steps ...string) {
	y.t.Helper()
	for _, step := range steps {
		if step == "\x03" {
			y.awaitIdleEditor()
		}
		switch step[0] {
		case '?':
			y.awaitText(step[1:])
		case '#':
			y.awaitPrompts(int(step[1] - '0'))
		case '~':
			y.press(step[1:])
		default:
			y.press(step)
			y.awaitPrompts(1)
		}
		if step == "\x03" {
			y.awaitPromptAfterInterrupt()
		}
	}
}

// Bash puts off a Ctrl-C that comes between its echo of one key and its wait for the next.
func (y *tty) awaitIdleEditor() {
	y.t.Helper()
	y.until("the editor to wait", func() bool {
		raw := y.raw()
		editing := strings.LastIndex(raw, promptMark) > strings.LastIndex(raw, "\x1b[?2004l")
		stat, err := os.ReadFile("/proc/" + strconv.Itoa(y.cmd.Process.Pid) + "/stat")
		return !editing || err != nil || strings.Contains(string(stat), ") S ")
	})
}

// After Ctrl-C at the prompt, bash prints the mark once more than it prompts.
func (y *tty) awaitPromptAfterInterrupt() {
	y.t.Helper()
	y.until("the prompt", func() bool {
		raw := y.raw()
		last := raw[strings.LastIndex(raw, promptMark):]
		y.prompts = strings.Count(raw, promptMark)
		return strings.HasSuffix(last, " ") && !strings.Contains(last, "\n")
	})
}

func (y *tty) resize(rows, columns uint16) {
	y.t.Helper()
	conn, err := y.master.SyscallConn()
	must(y.t, err)
	must(y.t, conn.Control(func(fd uintptr) {
		err = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Row: rows, Col: columns})
	}))
	must(y.t, err)
}

// end waits for the program to exit, and returns its status as a shell would.
func (y *tty) end() int {
	y.t.Helper()
	y.until("the end", y.closed.Load)
	_ = y.cmd.Wait()
	if status := y.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return y.cmd.ProcessState.ExitCode()
}

var ttySequence = regexp.MustCompile(`^\x1b(?:\[([0-9;?]*)([@-~])|\][^\a]*\a|[()].|[=>78])`)

// screen plays the output on an endless screen, and returns its text.
func (y *tty) screen() string {
	const rightHalf = -1 // of a wide character
	rows, row, column := [][]rune{nil}, 0, 0
	pad := func(width int) {
		for row >= len(rows) {
			rows = append(rows, nil)
		}
		for len(rows[row]) < width {
			rows[row] = append(rows[row], ' ')
		}
	}
	output, skip := y.raw(), 0
	for i, c := range output {
		switch {
		case i < skip:
		case c == 0x1b:
			parts := ttySequence.FindStringSubmatch(output[i:min(i+200, len(output))])
			if parts == nil {
				continue
			}
			skip = i + len(parts[0])
			n, _ := strconv.Atoi(parts[1])
			n = max(n, 1)
			pad(column + n)
			switch parts[2] {
			case "A":
				row = max(row-n, 0)
			case "B":
				row += n
			case "C":
				column += n
			case "D":
				column = max(column-n, 0)
			case "H":
				row, column = 0, 0
			case "J":
				rows = rows[:row+1]
				fallthrough
			case "K":
				rows[row] = rows[row][:column]
			case "P":
				rows[row] = slices.Delete(rows[row], column, column+n)
			case "@":
				rows[row] = slices.Insert(rows[row], column, []rune(strings.Repeat(" ", n))...)
			}
		case c == '\r':
			column = 0
		case c == '\n':
			row++
		case c == '\b':
			column = max(column-1, 0)
		case c == '\t':
			column += 8 - column%8
		case c >= ' ':
			cells := []rune{c}
			if unicode.Is(unicode.Han, c) {
				cells = append(cells, rightHalf)
			}
			if column+len(cells) > y.columns {
				row, column = row+1, 0
			}
			pad(column + len(cells))
			column += copy(rows[row][column:], cells)
		}
	}
	lines := make([]string, len(rows))
	for i, cells := range rows {
		lines[i] = strings.TrimRight(string(slices.DeleteFunc(cells, func(c rune) bool { return c == rightHalf })), " ")
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n") + "\n"
}
