package session

import "testing"

func TestRun(t *testing.T) {
	const claude, codex = "+claude:aaaaaaaa1111", "+codex:bbbbbbbb2222"
	wrapped := ID("caller:123456789012").Wrapped("cccccccc", "g++")
	for session, want := range map[ID]string{
		"shell-0123456789abcdef": " ", "caller:123456789012": " ",
		"shell" + claude: "aaaaaaaa claude", "shell" + claude + codex: "aaaaaaaa claude",
		wrapped: "cccccccc g__", wrapped + codex: "cccccccc codex", ID("shell"+claude).Wrapped("dddddddd", "make"): "dddddddd make",
	} {
		if id, agent := session.Run(); id+" "+agent != want {
			t.Errorf("%s is in the run %q of %q, want %q", session, id, agent, want)
		}
	}
	switch {
	case !wrapped.Includes(wrapped + codex), !(wrapped + codex).Includes(wrapped), !ID("caller:123456789012").Includes(wrapped):
		t.Error("a run is split over sessions")
	case wrapped.Includes("caller:123456789012"), ID("shell").Includes("shell" + claude), ID("a").Includes("b"):
		t.Error("a session takes another's steps")
	}
}
