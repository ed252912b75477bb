// Package steering lists the variables that decide what an operand names.
package steering

// A Use is what a variable bears on. Uses can be combined with |.
type Use uint8

// The uses.
const (
	Tilde    Use = 1 << iota // what ~ stands for
	Locale                   // which names ? and [a-z] match
	Matches                  // which matches a wildcard leaves out
	Chdir                    // where cd leads
	Options                  // how rm tells options from operands
	Anything Use = 1<<iota - 1
)

var variables = [...]struct {
	name string
	use  Use
}{
	{"HOME", Tilde},
	{"LANG", Locale}, {"LC_ALL", Locale}, {"LC_COLLATE", Locale}, {"LC_CTYPE", Locale},
	{"OLDPWD", Chdir}, {"CDPATH", Chdir},
	{"GLOBIGNORE", Matches},
	{"POSIXLY_CORRECT", Options},
}

// Variables returns the names of those that have any of the uses.
func Variables(uses Use) (names []string) {
	for _, v := range variables {
		if v.use&uses != 0 {
			names = append(names, v.name)
		}
	}
	return names
}
