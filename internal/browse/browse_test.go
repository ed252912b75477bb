package browse

import (
	"fmt"
	"strings"
	"testing"

	"safesh/internal/text"
)

func afterKeys(input string) *browser {
	b := &browser{Source: Source{
		Rows:  []Row{{"new", "日本語 " + strings.Repeat("long ", 50), "make"}, {"mid", "", "rm Notes"}, {"old", "", "vim notes"}},
		Diff:  func(id, path string) string { return strings.Repeat("+"+strings.Repeat("語\t", 90)+"\n", 90) },
		Files: func(string) []File { return []File{{Path: "/a"}, {Path: "/b"}, {Path: "/c"}} },
	}}
	for _, k := range splitKeys(input) {
		b.press(k)
	}
	return b
}

func TestKeysChoose(t *testing.T) {
	for input, want := range map[string]string{
		"\r": "{new false []}", "kkj\r": "{mid false []}", "\x1b[B\x1bOBjs": "{old true []}", "\x1b[4~\x1b[A\r": "{mid false []}",
		"/notes\r\r": "{mid false []}", "/notex\x7fs\rnn\r": "{mid false []}", "/nothing\r\r": "{new false []}",
		"jf jj \r": "{mid false [/a /c]}", "fj\r": "{new false [/b]}", "f \x1b[D\r": "{new false []}",
		"q": "{ false []}", "f \x03": "{ false []}", "\x1b": "{ false []}", "\x1b[1;5Pq": "{ false []}",
	} {
		if b := afterKeys(input); !b.isDone || fmt.Sprint(b.choice) != want {
			t.Errorf("%q chooses %v, want %s", input, b.choice, want)
		}
	}
}

func TestTheScreenFitsAnyTerminal(t *testing.T) {
	plain := strings.NewReplacer("\x1b[7m", "", "\x1b[0m", "")
	for _, width := range []int{20, 99, 100, 301} {
		for _, height := range []int{4, 24} {
			screen := afterKeys("").draw(width, height, func(lines []string) []string { return lines })
			if len(screen) != height {
				t.Errorf("%d lines at %dx%d", len(screen), width, height)
			}
			for _, line := range screen {
				if text.Width(plain.Replace(line)) > width {
					t.Errorf("too wide for %d: %s", width, line)
				}
			}
		}
	}
}
