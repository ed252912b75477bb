package report

import (
	"fmt"
	"time"

	"safesh/internal/history"
	"safesh/internal/store"
	"safesh/internal/text"
)

// Notice is the one line after a loss, or "". dir is where the line began.
func Notice(n history.Notice, dir string) string { return notice(n, "this line", dir) }

// JobNotice is Notice for an earlier line, whose jobs have ended.
func JobNotice(n history.Notice, command, dir string) string {
	return notice(n, "the job `"+text.Fit(text.Escape(command), 40)+"`", dir)
}

func notice(n history.Notice, who, dir string) string {
	var what string
	if n.Gone != nil {
		what = n.Gone.How + " " + name(shortPath(string(n.Gone.Path), dir))
		if n.Gone.Files > 1 {
			what += " (" + count(n.Gone.Files, "file") + ")"
		}
		if n.More > 0 {
			what += " and " + count(n.More, "more file")
		}
	} else if n.Dropped != "" {
		what = "dropped " + text.Escape(string(n.Dropped))
	}
	var missed string
	if n.Missed != nil {
		missed = "could not keep " + miss(shortPath(string(n.Missed.Path), dir), n.Missed.Reason)
		missed += more(" (nor # more)", n.MissedMore)
	}
	switch {
	case what != "" && missed != "":
		return fmt.Sprintf("safesh: %s %s, and safesh %s. To put back the rest: safesh undo %s\n", who, what, missed, n.ID)
	case what != "":
		return fmt.Sprintf("safesh: %s %s. To put back: safesh undo %s\n", who, what, n.ID)
	case missed != "" && n.Recorded:
		return fmt.Sprintf("safesh: %s. For anything else that %s changed: safesh undo %s\n", missed, who, n.ID)
	case missed != "":
		return "safesh: " + missed + ".\n"
	}
	return ""
}

func miss(path, reason string) string {
	what := "some files"
	if path != "" {
		what = name(path)
	}
	return what + ": " + clip(reason, 300)
}

// TightDisk follows a line that ended on a nearly full disk.
func TightDisk(d store.TightDisk, forAgent bool) string {
	how := "To free it: safesh purge --routine, or safesh purge --all"
	if forAgent {
		how = "To free what tools can make again: safesh purge --routine. The rest is for the user to free."
	}
	return fmt.Sprintf("safesh: the disk at %s is nearly full (%s free), and safesh holds %s there for undo. %s\n",
		name(d.Mount), size(d.Free), size(d.Held), how)
}

// TooSlow says that a project gets no more checkpoints for a while.
func TooSlow(project string) string {
	return "safesh: " + name(project) + " is too slow to check around each line. For the next hour, " +
		"undo covers only what a line names there, what rm removes and what the watch sees.\n"
}

// Checkpointing is the progress of a checkpoint that a person waits for.
func Checkpointing(files int64, _ time.Duration) string {
	return "safesh: taking a checkpoint, " + count(files, "file") + " so far..."
}
