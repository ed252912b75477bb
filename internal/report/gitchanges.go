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
	for _, c := range head(changes, most) {
		out.WriteString("# git")
		if c.Folder != fsx.Join(top, ".git") {
			out.WriteString(", in " + name(shortPath(c.Folder, top)))
		}
		out.WriteString(": " + text.Escape(c.What+" "+gitChange(c)) + "\n")
	}
	if left := len(changes) - most; left > 0 {
		out.WriteString("# git: " + count(left, "more change") + "\n")
	}
	return out.String()
}

func gitChange(c history.GitChange) string {
	switch {
	case c.Verb == history.Created:
		return "was made" + unlessEmpty(", at ", refValue(c.New), "")
	case c.Verb == history.Deleted:
		return "was deleted" + unlessEmpty(", at ", refValue(c.Old), "")
	case c.Old != "" || c.New != "":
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
