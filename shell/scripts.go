package shell

import (
	"embed"
	"strings"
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
	return strings.NewReplacer(fill...).Replace(functionBody(script("fragments"), name))
}
