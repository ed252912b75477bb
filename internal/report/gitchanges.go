package report

import (
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/history"
	"safesh/internal/text"
)

// GitPreamble sums up changes to git's state, in comments before a patch. top is the project.
func GitPreamble(changes []history.GitChange, top string) string {
	const most = 20
	var out strings.Builder
	for _, c := range changes[:min(len(changes), most)] {
		out.WriteString("# git")
		if c.Folder != fsx.Join(top, ".git") {
			out.WriteString(", in " + name(shortPath(c.Folder, top)))
		}
		out.WriteString(": " + text.Escape(c.What+" "+gitChange(c)) + "\n")
	}
	if more := len(changes) - most; more > 0 {
		out.WriteString("# git: " + count(int64(more), "more change", "more changes") + "\n")
	}
	return out.String()
}

func gitChange(c history.GitChange) string {
	isRef := c.Old != "" || c.New != ""
	switch {
	case c.Verb == history.Created && isRef:
		return "was made, at " + refValue(c.New)
	case c.Verb == history.Created:
		return "was made"
	case c.Verb == history.Deleted && isRef:
		return "was deleted, at " + refValue(c.Old)
	case c.Verb == history.Deleted:
		return "was deleted"
	case isRef:
		return "moved from " + refValue(c.Old) + " to " + refValue(c.New)
	}
	return "changed"
}

func refValue(value string) string {
	const abbreviated = 7
	if target := git.Target(value); target != "" {
		return history.RefName(target)
	}
	return value[:min(len(value), abbreviated)]
}
