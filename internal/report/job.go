package report

import (
	"strings"

	"safesh/internal/keep"
	"safesh/internal/text"
)

// JobNotice is Notice for an earlier line, whose jobs have ended.
func JobNotice(e keep.Ending, command, dir string) string {
	return strings.Replace(Notice(e, dir), "this line", "the job `"+text.Fit(text.Escape(command), 40)+"`", 1)
}
