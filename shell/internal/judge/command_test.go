package judge

import (
	"strings"
	"testing"
)

func TestExpandAliases(t *testing.T) {
	s := Scope{Options: []string{"expand_aliases"}, Aliases: map[string]string{
		"ls": "ls -F", "ll": "ls -l", "s": "sudo ", "ping": "pong 1", "pong": "ping 2", "two": "ll; ll", "export": "echo",
	}}
	for typed, want := range map[string]string{
		"ll a | ls":                 "ls -F -l a | ls -F",
		`echo ll; \ll; 'll'; ll=1`:  `echo ll; \ll; 'll'; ll=1`,
		"x=1 >f ll":                 "x=1 >f ls -F -l",
		"s s ll ll":                 "sudo  sudo  ls -F -l ll",
		"ping":                      "ping 2 1",
		"two":                       "ls -F -l; ls -F -l",
		"export a":                  "echo a",
		"if ll; then \"$(ll)\"; fi": "if ls -F -l; then \"$(ls -F -l)\"; fi",
		"cat <<E\nll $(ls)\nE":      "cat <<E\nll $(ls -F)\nE",
	} {
		if got := s.Expand(typed); got.Seen != want || got.Guessed {
			t.Errorf("%q: got %+v, want %q", typed, got, want)
		}
	}
	for _, typed := range []string{"! ! ll", "l\\\nl", "eval 'll'", strings.Repeat("$(", 100000) + "ll", strings.Repeat("a && ", 100000) + "ll"} {
		if got := s.Expand(typed); !strings.Contains(got.Seen, "ls -F -l") {
			t.Errorf("%.40q: the alias is hidden from the gate", typed)
		}
	}
}
