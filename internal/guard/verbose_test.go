package guard

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestQuotingIsGNUs(t *testing.T) {
	if about, _ := exec.Command("rm", "--version").Output(); !strings.Contains(string(about), "GNU") {
		t.Skip("this rm is not GNU's")
	}
	t.Chdir(t.TempDir())
	alphabet := append(strings.Split("ab'''' \t\n\r\x1b\x7f!\"#$%&()*+,-:;<=>?@[\\]^_`{|}~é語\u00a0\u200b\u0085", ""), "\xff", "\xc3")
	random := rand.New(rand.NewPCG(1, 2))
	for _, locale := range []string{"C", "C.UTF-8"} {
		names := map[string]bool{}
		args := []string{"-v", "--"}
		for len(names) < 1000 {
			name := ""
			for range 1 + random.IntN(4) {
				name += alphabet[random.IntN(len(alphabet))]
			}
			if strings.Contains(name, "'") && strings.Contains(quoteAsRm(name, false), `$'\`) {
				name += "z" // GNU misquotes a name that has an apostrophe and ends in an escape
			}
			if !names[name] {
				names[name], args = true, append(args, name)
				must(t, os.WriteFile(name, nil, 0o644))
			}
		}
		rm := exec.Command("rm", args...)
		rm.Env = []string{"LC_ALL=" + locale}
		out, err := rm.Output()
		must(t, err)
		for i, line := range strings.Split(strings.TrimSuffix(string(out), "\n"), "\n") {
			if got := "removed " + quoteAsRm(args[i+2], locale != "C"); got != line {
				t.Errorf("%s: %q gives %s, and rm says %s", locale, args[i+2], got, line)
			}
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
