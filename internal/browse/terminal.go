package browse

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"safesh/internal/tty"
)

// A key is the text that a terminal sends for it.
type key string

const (
	keyUp, keyDown, keyRight, keyLeft key = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
	keyHome, keyEnd                   key = "\x1b[H", "\x1b[F"
	keyPageUp, keyPageDown            key = "\x1b[5~", "\x1b[6~"
	keyEnter, keyEscape               key = "\r", "\x1b"
	keyBackspace, keyInterrupt        key = "\x7f", "\x03"
)

const (
	enterScreen = "\x1b[?1049h\x1b[?25l"
	leaveScreen = "\x1b[?25h\x1b[?1049l"
)

// Run shows a source that has at least one row, until the person chooses or leaves.
// paint colours the lines of a diff.
func Run(source Source, paint func(lines []string) []string) (Choice, error) {
	ended, stop := signal.NotifyContext(context.Background(), unix.SIGINT, unix.SIGTERM, unix.SIGHUP)
	defer stop()
	before, err := term.MakeRaw(unix.Stdin)
	if err != nil {
		return Choice{}, fmt.Errorf("take over the terminal: %w", err)
	}
	defer func() { _ = term.Restore(unix.Stdin, before) }()
	fmt.Print(enterScreen)
	defer fmt.Print(leaveScreen)

	b := &browser{Source: source}
	for shown := ""; !b.isDone && ended.Err() == nil; {
		width, height, _ := term.GetSize(unix.Stdout)
		lines := b.draw(max(width, 20), max(height, 4), paint)
		if screen := "\x1b[H" + strings.Join(lines, "\x1b[K\r\n") + "\x1b[J"; screen != shown {
			fmt.Print(screen)
			shown = screen
		}
		keys, err := readKeys()
		if err != nil {
			return Choice{}, fmt.Errorf("read the keyboard: %w", err)
		}
		for _, k := range keys {
			if !b.isDone {
				b.press(k)
			}
		}
	}
	return b.choice, nil
}

// readKeys waits only a moment, so that a signal or a new size is noticed.
func readKeys() ([]key, error) {
	if !tty.Readable(unix.Stdin, 200*time.Millisecond) {
		return nil, nil
	}
	buffer := make([]byte, 4096)
	n, err := os.Stdin.Read(buffer)
	return splitKeys(string(buffer[:n])), err
}

// splitKeys gives each key its usual text, of those that terminals send for it.
func splitKeys(input string) (keys []key) {
	input = strings.NewReplacer("\x1bO", "\x1b[", "\x1b[1~", string(keyHome), "\x1b[4~", string(keyEnd), "\b", string(keyBackspace), "\n", "\r").Replace(input)
	for input != "" {
		_, size := utf8.DecodeRuneInString(input)
		if rest, isSequence := strings.CutPrefix(input, "\x1b["); isSequence {
			size = len("\x1b[") + strings.IndexFunc(rest, func(r rune) bool { return r >= '@' }) + 1
		}
		keys = append(keys, key(input[:size]))
		input = input[size:]
	}
	return keys
}
