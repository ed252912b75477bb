package editor

import (
	"io"
	"testing"
	"time"
)

// A scriptedTerminal has all its keys typed ahead, and shows nothing.
type scriptedTerminal struct{ keys []byte }

func (t *scriptedTerminal) Keys() []byte                    { return t.keys }
func (t *scriptedTerminal) Take(n int)                      { t.keys = t.keys[n:] }
func (*scriptedTerminal) Await(time.Duration) (bool, error) { return false, io.EOF }
func (*scriptedTerminal) Write(string)                      {}
func (*scriptedTerminal) Width() int                        { return 80 }
func (*scriptedTerminal) Height() int                       { return 24 }
func (*scriptedTerminal) Echoes() bool                      { return true }
func (*scriptedTerminal) Type() string                      { return "xterm" }

// bindingsHost answers only for the key bindings, which are those of bash 5.3.
type bindingsHost struct{ Host }

func (bindingsHost) Bindings() (Listings, error) {
	const functions = `"\ex": execute-named-command
"\C-_": undo
"\C-w": unix-word-rubout
"\C-r": reverse-search-history
"\e2": digit-argument
"n": self-insert
`
	return Listings{Emacs: KeymapListing{Functions: functions}}, nil
}

func (bindingsHost) History(int) ([]string, error) { return []string{"one", "two"}, nil }

func TestASearchAsksOnceWhateverItsArgument(t *testing.T) {
	terminal := &scriptedTerminal{[]byte("\x1b2\x12n\nn\r")}
	if got, err := New(terminal, bindingsHost{}).ReadLine("$ "); got != "onne" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestUndo(t *testing.T) {
	const typed = "one two\x17three"
	for _, c := range []struct{ name, keys, want string }{
		{"by key", "\x1f", "one "},
		{"twice", "\x1f\x1f", "one two"},
		{"by name", "\x1bxundo\r", "one "},
		{"by name and then by key", "\x1bxundo\r\x1f", "one two"},
		{"all by name", "\x1bxrevert-line\r", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			terminal := &scriptedTerminal{[]byte(typed + c.keys + "\r")}
			if got, err := New(terminal, bindingsHost{}).ReadLine("$ "); got != c.want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}
