package invoke

import (
	"slices"
	"strings"
	"testing"
)

func TestOptionsReachTheGate(t *testing.T) {
	t.Setenv("BASHOPTS", "nullglob")
	t.Setenv("SHELLOPTS", "physical")
	in, err := Parse(strings.Fields("safesh -fcO dotglob +O globskipdots +B --posix -- line"))
	if err != nil {
		t.Fatal(err)
	}
	want := strings.Fields("dotglob globasciiranges interactive_comments noglob nullglob physical posix")
	if got := in.OptionsOn(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Whatever bash would take for the line of -c, safesh must take for it too.
func TestTheLineIsFound(t *testing.T) {
	for _, argv := range []string{
		"-c LINE", "+c LINE", "-c - LINE", "-c -- LINE -x", "-co errexit LINE", "-ooc errexit nounset LINE", "-sc LINE",
		"-login -c LINE", "-rcfile f -c LINE", "-c + LINE", "--init-file -c -c LINE",
	} {
		in, err := Parse(strings.Fields("safesh " + argv))
		if err != nil || !in.Command || in.Operands[0] != "LINE" {
			t.Errorf("%s: got %+v, %v", argv, in, err)
		}
	}
}
