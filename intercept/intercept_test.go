package intercept

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"safesh/internal/bounded"
)

func ExampleAnalysis_Rewrite() {
	analysis := Analyze(`make stop && sudo rm 2>/dev/null -rf build "old dist" # tidy`, Shell{Dir: "/app"}, nil)
	for _, operand := range analysis.Calls[0].Operands {
		fmt.Println(operand.Text)
	}
	fmt.Println(analysis.Rewrite([]Replacement{{Call: 0, Roots: []string{"/app/build"}}}))
	// Output:
	// build
	// old dist
	// make stop && sudo rm 2>/dev/null -rf -- '/app/build' # tidy <nil>
}

// rewriteAll gives each call that can be rewritten the same roots.
func rewriteAll(an Analysis, roots ...string) (string, error) {
	var replacements []Replacement
	for i, call := range an.Calls {
		if call.Obstacle.Cause == 0 && !call.Remote && call.Rm.Recursive && len(call.Operands) > 0 &&
			!slices.ContainsFunc(call.Operands, func(w Word) bool { return w.Obstacle.Cause != 0 }) {
			replacements = append(replacements, Replacement{Call: i, Roots: roots})
		}
	}
	return an.Rewrite(replacements)
}

func TestRewriteChangesNoOtherByte(t *testing.T) {
	for line, want := range map[string]string{
		"rm a -r b -f":                         "rm -r -f -- '/x'",
		"  rm  -rf   a ;  ls \xff\r # c\\\nls": "  rm  -rf -- '/x' ;  ls \xff\r # c\\\nls",
		"rm -rf a >2 b>c":                      "rm -rf -- '/x' >2 >c",
		"rm -rf a\\\n&& ls":                    "rm -rf -- '/x'\\\n&& ls",
		"cat <<E; rm -rf a\nrm -rf a\nE":       "cat <<E; rm -rf -- '/x'\nrm -rf a\nE",
		`sh -c "rm -rf a" name`:                `sh -c 'rm -rf -- '\''/x'\''' name`,
	} {
		if got, err := rewriteAll(Analyze(line, Shell{Dir: "/"}, nil), "/x"); got != want || err != nil {
			t.Errorf("%q became %q (%v), want %q", line, got, err, want)
		}
	}
}

func TestEscapesAndBracesMatchBash(t *testing.T) {
	for _, word := range []string{
		`$'\162\x6d\u0072\U0000006d'`, `$'a\0b'c`, `$'\cA\c?\e\q\8\x\1011'`, `$'\x{72}m'`, `"a\b\$\"\\"`, `a\ \'b`, `''""`,
		`{a,b}{1..3}`, `x{a,{b,c}d}`, `{a}{b,}`, `{01..10..3}`, `{e..a..2}`, `{a,"b,c"}`, `{{a,b}`, `\{a,b}`, `{a..}`, `{-1..1}`,
	} {
		out, err := exec.Command("bash", "-c", `printf '%s\0' `+word).Output()
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, operand := range Analyze("rm -- "+word, Shell{Dir: "/"}, nil).Calls[0].Operands {
			got = append(got, operand.Text)
		}
		if want := strings.Split(string(out[:len(out)-1]), "\x00"); !slices.Equal(got, want) {
			t.Errorf("%s: read as %q, by bash as %q", word, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	nest := func(open, close string, n int) string {
		return strings.Repeat(open, n) + "a" + strings.Repeat(close, n)
	}
	for name, c := range map[string]struct {
		line string
		want Limit
	}{
		"4 MiB":               {"echo " + strings.Repeat("a", bounded.MaxBytes-5), 0},
		"longer":              {"echo " + strings.Repeat("a", bounded.MaxBytes-4), TooLong},
		"500 deep":            {nest("( ", " )", 500), 0},
		"500 substitutions":   {nest(`echo "$(`, `)"`, 500), 0},
		"501 deep":            {nest("( ", " )", 501), TooDeep},
		"501 blocks":          {nest("{ ", "; }", 501), TooDeep},
		"a million deep":      {strings.Repeat("(", 1e6), TooDeep},
		"nested evals":        {strings.Repeat("eval ", 501) + "a", TooDeep},
		"nested wrappers":     {strings.Repeat("nice ", 100_000) + "a", TooDeep},
		"long sum":            {"((" + strings.Repeat("1+", 1e5) + "1))", TooDeep},
		"10,000 commands":     {strings.Repeat("a&&", 9999) + "a", 0},
		"10,001 commands":     {strings.Repeat("a&&", 10_000) + "a", TooMany},
		"10,001 in a list":    {strings.Repeat("a;", 10_001), TooMany},
		"10,001 in an if":     {"if a; then " + strings.Repeat("a;", 10_001) + "fi", TooMany},
		"a million in a pipe": {strings.Repeat("a|", 1e6) + "a", TooMany},
		"many lines":          {strings.Repeat("a && b\n", 20_000), 0},
		"100,000 lines":       {strings.Repeat("a b c\n", bounded.MaxCommands), 0},
		"one more":            {strings.Repeat("a\n", bounded.MaxCommands+1), TooMany},
		"a block of lines":    {"{\n" + strings.Repeat("a\n", 2e6) + "}", TooMany},
		"400,001 words":       {strings.Repeat("a ", bounded.MaxWords+1), TooMany},
		"20,001 calls":        {strings.Repeat("rm a\n", maxCalls+1), TooMany},
		"100,001 operands":    {"rm" + strings.Repeat(" a", maxOperands+1), TooMany},
		"many elifs":          {"if a; then b; " + strings.Repeat("elif a; then b\n", 600) + "fi", 0},
	} {
		if got := Analyze(c.line, Shell{}, BuiltinRules()).Exceeded; got != c.want {
			t.Errorf("%s: limit %d, want %d", name, got, c.want)
		}
	}
}

func TestAWordOfBracesIsNotTakenApart(t *testing.T) {
	line := "rm -rf " + strings.Repeat("{a,b}", bounded.MaxBytes/6)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	calls := Analyze(line, Shell{}, nil).Calls
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 300<<20 {
		t.Errorf("it took %d MB", used>>20)
	}
	if len(calls) != 1 || calls[0].Operands[0].Obstacle.Cause == 0 {
		t.Errorf("found %d calls, or took the operand for known", len(calls))
	}
}

func TestAReferenceMayChangeWhatMktempMade(t *testing.T) {
	for between, scratch := range map[string]bool{
		"declare -n r=t": false, "declare -gn r=t": false, "builtin declare -gn r=t": false,
		"declare -g r=t": true, "read -rn 1 r": true, "printf -vname a": true, "mapfile -tn3 r": true, "wait -n": true,
	} {
		line := "t=$(mktemp -d); " + between + `; r=src; rm -rf "$t"`
		if got := Analyze(line, Shell{}, nil).Calls[0].Operands[0].Scratch; got != scratch {
			t.Errorf("%s: taken for scratch is %v", line, got)
		}
	}
}

func TestLocalFailsInAShellThatAFunctionStarts(t *testing.T) {
	line := `f() { bash -c 'local t=$(mktemp -d); rm -rf "$t"'; }`
	if Analyze(line, Shell{}, nil).Calls[0].Operands[0].Scratch {
		t.Error("t was taken for scratch, though it keeps the value that it inherits")
	}
}

func TestOnlyBashsBlanksSplitATracedWord(t *testing.T) {
	for _, name := range []string{"a\u3000b", "a\u00a0b", "a\r"} {
		trace := TraceOf("touch "+name, Shell{Dir: "/app"})
		if got := trace.Expander(nil).Texts(trace.Commands[0].Operands[0]); !slices.Equal(got, []string{name}) {
			t.Errorf("%q was read as %q", name, got)
		}
	}
}

func TestRmsOptionsMayBeAbbreviated(t *testing.T) {
	for flags, want := range map[string]Rm{
		"--pres=all --one --d": {PreserveAll: true, OneFileSystem: true, EmptyDirs: true},
		"-i --int=o ---p":      {Interactive: true, Once: true, PresumeTerminal: true},
		"-Ii":                  {Interactive: true},
		"-i --i=n":             {Force: true, NeverAsks: true},
		"--ver":                {Unknown: true},
		"--interactive=":       {Unknown: true},
		"--force=yes":          {Unknown: true},
	} {
		want.Flags = strings.Fields(flags)
		want.dashesAt = len(want.Flags)
		if got := ParseRm(want.Flags, false); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: read as %+v", flags, got)
		}
	}
}

func TestRules(t *testing.T) {
	rules := slices.Concat(Pack("git"), Pack("system"), []Rule{
		{ID: "destroy", Command: "terraform destroy", Flags: [][]string{{"-auto-approve"}}},
		{ID: "prod", Command: "dropdb", Operands: []string{"prod"}},
	})
	for want, lines := range map[string][]string{
		"git-reset-hard":       {"git reset --hard", "git -C app -c a=b reset HEAD~ --hard", "sudo /usr/bin/git --no-pager reset --hard", "sh -c 'git reset --hard'"},
		"git-clean":            {"git clean -xdf", "git clean -fdx -e.env", "git clean --force", "for d in a; do git -C $d clean -f; done"},
		"git-push-force":       {"git push -f", "git push origin main --force", "git push origin +main", "git push -uf origin x", "git push --mirror"},
		"git-stash-clear":      {"git stash clear", "git --attr-source HEAD stash clear"},
		"git-rm-force":         {"git rm -rf a", "git rm a --force"},
		"git-reflog-expire":    {"git reflog expire --expire=now --all", "git reflog delete 'stash@{0}'"},
		"git-stash-drop":       {"git stash drop", "git stash drop -q 'stash@{1}'"},
		"git-branch-delete":    {"git branch -D a", "git branch -df a", "git branch --delete --forc a", "git branch a -rD"},
		"git-worktree-remove":  {"git worktree remove --force a", "git -C b worktree remove a -ff"},
		"git-submodule-deinit": {"git submodule deinit -f --all"},
		"git-checkout-discard": {"git checkout -- a.go", "git checkout .", "git checkout -f main", "git restore a.go", "git restore -SW a.go",
			"git checkout-index -af", "git read-tree --reset -u HEAD"},
		"system-chmod-root": {"chmod -R 777 /", "sudo chmod 777 /* --rec"},
		"system-chown-root": {"chown -hR me /"},
		"system-mkfs":       {"mkfs.ext4 /dev/sda1", "mkfs -t xfs /dev/vdb", `mkfs.vfat "$DISK"`},
		"system-dd-disk":    {"dd if=a.iso of=/dev/sdb bs=4M", "dd of=/dev/nvme0n1"},
		"destroy":           {"terraform -chdir=x destroy -auto-approve"},
		"prod":              {"dropdb -e 'prod'", "m[a.b]=1; dropdb prod"},
		"": {
			"git rm -rf --cached a", "git rm a", "git reflog", "git reflog expire -n --all", "git read-tree --reset HEAD",
			"git reset --soft HEAD~", "git reset; ls --hard", "git log reset --hard", "git clean -nf", "git checkout -bfix", "git push --force-with-lease", "git push --follow-tags",
			"git stash push -m clear", "git checkout -b fix", "git checkout main", "git restore --staged a.go", "echo git reset --hard",
			"git commit -m 'git push -f'", "chmod -R 755 build", "chmod 755 /", "mkfs.ext4 --help", "dd if=/dev/sda of=disk.img", "dd of=/dev/null",
			"git branch -d a", "git branch -f a", "git worktree remove a", "git stash pop",
			"terraform destroy", "dropdb test; echo prod",
		},
	} {
		for _, line := range lines {
			got := ""
			for _, match := range Analyze(line, Shell{}, rules).Matches {
				got += match.Rule.ID
			}
			if got != want {
				t.Errorf("%s: matched %q, want %q", line, got, want)
			}
		}
	}
}

// TestInstalledScripts gives the machine's own shell scripts to the analyzer as
// text: whole, and command by command.
func TestInstalledScripts(t *testing.T) {
	scripts, commands := 0, 0
	examine := func(path, line string) {
		an := Analyze(line, Shell{Dir: "/nowhere"}, BuiltinRules())
		refused := an.Exceeded != 0 || slices.ContainsFunc(an.Calls, func(c Call) bool { return c.Rm.Recursive })
		if refused && !mentionsRm(strings.ToLower(line)) {
			t.Errorf("%s: stopped without an rm: %.300q", path, line)
		}
		if _, err := rewriteAll(an, "/x"); err != nil && an.Exceeded == 0 {
			t.Errorf("%s: %v: %.300q", path, err, line)
		}
	}
	for _, dir := range []string{"/usr/bin", "/usr/sbin", "/usr/share/bash-completion", "/usr/lib/git-core", "/var/lib/dpkg/info", "/etc"} {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
				return nil
			}
			data, _ := os.ReadFile(path)
			first, _, _ := bytes.Cut(data, []byte("\n"))
			if !strings.Contains(path, "/completions/") && (!bytes.HasPrefix(first, []byte("#!")) || !bytes.Contains(first, []byte("sh"))) {
				return nil
			}
			scripts++
			examine(path, string(data))
			p := newProgram(string(data))
			for _, stmt := range p.stmts {
				commands++
				examine(path, p.text(stmt))
			}
			return nil
		})
	}
	if t.Logf("%d scripts, %d commands", scripts, commands); scripts == 0 {
		t.Error("no script was found")
	}
}

// FuzzAnalyze checks that no line crashes the analyzer, that a line without
// replacements comes back unchanged, and that a rewritten line names only its roots.
func FuzzAnalyze(f *testing.F) {
	for _, seed := range []string{
		"rm -rf a", "cd a && sudo rm -r -f * 2>&1 | cat", `bash -c "sh -c 'rm -rf a'"`, "cat <<E; rm -rf a\n$(rm -rf b)\nE",
		`t=$(mktemp -d); trap 'rm -rf "$t"' EXIT`, "echo `rm -rf {a,b}` # \\\nrm -rf $'\\141'", "for d in a b; do rm -rf $d; done",
		`f() { "$@"; }; f rm -rf ~/a`, "echo 'rm -rf a' | env -S 'sh -s'", `ssh -p 1 h "rm -rf $a/*"`, "find . -exec rm -rf {} +; declare -n a=b",
		"sh -s <<E | cat <<F | bash\nrm -rf $a\nE\nrm -rf b\nF", "echo \"a `rm -rf b` $c\"; $S eval \"rm -rf $PWD\" >x",
		`t=$(mktemp); trap "rm -rf $t" 0`, `docker run -v .:/w --mount=type=bind,src=/a,dst=/b -w /w i sh -c 'rm -rf *'`,
	} {
		f.Add(seed)
	}
	shell := Shell{Dir: "/app", Chdir: func(m Move) (string, bool) { return "/app/" + m.Target.Text, true }}
	rules := slices.Concat(BuiltinRules(), Pack("git"), Pack("system"))
	f.Fuzz(func(t *testing.T, line string) {
		an := Analyze(line, shell, rules)
		if an.Exceeded != 0 {
			return
		}
		if same, _ := an.apply(nil); same != strings.ReplaceAll(line, "\x00", "") {
			t.Fatalf("%q came back as %q", line, same)
		}
		for i := range an.Calls[:min(len(an.Calls), 4)] {
			an.Respell(map[int][]string{i: {"a"}})
			renamed := Replacement{Call: i, Name: []string{"/guard/rm"}}
			renamed.NameOnly = true
			if got, err := an.Rewrite([]Replacement{renamed}); err == nil && !strings.Contains(got, "/guard/rm") {
				t.Fatalf("%q became %q", line, got)
			}
		}
		const root = "/it's a\n\xff"
		rewritten, err := rewriteAll(an, root)
		if err != nil {
			return // the gate denies such a line
		}
		for _, call := range Analyze(rewritten, shell, nil).Calls {
			plain := call.Obstacle.Cause == 0 && !call.Remote && !call.Mounted && call.Rm.Recursive && len(call.Operands) > 0 &&
				!slices.ContainsFunc(call.Operands, func(w Word) bool { return w.Obstacle.Cause != 0 })
			if plain && (len(call.Operands) != 1 || call.Operands[0].Text != root) {
				t.Fatalf("%q became %q, which names %+v", line, rewritten, call.Operands)
			}
		}
	})
}

// BenchmarkAnalyze shows how the cost grows: compare MB/s between the sizes.
func BenchmarkAnalyze(b *testing.B) {
	for _, kind := range []struct{ name, head, unit, tail string }{
		{"script", "", "x=$(ls \"$d\") && grep -q a <<<$x || echo 'rm -rf'\n", ""},
		{"calls", "", "cd a; rm -rf build/x \"y z\"\n", ""},
		{"operands", "rm -rf", " some/name", ""},
		{"heredoc", "cat <<E\n", "some $text rm -rf\n", "E"},
		{"unparsed", "fi\n", "rm -r a; rm -f b\n", ""},
	} {
		for _, size := range []int{100e3, 1e6} {
			line := kind.head + strings.Repeat(kind.unit, size/len(kind.unit)) + kind.tail
			b.Run(fmt.Sprintf("%s/%dKB", kind.name, size/1e3), func(b *testing.B) {
				b.SetBytes(int64(len(line)))
				for b.Loop() {
					Analyze(line, Shell{Dir: "/app"}, BuiltinRules())
				}
			})
		}
	}
}
