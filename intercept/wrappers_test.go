package intercept

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestWrappersAgreeWithTheirManuals puts each long option in the help of an installed
// wrapper in front of an rm, with a value if the help shows one.
func TestWrappersAgreeWithTheirManuals(t *testing.T) {
	helpLine := regexp.MustCompile(`(?m)^ +(?:-\w, +)?(--[a-z][\w-]+)(?:(=\S| <| [A-Z]{2})|\[|  |$)`)
	checked := 0
	for _, usage := range []string{
		"env", "nice", "timeout 5", "stdbuf", "xargs", "ionice", "chrt 1", "taskset 1", "prlimit", "setpriv", "setsid",
		"unshare", "nsenter", "flock lock", "chroot dir", "strace", "ltrace", "watch", "uv run", "micromamba run",
	} {
		name, operand, _ := strings.Cut(usage, " ")
		if operand == "run" {
			name, operand = usage, ""
		}
		words := strings.Fields(name)
		cmd := exec.Command(words[0], append(words[1:], "--help")...)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LC_ALL=C"}
		help, _ := cmd.Output()
		w := wrappers[slices.IndexFunc(wrappers, func(w wrapper) bool { return listed(w.names, words[0]) })]
		for _, match := range helpLine.FindAllStringSubmatch(string(help), -1) {
			// The help of xargs gives --max-lines the value of -L, but it is -l.
			option, takesValue := match[1], match[2] != ""
			if listed(w.idle+" "+w.program+" --help --version --max-lines", option) {
				continue
			}
			if takesValue {
				option += " value"
			}
			line := name + " " + option + " " + operand + " rm -rf build"
			calls := Analyze(line, Shell{Dir: "/app"}, nil).Calls
			if len(calls) != 1 || !slices.Equal(calls[0].Rm.Operands, []string{"build"}) {
				t.Errorf("%s: found %d calls", line, len(calls))
			}
			checked++
		}
	}
	t.Logf("%d options", checked)
	if checked < 20 {
		t.Error("no help could be read")
	}
}
