package envelope

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/intercept"
	"safesh/internal/steering"
)

// readSetup fills in e.Setup, and reports whether the set-up leaves the meaning
// of operands and safesh's own settings alone.
func (e *Envelope) readSetup(file *syntax.File) bool {
	isHarmless := true
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil || !isHarmless || startOf(node) >= e.start {
			return false
		}
		switch node := node.(type) {
		case *syntax.Assign:
			isHarmless = node.Name == nil || !e.steers(node.Name.Value) || e.isRefresh(node.Name.Value+"=", node.Value)
		case *syntax.CallExpr:
			isHarmless = e.readSetupCall(node)
		}
		return true
	})
	return isHarmless
}

func (e *Envelope) readSetupCall(call *syntax.CallExpr) (isHarmless bool) {
	var words []string
	for _, arg := range call.Args {
		if startOf(arg) >= e.start {
			break
		}
		word, ok := intercept.Literal(arg)
		if lit, isLit := arg.Parts[0].(*syntax.Lit); !ok && isLit {
			word = lit.Value // enough to see NAME= in NAME=$value
		}
		if e.isRefresh("", arg) {
			continue
		}
		if len(words) > 0 || (word != "builtin" && word != "command") {
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		return true
	}
	takesArgument := e.shape.takesArgument
	switch name, args := words[0], words[1:]; name {
	case "cd", "pushd", "popd":
		return false
	case "shift":
		return !takesArgument
	case "set":
		return !slices.ContainsFunc(args, func(arg string) bool {
			if strings.IndexAny(arg, "-+") == 0 && arg != "--" {
				return strings.ContainsAny(arg, "fP")
			}
			return takesArgument || slices.Contains([]string{"noglob", "physical", "posix"}, arg)
		})
	case "export", "declare", "typeset", "unset", "env", "exec":
		return !slices.ContainsFunc(args, func(arg string) bool {
			name, _, _ := strings.Cut(arg, "=")
			return e.steers(name)
		})
	case "source", ".":
		if len(args) > 0 && args[0] != "" {
			e.Setup = append(e.Setup, SetupStep{Source: args[0]})
		}
	case "shopt":
		for i := 1; i < len(args) && (args[0] == "-s" || args[0] == "-u"); i++ {
			e.Setup = append(e.Setup, SetupStep{Option: args[i], On: args[0] == "-s"})
		}
	}
	return true
}

// steers reports whether a variable bears on what is deleted, or on the settings
// that an inner safesh would judge it by.
func (e *Envelope) steers(name string) bool {
	if name == "XDG_CONFIG_HOME" {
		return e.Shell != ""
	}
	// Agents set the locale for every command.
	steers := slices.Contains(steering.Variables(steering.Anything&^steering.Locale), name)
	return steers || name == "PWD" || strings.HasPrefix(name, "SAFESH_")
}

// isRefresh reports whether a word, after name, only sets PWD to what it is.
func (e *Envelope) isRefresh(name string, word *syntax.Word) bool {
	if word == nil || endOf(word) > len(e.src) {
		return false
	}
	assignment := name + e.src[startOf(word):endOf(word)]
	return assignment == `PWD="$(builtin pwd)"` || assignment == `PWD="$(pwd)"`
}
