package text

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
)

var awkward = []string{
	"", "plain", "my dir", "it's", "a\nb", "\x1b[2J", "caf\xe9", "café", "-n", "~", "$HOME", `back\slash`,
	"\u202etxt", "\ufffd\xff", `\udc80` + "\x80", "😀\xfe", "\x011",
}

func TestBashReadsWordsBack(t *testing.T) {
	for _, quote := range []func(string) string{Quote, Show} {
		for _, s := range awkward {
			out, err := exec.Command("bash", "-c", "printf %s "+quote(s)).Output()
			if err != nil || string(out) != s {
				t.Errorf("%q as %s: bash read %q, %v", s, quote(s), out, err)
			}
		}
	}
}

func TestPrintedTextHasNoControls(t *testing.T) {
	for _, s := range awkward {
		if out := Show(s) + Escape(s); strings.IndexFunc(out, hidden) >= 0 {
			t.Errorf("%q is printed as %q", s, out)
		}
	}
}

func TestRawSurvivesJSON(t *testing.T) {
	for _, s := range awkward {
		data, err := json.Marshal(Raw(s))
		var back Raw
		if err != nil || json.Unmarshal(data, &back) != nil || string(back) != s {
			t.Errorf("%q -> %s -> %q (%v)", s, data, back, err)
		}
	}
}
