package report

import (
	"safesh/approval"
	"safesh/internal/agent/agents"
)

// HookFailed is the message with which a hook blocks on an error of its own.
func HookFailed(err error) string {
	return "safesh: the hook failed, so nothing was run and no files were deleted: " +
		clip(err.Error(), 1000) + "\n"
}

// HookAnswer frames the output of one of safesh's commands. A hook can hand it
// to the model only as the reason for a refusal.
func HookAnswer(output string, alone bool) string {
	if alone {
		return "safesh answered this itself; it is not an error.\n" + output
	}
	return "safesh answered this itself; the rest of the line was not run.\n" + output
}

// HookNeedsLiterals refuses a line that only the rm guard could review.
const HookNeedsLiterals = "safesh: " + nothingRun + "\n" +
	"  What this line deletes is known only once it runs, and a hook cannot review it then.\n" +
	"Repeat the rm with its paths written out. Do not use another deletion tool.\n"

// FileHookFailed is the message of a hook that keeps files, and blocks nothing.
func FileHookFailed(err error) string {
	return "safesh: nothing was kept for this tool: " + phrase(err.Error()) + "\n"
}

// HookKept tells the model how to undo a line whose files a hook has kept.
func HookKept(id string) string {
	return "safesh: the files that the review showed are kept. To bring them back: safesh undo " + id + "\n"
}

// HookNotKept says that only the rm guard can keep what an approved line deletes.
func HookNotKept(a *agents.Profile) string {
	return "safesh: the hook could not keep these files beforehand. They are deleted " + unlessRewritten(a)
}

// HookLate is the note on names that a review cannot show, under a hook.
func HookLate(late approval.Late, a *agents.Profile) string {
	switch {
	case late == 0:
		return ""
	case late == approval.LateKept || a.Hook.Answer == agents.NestedNoRewrite:
		return "What the line itself first puts at or below these names is deleted too, " + unlessRewritten(a)
	}
	return lateNote(late) + " That holds only if " + a.Title + " takes safesh's rewrite of the command.\n"
}

func unlessRewritten(a *agents.Profile) string {
	if a.Hook.Answer == agents.NestedNoRewrite {
		return "for good.\n"
	}
	return "and kept only if " + a.Title + " takes safesh's rewrite of the command.\n"
}
