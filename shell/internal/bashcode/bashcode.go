// Package bashcode holds all the code that safesh gives to bash, in files that
// shellcheck reads. It fills in their blanks, and reads the fields that they send back.
package bashcode

import (
	"embed"
	"fmt"
	"strings"
	"sync"

	"safesh/internal/steering"
)

//go:embed *.bash
var scripts embed.FS

// Script is Load for one of this package's files.
func Script(name string, fill ...string) string { return Load(scripts, name+".bash", fill...) }

// Load returns a file of shell code without its comments, which an interactive shell may not
// take for such. fill holds pairs: a word between at signs, and what takes its place.
func Load(files embed.FS, name string, fill ...string) string {
	source, err := files.ReadFile(name)
	if err != nil {
		panic(err)
	}
	var code strings.Builder
	for line := range strings.Lines(string(source)) {
		if trimmed := strings.TrimLeft(line, "\t"); !strings.HasPrefix(trimmed, "# ") && trimmed != "#\n" {
			code.WriteString(line)
		}
	}
	return strings.NewReplacer(fill...).Replace(code.String())
}

// FunctionBody returns what stands between the braces of one function.
func FunctionBody(code, name string) string {
	_, rest, found := strings.Cut(code, "\n"+name+"() {\n")
	if !found {
		panic("no bash function " + name)
	}
	body, _, _ := strings.Cut(rest, "\n}\n")
	return strings.TrimSpace(body)
}

// Fragment returns a piece of a command line from fragments.bash.
func Fragment(name string, fill ...string) string {
	return strings.NewReplacer(fill...).Replace(FunctionBody(fragments(), name))
}

var fragments = sync.OnceValue(func() string { return Script("fragments") })

// SteeringWords returns words that expand to NAME=value, for each variable that
// steers an operand and is set.
func SteeringWords() string {
	var words []string
	for _, name := range steering.Variables(steering.Anything) {
		words = append(words, fmt.Sprintf(`${%[1]s+"%[1]s=$%[1]s"}`, name))
	}
	return strings.Join(words, " ")
}

// Call writes a function call in ASCII, which bash counts alike in any locale.
func Call(function string, args ...string) string {
	words := []string{`\` + function}
	for _, arg := range args {
		words = append(words, Word(arg))
	}
	return strings.Join(words, " ")
}

// Word quotes any bytes as one word of ASCII.
func Word(s string) string {
	word := make([]byte, 0, len(s)+3)
	word = append(word, "$'"...)
	for _, b := range []byte(s) {
		printable := ' ' <= b && b <= '~'
		if !printable || b == '\'' || b == '\\' {
			word = append(word, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		} else {
			word = append(word, b)
		}
	}
	return string(append(word, '\''))
}
