package reading

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"safesh/intercept"
)

// A playground is a temporary folder with a home and a working directory in it.
type playground struct {
	root, dir string
	env       map[string]string
}

func newPlayground(t *testing.T) playground {
	root := t.TempDir()
	for _, name := range []string{"work/a.txt", "work/b.txt", "work/.hidden.txt", "work/sub/c.txt", "home/notes", "other/d"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("text\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	env := map[string]string{"HOME": root + "/home", "OTHER": root + "/other", "PATH": "/usr/bin:/bin"}
	return playground{root, root + "/work", env}
}

func (p playground) read(line string) *Effects {
	getenv := func(name string) string { return p.env[name] }
	return New(intercept.TraceOf(line, intercept.Shell{Dir: p.dir, Getenv: getenv}), getenv)
}

// show lists paths from the working directory, in order.
func (p playground) show(paths []string) string {
	var names []string
	for _, path := range paths {
		if strings.HasPrefix(path, p.root) {
			path, _ = filepath.Rel(p.dir, path)
		}
		names = append(names, path)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// changedBy has bash run a line, and returns the files that it made, changed or removed.
func (p playground) changedBy(line string) (changed []string) {
	before := p.files()
	bash := exec.Command("bash", "-c", line)
	bash.Dir = p.dir
	for name, value := range p.env {
		bash.Env = append(bash.Env, name+"="+value)
	}
	_ = bash.Run()
	for path, content := range p.files() {
		if old, existed := before[path]; !existed || old != content {
			changed = append(changed, path)
		}
		delete(before, path)
	}
	for path := range before {
		changed = append(changed, path)
	}
	return changed
}

func (p playground) files() map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(p.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(path)
			files[path] = string(content)
		}
		return nil
	})
	return files
}

// Bash runs each of these lines, so they name nothing outside the playground.
func TestNamesHoldWhatBashChanges(t *testing.T) {
	for line, want := range map[string]string{
		`touch new ./new sub/../new`:                      "new",
		`mv a.txt ~/moved`:                                "../home/moved a.txt",
		`rm *.txt`:                                        "a.txt b.txt",
		`touch *.none`:                                    "*.none",
		`touch x{1,2} y{1..2}`:                            "x1 x2 y1 y2",
		`: > x{1..1}`:                                     "x1",
		`rm "$OTHER/d"`:                                   "../other/d",
		`f=a.txt; rm $f`:                                  "a.txt",
		`for f in a b; do rm $f.txt; done`:                "a.txt b.txt",
		`for f in *.txt; do : > "$f"; done`:               "a.txt b.txt",
		`echo a.txt >> log 2> err`:                        "err log",
		`cat a.txt &>> ~/notes`:                           "../home/notes",
		`dd if=a.txt of=~/copy`:                           "../home/copy a.txt",
		`sort --output=sorted a.txt`:                      "a.txt sorted",
		`APP_TMP=~/scratch touch x`:                       "../home/scratch x",
		`cd sub; rm c.txt`:                                "c.txt sub/c.txt",
		`bash -c 'rm a.txt; echo b.txt > out'`:            "a.txt out",
		`cd sub && rm c.txt`:                              "sub/c.txt",
		`(cd sub && ls); rm a.txt`:                        "a.txt",
		`cd sub && rm "$PWD/c.txt"`:                       "sub/c.txt",
		`cd sub && cd - && rm a.txt`:                      "a.txt sub/a.txt",
		`for d in */; do (cd "$d" && rm *); done`:         "sub/c.txt",
		`env -C sub rm c.txt`:                             "sub/c.txt",
		`touch '*.txt' "[ab].txt"`:                        "*.txt [ab].txt",
		`rm ~/[[:alpha:]]otes [-a].txt`:                   "../home/notes a.txt",
		`rm [!b].txt ~/n*`:                                "../home/notes a.txt",
		`shopt -s dotglob; rm *.txt`:                      ".hidden.txt a.txt b.txt",
		`l='a.txt b.txt'; rm $l`:                          "a.txt a.txt b.txt b.txt",
		`l=(*.txt); rm "${l[@]}"`:                         "a.txt b.txt",
		`for f in *.txt; do cp "$f" "${f%.txt}.md"; done`: "a.md a.txt b.md b.txt",
		`touch "${OTHER##*/}" "${UNSET:-x}"`:              "other x",
		`f() { : > "$1.txt"; }; cd sub && f c`:            "sub/c sub/c.txt",
		`f() { cd sub; }; f; rm c.txt`:                    "c.txt sub/c.txt",
		`sh -c 'rm "$1.txt"' sh a`:                        "a a.txt",
		`eval 'rm a.txt'`:                                 "a.txt",
		`env X=y timeout 5 rm a.txt`:                      "a.txt y",
		`echo a.txt | xargs cp -t ~`:                      "../home a.txt",
		`grep -lv x ~/notes | xargs rm`:                   "../home/notes x",
		`rm $(find ~ -name notes)`:                        "../home notes",
		`ls ~/n* | while read f; do : >"$f"; done`:        "../home/notes",
		`rm -f "n$(ls ~ | wc -l)"`:                        "",
		`grep -r x ~ >hits; rm -f "$(date +%s)"`:          "hits",
		`find ~ -name notes | sort | head -1 | xargs rm`:  "../home notes",
		`ls ~/n*; rm *.txt`:                               "a.txt b.txt",
		`sort -ro../home/notes a.txt`:                     "../home/notes a.txt",
		`cat a.txt | grep -r x ~ >/dev/null`:              "",
		`cp -r sub/ a.txt ~`:                              "../home/a.txt ../home/sub a.txt sub",
		`mv -iv a.txt "$OTHER/"`:                          "../other/a.txt a.txt",
		`touch c.txt; cp *.txt ~`:                         "../home ../home/a.txt ../home/b.txt a.txt b.txt c.txt",
		`cp -r sub/. ~`:                                   "../home sub",
		`ln -s a.txt ~`:                                   "../home/a.txt a.txt",
		`ln -sfn a.txt ~`:                                 "../home ../home/a.txt a.txt",
		`gzip -f ~/notes`:                                 "../home/notes ../home/notes.gz",
		`sed --in-place=.bak 1d ~/notes`:                  "../home/notes ../home/notes.bak .bak 1d 1d.bak",
		`sed -Ei~ 1d ~/notes`:                             "../home/notes ../home/notes~ 1d 1d~",
		`sed -rni.old 1d ~/notes`:                         "../home/notes ../home/notes.old 1d 1d.old",
		`bin/test ~/notes`:                                "../home/notes",
		`sed -i.bak 1d ~/notes`:                           "../home/notes ../home/notes.bak 1d 1d.bak",
		`cp a.txt ~; echo >~/$(date +%s)`:                 "../home ../home/a.txt a.txt",
		`cp -rT sub ~`:                                    "../home ../home/sub sub",
		`cp -t ~ sub/c.txt`:                               "../home sub/c.txt",
		`cp --backup ../other/d sub`:                      "../other/d sub sub/d",
		`touch new; mv new ~`:                             "../home ../home/new new",
	} {
		p := newPlayground(t)
		reading := p.read(line)
		names := append(reading.Names(), reading.Searched()...)
		if got := p.show(names); got != want {
			t.Errorf("%s: names %q, want %q", line, got, want)
		}
		for _, path := range p.changedBy(line) {
			if !slices.Contains(names, path) && !slices.Contains(names, filepath.Dir(path)) {
				t.Errorf("%s: bash changed %s, which is not named", line, path)
			}
		}
	}
}

func TestNamesTargetsAndDirs(t *testing.T) {
	p := newPlayground(t)
	for _, c := range []struct{ line, names, targets, dirs string }{
		{line: `sudo tee /etc/motd`, names: "/etc/motd"},
		{line: `sudo cat /etc/motd`},
		{line: `sudo sh -c 'echo > x'`, names: "x", targets: "x"},
		{line: `./tool /dev/sda /proc/1/mem /sys/x /dev/shm/x`, names: "/dev/shm/x"},
		{line: `echo > a >| b &> c >> d 2>&1 < e`, names: "a b c d", targets: "a b c"},
		{line: `ssh host 'rm x > y'`, names: "host"},
		{line: `mv a b; echo > b/c`, names: "a a/c b b/c", targets: "a/c b/c"},
		{line: `git commit -C HEAD`, names: "HEAD commit"},
		{line: `git -C ~ pull`, names: "../home pull", dirs: "../home"},
		{line: `cd ~`, dirs: "../home"},
		{line: `pushd "$OTHER"`, dirs: "../other"},
		{line: `cd "$(mktemp -d)"`},
		{line: `make -C sub`, names: "sub", dirs: "sub"},
	} {
		r := p.read(c.line)
		names, targets, dirs := p.show(r.Names()), p.show(r.Targets()), p.show(r.Dirs())
		if names != c.names || dirs != c.dirs || targets != c.targets {
			t.Errorf("%s: names %q, targets %q, dirs %q", c.line, names, targets, dirs)
		}
	}
}

func TestNamesAreBounded(t *testing.T) {
	p := newPlayground(t)
	for _, line := range []string{
		strings.Repeat("touch {1..999}{1..999}; cd x; ", 50),
		"a=x; " + strings.Repeat("a=$a$a; ", 5000) + "touch $a",
		`f() { cd "$1"; f "$1$1" "$@"; touch "$@"; }; f a`,
		"touch " + strings.Repeat("*/../", 200) + "*",
		strings.Repeat("cd a || cd b\nmv a b > b\n", 3000),
		"for f in {1..999}; do touch " + strings.Repeat(`"${f%$f}" `, 3000) + "; done",
	} {
		began := time.Now()
		names := p.read(line + "\ntouch z").Names()
		if took := time.Since(began); len(names) > maxPaths || took > 10*time.Second {
			t.Errorf("%.40s: %d names in %v", line, len(names), took)
		}
	}
}

func TestWritesNothing(t *testing.T) {
	for _, line := range []string{
		`ls -l *.txt | wc -l`, `cd sub && cat c.txt 2>/dev/null >&2`, `echo "$HOME" >> /dev/null`, `cat < a.txt`,
		`find . -name '*.txt' | LC_ALL=C sort -r | uniq -c`, `sed -n 1,5p a.txt`, `command -v ls`, `command ls`,
		`[ -f "$HOME" ] && echo $(pwd)`, `for f in *; do head "${f%.c}"; done`, `env`, `find "$HOME"`,
	} {
		p := newPlayground(t)
		if !p.read(line).WritesNothing() {
			t.Errorf("%s: may write", line)
		}
		if changed := p.changedBy(line); changed != nil {
			t.Errorf("%s: bash changed %s", line, changed)
		}
	}
	p := newPlayground(t)
	for _, line := range []string{
		`echo >> a`, `echo &>> a`, `echo > a`, `echo >& a`, `cat <> a`, `> a`, `{ ls; } >> a`, `ls $(touch a)`, `cat <(touch a)`,
		"ls `touch a`", `find . -delete`, `find . $X`, `find . -{delete,true}`, `sort -ro a a`, `sort --o=a`, `sort *`, `uniq a b`,
		`sed -n 1p -i a`, `sed -n 'w a' b`, `env touch a`, `command touch a`, `PATH=. ls`, `LD_PRELOAD=x ls`, `./ls`, `$X`,
		`ls() { touch a; }; ls`, `echo $((x))`, `echo ${a[x]}`, `printf -v 'a[x]' 1`, `history -w a`, `safesh -c x`, `ls; (`,
		`for PATH in .; do ls; done`, `echo -delete; find . $_`, `$(echo ls)`, `command $X`, `echo ${X@P}`, `echo ${X:=1}`,
		`[[ x -eq 1 ]]`, `echo > "$X"`, `echo >&$X`, "cat <<E\n$(touch a)\nE", `coproc ls`, `PATH= ls`,
		strings.Repeat("ls\n", 30_000) + "touch a",
	} {
		if p.read(line).WritesNothing() {
			t.Errorf("%s: writes nothing", line)
		}
	}
}

func TestOwnCommandsWriteNothing(t *testing.T) {
	p := newPlayground(t)
	self, _ := os.Executable()
	if err := os.Symlink(self, p.root+"/other/safesh"); err != nil {
		t.Fatal(err)
	}
	p.env["PATH"] += ":" + p.root + "/other"
	for line, want := range map[string]bool{
		"safesh undo a.txt": true, "safesh list | head": true, "safesh diff > patch": false, "safesh wrap make": false,
	} {
		if got := p.read(line).WritesNothing(); got != want {
			t.Errorf("%s: %v", line, got)
		}
	}
}

func TestFollowReadsALiveShellsFunctions(t *testing.T) {
	functions := map[string]string{
		"ll": `ls -l "$@"`, "cat": `touch seen`, "wipe": `empty "$1"`, "empty": `: > "$1"`, "mv": `command mv "$@"`,
	}
	p := newPlayground(t)
	for _, c := range []struct {
		line, name    string
		writesNothing bool
	}{
		{"ls", "", true}, {"ll sub", "", true}, {"cat a.txt", "seen", false}, {"wipe a.txt", "a.txt", false}, {"mv a b", "b", false},
	} {
		r := p.read(c.line)
		r.Follow(func(names []string) (code string) {
			for _, name := range names {
				if body, ok := functions[name]; ok {
					code += name + " () \n{ \n    " + body + "\n}\n"
				}
			}
			return code
		})
		names := p.show(r.Names())
		if r.WritesNothing() != c.writesNothing || !strings.Contains(names, c.name) {
			t.Errorf("%s: writes nothing: %v, names %q", c.line, r.WritesNothing(), names)
		}
	}
}

// FuzzNames only reads its lines.
func FuzzNames(f *testing.F) {
	for _, seed := range []string{
		`f() { cd "$1" && mv "$@" ${2%.*}; }; f a {b,c}* > ~/x`, `env -C a X=~ sudo sh -c 'a=(* $1); tee "${a[@]}" >> $PWD' - b &`,
		`for f in */[!a]; do git -C "${f:-x}" --o=$f; popd; done`, `npm exec -w a x -- y; eval 'trap ": >&b" 0'`,
	} {
		f.Add(seed)
	}
	p := playground{dir: f.TempDir()}
	f.Fuzz(func(t *testing.T, line string) {
		l := p.read(line)
		l.Follow(func([]string) string { return line })
		for _, path := range slices.Concat(l.Names(), l.Targets(), l.Dirs()) {
			if !filepath.IsAbs(path) || path != filepath.Clean(path) {
				t.Errorf("%q names %q", line, path)
			}
		}
		l.WritesNothing()
	})
}

func TestPathsInCodeOrInAListingAreSearched(t *testing.T) {
	for line, want := range map[string]string{
		`python3.12 -c "open('$HOME/notes', 'w'); print('none', '../no/such', '../', '~/', '/')"`: "../home/notes",
		`python3 -c "os.rename('a.txt', '../new name')"`:                                          "../new ../new name a.txt",
		"node - <<'E'\nfs.rmSync(`~/notes`)\nE":                                                   "../home/notes",
		"cat >a.txt <<E\n$HOME/notes\nE\npython3 a.txt":                                           "",
		`python3 <<<"open('$HOME/notes')"`:                                                        "../home/notes",
		`echo "open('$HOME/notes')" | python3`:                                                    "../home/notes",
		"cat <<E | python3\nopen('~/notes')\nE":                                                   "../home/notes",
		`ls ~/notes | head; touch "$(date)"`:                                                      "",
		`ls ~/notes | sort | while read f; do touch "$f"; done`:                                   "../home/notes",
		`find ~/notes | sort >list; xargs touch <list`:                                            "../home/notes",
		`echo ~/notes | awk 1`:                                                                    "",
		`cat ~/notes | awk 1`:                                                                     "",
		`for f in $(find ~/notes); do mkdir -p old; wc "$f"; touch "$f"; done`:                    "../home/notes",
		`ls ~/notes; touch "$(date)"`:                                                             "",
		`git commit -m "mend ~/notes"`:                                                            "",
	} {
		p := newPlayground(t)
		if got := p.show(p.read(line).Searched()); got != want {
			t.Errorf("%s: searches %q, want %q", line, got, want)
		}
	}
}
