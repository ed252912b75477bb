package repl

import (
	"slices"
	"strings"
	"testing"

	"safesh/shell/internal/judge"
)

func TestJudge(t *testing.T) {
	g := grammar{bash: "bash", state: &judge.Scope{Options: []string{"interactive_comments"}}}
	for want, texts := range map[form][]string{
		blank:      {"", " \t", "# a 'b \\", "\\\n"},
		complete:   {"a", `a \\`, `a # b \`, "a\r", "m[a.txt]=1", "cat <<E\n${{ x }}\nE", "cat <<<a", "echo 'unexpected EOF'"},
		incomplete: {`a \`, `a '#' \`, "a |", "if a", "'a", "$(a", "[[ a &&", "cat <<'E'", "cat <<E\n$xE", "f()"},
		malformed:  {"fi", "a; }", "echo !(a)", "echo 'unexpected EOF' )"},
	} {
		for _, text := range texts {
			if got, _ := g.judge(text); got != want {
				t.Errorf("%.40q: form %d, want %d", text, got, want)
			}
		}
	}
}

func TestExtendTakesOneCommand(t *testing.T) {
	for _, command := range []string{"a", "a &", "a |\nb", "if a\nthen b\nfi", "cat <<E\nx\nE", "a 'b\nc'", `a # b \`} {
		lines := append(strings.Split(command, "\n"), "next")
		first := lines[0]
		got, _ := extend(first, func(string) (string, bool) {
			lines = lines[1:]
			return lines[0], true
		})
		if got != command {
			t.Errorf("got %q, want %q", got, command)
		}
	}
}

func TestOneLine(t *testing.T) {
	for typed, want := range map[string]string{
		"for i in a\ndo\nb\ndone": "for i in a; do b; done",
		"a \\\nb &&\nc":           "a b && c",
		"a 'b\nc'":                "a 'b\nc'",
		"{ a # b\nc; }":           "{ a # b\nc; }",
		"{ echo do\nb; }":         "{ echo do\nb; }",
	} {
		if got := oneLine(typed); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

func TestParseHistory(t *testing.T) {
	got := parseHistory("    1  ??old\n    2* \x1dcat <<E\n    3  text\nE\n100000  \x1d last\n")
	if want := []string{"old", "cat <<E\n    3  text\nE", " last"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
