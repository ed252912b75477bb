package run

import (
	"os"
	"slices"
	"strings"

	"safesh/internal/parent"
)

// ownGroupSigns are the usual ways in which a shell names the process group that it leads.
var ownGroupSigns = [...]string{"-$$", `-"$$"`, "-${$}", "-$BASHPID", "-g $$"}

// namesOwnGroup looks for a sign at the start of a word, since log-$$ is only a name.
func namesOwnGroup(code string) bool {
	return slices.ContainsFunc(ownGroupSigns[:], func(sign string) bool {
		pieces := strings.Split(code, sign)
		return slices.ContainsFunc(pieces[:len(pieces)-1], func(before string) bool {
			before = strings.TrimRight(before, `"'\`)
			return strings.TrimRight(before, " \t=") != before
		})
	})
}

// LeadsGroup reports whether the line's bash has to lead a process group, as safesh
// does. Bash may become the line's last program, so a script there counts too.
func (r *Reading) LeadsGroup() bool {
	if r.leads == nil {
		r.leads = new(parent.MayHandOverGroup() && (r.namesGroup || r.endsInScript()))
	}
	return *r.leads
}

func (r *Reading) endsInScript() bool {
	const longest = 256 << 10
	if len(r.last) == 0 {
		return false
	}
	name := r.last[0]
	if (name == "bash" || name == "sh" || name == "exec") && len(r.last) > 1 {
		name = r.last[1]
	} else if !strings.Contains(name, "/") {
		return false
	}
	places := r.places(name)
	path := places[len(places)-1]
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return false
	}
	code, _ := os.ReadFile(path)
	return namesOwnGroup(string(code))
}
