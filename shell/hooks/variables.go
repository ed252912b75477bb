package hooks

import (
	"os"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/internal/text"
)

// maxElements bounds what is read of one array. A line names no more paths than that.
const maxElements = 2000

// variables has the different values of each variable. Only an array has several.
type variables map[string][]string

// parseVariables reads NAME=value for each value of a variable, and NAME for a function.
func parseVariables(fields []string) variables {
	parsed := variables{}
	for _, field := range fields {
		if !strings.Contains(field, "=") {
			field = "BASH_FUNC_" + field + "%%=()"
		}
		name, value, _ := strings.Cut(field, "=")
		if known := parsed[name]; value != "" && len(known) < maxElements && !slices.Contains(known, value) {
			parsed[name] = append(known, value)
		}
	}
	return parsed
}

func (v variables) getenv(name string) string {
	if values := v[name]; len(values) == 1 {
		return values[0]
	}
	return os.Getenv(name)
}

// trace traces a line with these variables. No environment holds an array, but the analysis
// allows for each value that a line assigns. So it first reads an assignment of each element.
func (v variables) trace(code, dir string) *intercept.Trace {
	var elements []string
	for name, values := range v {
		if len(values) == 1 {
			continue
		}
		for _, value := range values {
			elements = append(elements, name+"="+text.Quote(value)+"\n")
		}
	}
	trace := intercept.TraceOf(strings.Join(elements, "")+code, intercept.Shell{Dir: dir, Getenv: v.getenv, Options: []string{"globstar"}})
	// They are no part of what the line does.
	trace.Text = code
	trace.Assignments = trace.Assignments[min(len(elements), len(trace.Assignments)):]
	return trace
}
