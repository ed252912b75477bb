package envelope

import (
	"strings"
	"testing"

	"safesh/internal/text"
)

func TestPeel(t *testing.T) {
	const evalEnd = " && pwd -P >| /tmp/cwd"
	for _, c := range []struct{ src, command, shell string }{
		{"shopt -u dotglob; f=/tmp/a\n(\n  trap 'jobs -p >$f' EXIT\nls\ncat <<E\n)\nE\n)\nexit $?", "ls\ncat <<E\n)\nE", ""},
		{"source s || true && eval 'a '\"'\"'b'\"'\"' c' </dev/null" + evalEnd, "a 'b' c", ""},
		{`eval ls \< /dev/null` + evalEnd, "ls < /dev/null", ""},
		{"eval 'a\r\nb\xff'" + evalEnd, "a\r\nb\xff", ""},
		{". s\nexec '/x/bash' -c 'ls'", "ls", "/x/bash"},
		{"true\nA=1 /proc/self/fd/3 /x/bash -c 'ls'", "ls", "/x/bash"},
		{"env A=1 /usr/bin/sandbox-exec -p rules /x/bash -lc 'ls'", "ls", "/x/bash"},

		// None of these is an envelope.
		{src: "eval \"$x\"" + evalEnd},
		{src: "eval rm -rf *" + evalEnd},
		{src: "true || eval 'ls'" + evalEnd},
		{src: "HOME=/x eval 'ls'" + evalEnd},
		{src: "command cd x && eval 'ls'" + evalEnd},
		{src: "builtin export CDPATH=$x && eval 'ls'" + evalEnd},
		{src: "eval 'ls'" + evalEnd + "; ls"},
		{src: `python3 -c 'import os; os.remove(".bashrc")'`},
		{src: "ssh host /x/bash -c 'ls'"},
		{src: "env -i /x/bash -c 'ls'"},
		{src: "exec /x/bash -c 'ls' name argument"},
		{src: "true; SAFESH_CONFIG=x exec /x/bash -c 'ls'"},
		{src: "shopt -u x; cd y\n(trap : EXIT\nls\n)"},
		{src: "shopt -u x\n(trap : EXIT\nls\n)\n(ls)"},
	} {
		e, ok := match(c.src)
		if ok != (c.command != "") || ok && (e.Command != c.command || e.Shell != c.shell || e.Wrap("", e.Command) != c.src) {
			t.Errorf("%q: got %q for %q, %v", c.src, e.Command, e.Shell, ok)
		}
	}
}

// FuzzPeel checks that any command comes out of a quoting envelope as it went
// in, and that no text makes the other functions fail.
func FuzzPeel(f *testing.F) {
	for _, seed := range []string{"ls", "it's\r\n\xff", "a \\\n b", "true safesh || a\nb", "shopt -u x\n(trap : EXIT\n`a \\\n b`\n)", "validate_rm 1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		if e, ok := match(command); ok && e.Wrap("", e.Command) != command {
			t.Fatalf("wrapping %q again changed it", command)
		}
		OwnCalls(command)
		if !strings.HasSuffix(command, StripEchoes(command)) {
			t.Fatalf("stripping %q changed the rest", command)
		}
		if echoed, ok := Echo(command, "rewritten"); ok && StripEchoes(echoed) != "rewritten" {
			t.Fatalf("%q was echoed as %q", command, echoed)
		}
		if strings.Contains(command, "\x00") {
			return // no argument can hold it
		}
		for _, src := range []string{"eval " + text.Quote(command) + " && pwd -P >| f", ". s; exec bash -c " + text.Quote(command)} {
			if e, ok := match(src); !ok || e.Command != command {
				t.Fatalf("%q gave %q, %v", src, e.Command, ok)
			}
		}
	})
}
