package main

import (
	"bytes"
	"fmt"
	"os"
	"time"

	"github.com/creack/pty"
)

const prompt = "ready> "

// A terminal is a shell on a pty, at its prompt.
type terminal struct {
	*os.File
	buffer []byte
}

func (l lab) open(shell, rc string) (t terminal, stop func()) {
	for _, name := range []string{".bashrc", ".zshrc"} {
		check(os.WriteFile(l.base+"/home/"+name, []byte("PS1='"+prompt+"'\n"+rc), 0o644))
	}
	cmd := l.command(shell)
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	check(err)
	t = terminal{file, make([]byte, 64<<10)}
	t.await()
	return t, func() {
		_ = file.Close()
		_ = cmd.Wait() // it was hung up on
	}
}

func (t terminal) await() {
	var tail []byte
	for !bytes.Contains(tail, []byte(prompt)) {
		n, err := t.Read(t.buffer)
		check(err)
		tail = append(tail[max(len(tail)-len(prompt), 0):], t.buffer[max(n-256, 0):n]...)
	}
}

// time types a line, and waits for the next prompt.
func (t terminal) time(line string) time.Duration {
	start := time.Now()
	_, err := t.WriteString(line + "\r")
	check(err)
	t.await()
	return time.Since(start)
}

func (l lab) typed(rounds int, rc, line string) (ours, theirs time.Duration) {
	guarded, stop := l.open(l.safesh, rc)
	defer stop()
	plain, stop := l.open(lookPath("bash"), rc)
	defer stop()
	return compare(rounds, func() time.Duration { return guarded.time(line) }, func() time.Duration { return plain.time(line) })
}

func (l lab) prompt() {
	ours, theirs := l.typed(1001, "", "true")
	row("a harmless command at the prompt / bash", ours, theirs, fmt.Sprintf("at most 1 ms more: %+.2f ms", (ours-theirs).Seconds()*1e3))
	ours, theirs = l.typed(1001, "PROMPT_COMMAND=:", "true")
	row("the same with a PROMPT_COMMAND", ours, theirs, fmt.Sprintf("%+.2f ms", (ours-theirs).Seconds()*1e3))
}

// typedEdits measures an edit at safesh's prompt, and in zsh with the hook.
func (l lab) typedEdits() {
	more := func(work string, ours, theirs time.Duration) {
		row(work, ours, theirs, fmt.Sprintf("under 10 ms more: %+.2f ms", (ours-theirs).Seconds()*1e3))
	}
	ours, theirs := l.typed(101, "", editLine)
	more("  typed at the prompt / in bash", ours, theirs)
	l = l.with("PATH=" + l.base + ":/usr/bin:/bin")
	ours, theirs = l.typedInZsh()
	more("  typed in zsh, with the hook / without", ours, theirs)
	// The hook calls safesh twice, whatever that has to do.
	check(os.WriteFile(l.base+"/idle.toml", []byte("keep = \"0s\"\n"), 0o644))
	ours, theirs = l.with("SAFESH_CONFIG=" + l.base + "/idle.toml").typedInZsh()
	more("  the same, with nothing to keep", ours, theirs)
}

func (l lab) typedInZsh() (ours, theirs time.Duration) {
	hooked, stop := l.open(lookPath("zsh"), `eval "$(safesh init zsh)"`)
	defer stop()
	plain, stop := l.open(lookPath("zsh"), "")
	defer stop()
	return compare(101, func() time.Duration { return hooked.time(editLine) }, func() time.Duration { return plain.time(editLine) })
}

func (l lab) output() {
	// In small pieces: a child's peak memory starts from this process's.
	file, err := os.Create(l.work + "/output")
	check(err)
	piece := bytes.Repeat(append(bytes.Repeat([]byte("x"), 99), '\n'), 1000)
	for range 500 {
		_, err = file.Write(piece)
		check(err)
	}
	check(file.Close())
	ours, theirs := l.typed(7, "", "cat output")
	row("50 MB of output through the pty / bash", ours, theirs, "at most 1.5x")
}
