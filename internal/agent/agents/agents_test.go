package agents

import "testing"

func TestIsProgram(t *testing.T) {
	for name, want := range map[string]bool{"claude": true, "cursor-agent": true, "pi": true, "pip": false, "": false} {
		if got := IsProgram(name); got != want {
			t.Errorf("%q: got %v", name, got)
		}
	}
}
