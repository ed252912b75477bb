package reading

import (
	"os"
	"slices"
	"strings"
)

// ownGroupSigns are the usual ways in which a shell names the process group that it leads.
var ownGroupSigns = [...]string{"-$$", `-"$$"`, "-${$}", "-$BASHPID", "-g $$"}

// NamesOwnGroup reports whether the line takes its shell to lead a process group. Bash
// may become the line's last program, so a script there counts too.
func (e *Effects) NamesOwnGroup() bool {
	return hasGroupSign(e.Trace.Text) || hasGroupSign(e.lastScript())
}

// hasGroupSign looks for a sign at the start of a word, since log-$$ is only a name.
func hasGroupSign(code string) bool {
	return slices.ContainsFunc(ownGroupSigns[:], func(sign string) bool {
		pieces := strings.Split(code, sign)
		return slices.ContainsFunc(pieces[:len(pieces)-1], func(before string) bool {
			before = strings.TrimRight(before, `"'\`)
			return strings.TrimRight(before, " \t=") != before
		})
	})
}

// lastScript returns the text of the file that the line's last command runs, or "".
func (e *Effects) lastScript() string {
	const longest = 256 << 10
	if len(e.Trace.Commands) == 0 {
		return ""
	}
	last := e.Trace.Commands[len(e.Trace.Commands)-1]
	name := last.Name()
	if (name == "bash" || name == "sh") && len(last.Args()) > 0 {
		name = last.Args()[0]
	} else if !strings.Contains(name, "/") {
		return ""
	}
	for _, dir := range e.expander().DirsOf(last) {
		if info, err := os.Stat(absolute(dir, name)); err == nil && info.Mode().IsRegular() && info.Size() <= longest {
			code, _ := os.ReadFile(absolute(dir, name))
			return string(code)
		}
	}
	return ""
}
