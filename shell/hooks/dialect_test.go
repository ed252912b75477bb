package hooks

import (
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"safesh/intercept/reading"
)

func read(s *Shell, line string) *reading.Effects {
	v := variables{"HOME": {"/h"}, "PATH": {"/usr/bin:/bin"}, "files": {"/h/first", "/h/a b", "/h/last"}, "spaced": {"/h/a b"}}
	return reading.New(v.trace(s.asBash(Typed{Text: line}), "/p"), v.getenv)
}

func TestLinesOfOtherShellsNameTheirPaths(t *testing.T) {
	for _, c := range []struct {
		shell      *Shell
		line, want string
	}{
		{&fish, `cp (ls | head -1) ~/a`, "/h/a"},
		{&fish, `cp $(ls) ~/a`, "/h/a"},
		{&fish, `test -d x; and not mv b ~/a; or echo no`, "/h/a"},
		{&fish, "if true\n  echo 'it\\'s' >? ~/a\nelse if false; echo; end", "/h/a"},
		{&fish, `make 2>| tee ~/a # it's (a comment`, "/h/a"},
		{&fish, `begin; date; end >> ~/a`, "/h/a"},
		{&fish, `set -x dest ~/a; make`, "/h/a"},
		{&fish, "touch '~/b' \\\n ~/'a\\\\b' `", `/h/a\b`},
		{&fish, `for f in b a (ls; true); cp $f ~/$f; end`, "/h/a"},
		{&fish, "for d in ~/a\n for f in c; touch $d/$f; end\nend", "/h/a/c"},
		{&zsh, `for f in b a; cp $f ~/$f`, "/h/a"},
		{&zsh, `for f (a b) mv $f ~/a`, "/h/a"},
		{&zsh, `mv *.txt(.om[1]) ~/a`, "/h/a"},
		{&zsh, `print -l ${(s:,:)list} >>! ~/a`, "/h/a"},
		{&zsh, `diff =(ls) b > ~/a &!`, "/h/a"},
		{&zsh, `repeat 3 { touch ~/a }`, "/h/a"},
		{&zsh, `case $x { (a) touch ~/a ;; }`, "/h/a"},
		{&zsh, `echo >~/{b,a}`, "/h/a"},
		{&zsh, `echo >$files`, "/h/a b"},
		{&zsh, `touch $files[2]`, "/h/a b"},
		{&zsh, `touch "${(@)files}"`, "/h/a b"},
		{&zsh, `touch ${^files}.old`, "/h/a b.old"},
		{&zsh, `for f in $files; do touch $f/c; done`, "/h/a b/c"},
		{&zsh, "cat >$spaced <<E\n$HOME\nE", "/h/a b"},
		{&fish, `touch $files[-1]/c $spaced`, "/h/a b/c"},
		{&zsh, `echo fixes #12 and #13 > ~/a`, "/h/a"},
		{&zsh, `echo #1 >~/"a #2"`, "/h/a #2"},
		{&zsh, `for f (a) echo #1 >~/a`, "/h/a"},
		{&zsh, "x=$(echo # don't\n); echo >~/a", "/h/a"},
		{&zsh, `echo a &>| ~/a`, "/h/a"},
		{&zsh, `for f in ~/a.md; do cp $f $f:r.txt; done`, "/h/a.txt"},
		{&zsh, `for f in b/a; do touch ~/${f:t}; done`, "/h/a"},
		{&zsh, `for f in b/a; touch ~/$f:t`, "/h/a"},
		{&fish, "echo \"a`b \\` c\" > ~/a", "/h/a"},
		{&fish, `touch {$spaced}/c`, "/h/a b/c"},
		{&bash, `touch "${files[1]}"`, "/h/a b"},
	} {
		if got := read(c.shell, c.line); !slices.Contains(got.Names(), c.want) || got.WritesNothing() {
			t.Errorf("%s: %s is read as %q, which names %q", c.shell.Name, c.line, got.Trace.Text, got.Names())
		}
	}
}

func TestLinesOfOtherShellsThatWriteNothing(t *testing.T) {
	for _, c := range []struct {
		shell *Shell
		line  string
		want  bool
	}{
		{&fish, `cd (dirname a); and ls 2>&1 | wc -l`, true},
		{&fish, `echo (touch a)`, false},
		{&fish, `echo "$(touch a)"`, false},
		{&fish, `echo 'a\'b'; touch a; echo 'a\'b'`, false},
		{&fish, `echo $files[(touch a)]`, false},
		{&zsh, `ls *(.)`, true},
		{&zsh, `ls $files`, true},
		{&zsh, `echo $files[$(touch a)]`, false},
		{&zsh, `echo "${(e)files}"`, false},
		{&zsh, `cat =(touch a)`, false},
		{&zsh, `echo a$(touch a) *(.)`, false},
	} {
		if got := read(c.shell, c.line); got.WritesNothing() != c.want {
			t.Errorf("%s: %s is read as %q; want WritesNothing to be %v", c.shell.Name, c.line, got.Trace.Text, c.want)
		}
	}
}

func TestAliasesAreReadAsBashPrintsThem(t *testing.T) {
	want := map[string]string{"ll": "ls -l", "say": "echo 'it'\\''s' ''", "two": "a\nalias b='c'", "empty": "", "-": "cd -"}
	bash := exec.Command("bash", "-c", `alias -- "$@"; alias -p`, "bash")
	for name, value := range want {
		bash.Args = append(bash.Args, name+"="+value)
	}
	listing, err := bash.Output()
	if got := parseAliases(string(listing)); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q (%v) from:\n%s", got, err, listing)
	}
}

func FuzzFlatten(f *testing.F) {
	for _, line := range []string{`for f (a b) mv $f 'c`, `echo (a "b\" ) \`, "a # b\n))", "end&"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		for _, d := range []dialect{fishSyntax, zshSyntax} {
			if flat := d.flatten("touch a\n" + line); !strings.HasPrefix(flat, "touch a\n") {
				t.Errorf("%q has lost its first command: %q", line, flat)
			}
		}
	})
}

func TestLinesOfOtherShellsSearchWhatTheyList(t *testing.T) {
	for _, line := range []string{`for f in (find ~/a); touch $f; end`, `find ~/a | while read f; touch $f; end`, `ls ~/a | xargs touch`} {
		if got := read(&fish, line); !slices.Contains(got.Searched(), "/h/a") {
			t.Errorf("%s is read as %q, which searches %q", line, got.Trace.Text, got.Searched())
		}
	}
}
