package approval

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"safesh/internal/text"
)

// A generator makes trees and lines. Its lines name nothing outside the tree,
// and call rm only through PATH.
type generator struct {
	*rand.Rand
	// flat lines have no slash, so that no stray character can make an absolute path.
	flat bool
}

var treeNames = []string{"a", "b", "ab", "x.log", ".h", "my dir", "it's", "[a]", "*", "café", "n\nl", "\xff", "$v", "~", "-n", "a\\b", "q\"", "#"}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) tree(t *testing.T, dir string, depth int) {
	for _, name := range treeNames {
		path := filepath.Join(dir, name)
		var err error
		switch n := g.IntN(12); {
		case name == "-n" && n > 1:
		case n < 4 && depth > 0, name == "a" && depth > 0:
			if err = os.Mkdir(path, 0o755); err == nil {
				g.tree(t, path, depth-1)
			}
		case n < 7:
			err = os.WriteFile(path, nil, 0o644)
		case n < 8:
			err = os.Symlink(g.pick("a", "b", "nowhere", "a/b"), path)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func (g generator) name() string {
	name := g.pick(treeNames...)
	switch g.IntN(8) {
	case 0:
		return g.pick("*", "a*", "?", "*.log", "[ab]", "[!a]*", ".[!.]*", "?*", "*b", `"["*`, "[[:alpha:]]b", "nope*", `\**`, "'a'*")
	case 1:
		return `"` + strings.NewReplacer(`"`, `\"`, `$`, `\$`, `\`, `\\`).Replace(name) + `"`
	case 2:
		return text.Quote(name)
	case 3, 4:
		return text.Show(name)
	}
	return g.pick("a", "b", "ab", "nope")
}

func (g generator) operand() string {
	if g.flat {
		return g.name()
	}
	switch g.IntN(14) {
	case 0, 1, 2:
		return g.name() + "/" + g.name()
	case 3:
		return g.name() + g.pick("/", "/.", "//", "/../b")
	case 4:
		return g.pick("./", "~/work/", "../work/") + g.name()
	case 5:
		return g.pick("{a,b}", `"$v"`, "$(echo a)", `""`)
	}
	return g.name()
}

func (g generator) call() string {
	words := []string{
		g.pick("", "", "", "", "command ", "env ", "env A=1 ", "nice -n 1 ", "timeout 9 ", "B=2 ", "time ", "! ", "2>&1 ") +
			g.pick("rm", "rm", "rm", "rm", `\rm`, `"rm"`, "r''m", `$'\162m'`, "r\\\nm"),
	}
	flags := strings.Fields(g.pick("-rf", "-rf", "-rf", "-fr", "-r -f", "-Rfv", "--recursive --force", "--rec -f", "'-rf'", "-i -rf", "-r", "-f", "-rf -i"))
	if g.IntN(5) > 0 {
		words, flags = append(words, flags...), nil
	}
	for range 1 + g.IntN(2) {
		words = append(words, g.operand())
		if g.IntN(10) == 0 {
			words = append(words, g.pick("2>&1", "--", "<<<x"))
		}
	}
	return strings.Join(append(words, flags...), g.pick(" ", " ", " ", "\t", " \\\n"))
}

func (g generator) command(depth int) string {
	if depth == 0 || g.IntN(3) == 0 {
		switch g.IntN(10) {
		case 0:
			return g.pick("cd a", "cd a", "cd b", "cd nope", "pushd a", "popd", "cd -P a", "cd "+g.name())
		case 1:
			return g.pick("true", "false", "echo hi", "shopt -s dotglob", "shopt -s nullglob", "set -f", "v=a")
		case 2:
			return g.pick("echo ", "true ") + g.pick(text.Quote(g.call()), "rm -rf a", `"rm -rf a"`)
		}
		return g.call()
	}
	x, y := g.command(depth-1), g.command(depth-1)
	forms := []string{
		x + "; " + y, x + "\n" + y, x + " && " + y, x + " || " + y, x + " && " + y, "{ " + x + "; } | { cat; " + y + "; }", "( " + x + " ); " + y, "{ " + x + "; }",
		"if " + x + "; then " + y + "; fi", "if false; then " + x + "; else " + y + "; fi", "case a in a) " + x + ";; esac",
		`echo "$( ` + x + ` )"`, "w=$( " + x + " ); " + y, "echo ${u:-$( " + x + " )}", "bash -c " + text.Quote(x), "sh -c " + text.Quote(x) + "; " + y,
		"true # " + strings.ReplaceAll(x, "\n", " ") + g.pick("", " \\") + "\n" + y, "{ cat <<'E'\n" + x + "\nE\n}; " + y, "{ cat <<E\n$( " + x + " )\nE\n}",
		"eval " + text.Quote(x), "for i in 1; do " + x + "; done; " + y, "f() { " + strings.ReplaceAll(x, "; f", "") + "; }; f", "echo `" + x + "`",
		"echo " + text.Quote(x) + " | bash", "{ " + x + "; } & wait; " + y, "echo a | xargs rm -rf",
	}
	return forms[g.IntN(len(forms))]
}

// line returns a line. One in four has stray characters put in, to find the
// places where bash and the parser part ways.
func (g generator) line() string {
	if g.flat = g.IntN(4) == 0; !g.flat {
		return g.command(g.IntN(4))
	}
	line := g.command(g.IntN(3))
	for range 1 + g.IntN(2) {
		at := g.IntN(len(line) + 1)
		line = line[:at] + g.pick("'", `"`, `\`, "\\\n", "\r", "#", " # ", "`", "\n", ";", "(", ")", "{", "}", " ", "$", "${", "$'", "!", "<<E", "\xff", "[", "((", "@(") + line[at:]
	}
	return line
}
