package journal

import (
	"regexp"
	"strings"
	"sync"
)

const (
	secretName = `(?:secret|token|passw(?:or)?d|passphrase|_pass\b|_pwd\b|api[_-]?key|_key\b|credential)[\w-]*`
	// secretSetting is what comes before a value in a file of settings, or in code.
	secretSetting = `(?:secret|token|password|_pass|_key|api-?key)(?::|[ \t]+=)[ \t]+`
	shellWord     = `(?:'[^']*'?|"(?:\\.|[^"\\])*"?|\\.|[^\s;&|'"\\])+`
)

// secretShapes are the ways in which a command gives a secret away. The first
// group of each stays, the second too, and what is between them is masked. A
// shape is tried only on text that holds one of its hints, because compiling
// them all takes longer than the rest of a deletion.
var secretShapes = [...]struct{ hints, pattern string }{
	{"private key", `(-----BEGIN [A-Z ]*PRIVATE KEY-----)(?s:.*?)(-----END|$)`},
	{"://", `(://[^\s/:@]*:)[^\s/]+(@)`},
	{"authorization,cookie,key,token", `(?i)((?:authorization|cookie|api-key|-token): *)[^'"\n]+()`},
	{"bearer", `(?i)(bearer +)[\w.~+/=-]+()`},
	{"secret,token,pass,pwd,key,credential", `(?i)(` + secretName + `\\?["']: *\\?["'])[^"'\\]*()`},
	{"secret,token,pass,pwd,key,credential", `(?i)(` + secretName + `=|\bpass=|\s--[\w-]*` + secretName + `(?: |\\\n)+)` + shellWord + `()`},
	{"secret,token,pass,key", `(?i)(` + secretSetting + `\\?["'])[^\s;&|"'\\][^"'\\\n]*()`},
	{"secret,token,pass,key", `(?i)(` + secretSetting + `)[^\s;&|"'\\]+()`},
	{"set ", `(?i)(\bset +(?:-\S+ +)*\S*(?:secret|token|password|_key) +)` + shellWord + `()`},
	{"aws_", `(aws_(?:secret_access_key|session_token) +(?:= *)?)` + shellWord + `()`},
	{"curl", `(\s(?:-u|--user)[ =]?[$\\]?['"][^\s:'"]+:)[^'"\\]+()`},
	{"curl", `(\s(?:-u|--user)[ =]?(?:"[^\s:"]*"|'[^\s:']*'|[^\s:'"])+:)` + shellWord + `()`},
	{"docker,redis-cli,pass:", `((?:docker login[^;&|\n]*?\s-p|redis-cli[^;&|\n]*?\s-a) +|\spass:)` + shellWord + `()`},
	{"mysql,mariadb,sshpass", `((?:(?:mysql|mariadb)[^;&|\n]*?\s-p|sshpass +-p *))` + shellWord + `()`},
	{"ghp_,gho_,ghs_,ghu_,github_pat_,glpat-,sk-,sk_live_,xox,npm_,aiza,eyj",
		`\b(gh[posu]_|github_pat_|glpat-|sk-|sk_live_|xox[a-z]-|npm_|AIza|eyJ)[\w.-]{16,}()`},
	{"akia,asia", `\b(AKIA|ASIA)[A-Z0-9]{16,}()`},
}

var compiled struct {
	sync.Mutex
	shapes [len(secretShapes)]*regexp.Regexp
}

// mask hides the evident secrets in a command.
func mask[S ~string](command S) S {
	compiled.Lock()
	defer compiled.Unlock()
	masked, lower := string(command), strings.ToLower(string(command))
	for i, shape := range secretShapes {
		for hint := range strings.SplitSeq(shape.hints, ",") {
			if !strings.Contains(lower, hint) {
				continue
			}
			if compiled.shapes[i] == nil {
				compiled.shapes[i] = regexp.MustCompile(shape.pattern)
			}
			masked = compiled.shapes[i].ReplaceAllString(masked, "${1}***${2}")
			break
		}
	}
	return S(masked)
}
