package tests

import (
	"strings"
	"testing"
	"time"
)

// A wide character that does not fit in the last column starts the next row.
func TestCursorAtAWideCharacterThatWraps(t *testing.T) {
	t.Parallel()
	program := need(t, "tmux")
	fill := strings.Repeat("x", 17)
	for _, c := range []struct {
		name, prompt string
		// shown is the end of what is typed, as the screen has it before the moves.
		typed, shown string
		moves        []string
		want         string
	}{
		{"on it", "$ ", fill + "語yz", "語yz", []string{"Left", "Left", "Left"}, "0,1"},
		{"before it", "$ ", fill + "語yz", "語yz", []string{"Left", "Left", "Left", "Left"}, "18,0"},
		{"after it", "$ ", fill + "語yz", "語yz", []string{"Left", "Left"}, "2,1"},
		{"at the start of the line", fill + "$ ", "語yz", "語yz", []string{"C-a"}, "0,1"},
		{"in the prompt", fill + "xx語$ ", strings.Repeat("y", 15) + "zzz", "zz", []string{"Left", "Left"}, "0,2"},
	} {
		for name, shell := range map[string]string{"bash": testedBash, "safesh": safeshBin} {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t).with(useTestedBash, "LC_ALL=C.UTF-8")
				w.write(w.home+"/.bashrc", plainRC+"PS1='"+c.prompt+"'\n")
				tmux := func(args ...string) string {
					t.Helper()
					return w.exec(program, append([]string{"-u", "-S", w.base + "/tmux", "-f", "/dev/null"}, args...)...).wantStatus(0).stdout
				}
				await := func(want string, query ...string) {
					t.Helper()
					for deadline := time.Now().Add(ttyPatience); !strings.Contains(tmux(query...), want); {
						if time.Now().After(deadline) {
							t.Fatalf("want %q, got %q on:\n%s", want, tmux(query...), tmux("capture-pane", "-p"))
						}
					}
				}
				tmux("new-session", "-d", "-x", "20", "-y", "10", shell, "-i")
				defer tmux("kill-server")
				await("$", "capture-pane", "-p")
				tmux("send-keys", "-l", c.typed)
				await(c.shown, "capture-pane", "-p")
				tmux(append([]string{"send-keys"}, c.moves...)...)
				await("<"+c.want+">", "display", "-p", "<#{cursor_x},#{cursor_y}>")
			})
		}
	}
}
