package shell

import (
	"embed"
	"fmt"
	"strings"
	"sync"

	"safesh/internal/steering"
)

//go:embed bash/*.bash
var scripts embed.FS

// script returns a file of bash/ without its comments. fill holds pairs: a word
// between at signs, and what takes its place.
func script(name string, fill ...string) string {
	source, err := scripts.ReadFile("bash/" + name + ".bash")
	if err != nil {
		panic(err)
	}
	var code strings.Builder
	for line := range strings.Lines(string(source)) {
		if !strings.HasPrefix(strings.TrimLeft(line, "\t"), "#") {
			code.WriteString(line)
		}
	}
	return strings.NewReplacer(fill...).Replace(code.String())
}

// functionBody returns what stands between the braces of one function.
func functionBody(code, name string) string {
	_, rest, found := strings.Cut(code, "\n"+name+"() {\n")
	if !found {
		panic("no bash function " + name)
	}
	body, _, _ := strings.Cut(rest, "\n}\n")
	return strings.TrimSpace(body)
}

// fragment returns a piece of a command line from fragments.bash.
func fragment(name string, fill ...string) string {
	return strings.NewReplacer(fill...).Replace(functionBody(fragments(), name))
}

var fragments = sync.OnceValue(func() string { return script("fragments") })

// steeringWords returns words that expand to NAME=value, for each variable that
// steers an operand and is set.
func steeringWords() string {
	var words []string
	for _, name := range steering.Variables(steering.Anything) {
		words = append(words, fmt.Sprintf(`${%[1]s+"%[1]s=$%[1]s"}`, name))
	}
	return strings.Join(words, " ")
}

// call writes a function call in ASCII, which bash counts alike in any locale.
func call(function string, args ...string) string {
	var out strings.Builder
	out.WriteString(`\` + function)
	for _, arg := range args {
		out.WriteString(" " + asciiWord(arg))
	}
	return out.String()
}

func asciiWord(s string) string {
	word := make([]byte, 0, len(s)+3)
	word = append(word, "$'"...)
	for _, b := range []byte(s) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			word = append(word, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		} else {
			word = append(word, b)
		}
	}
	return string(append(word, '\''))
}
