package report

import "safesh/internal/text"

// HookFailed is the message with which a hook blocks on an error of its own.
func HookFailed(err error) string {
	return "safesh: the hook failed, so nothing was run and no files were deleted: " +
		text.Clip(text.Escape(err.Error()), 1000) + "\n"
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
func HookNeedsLiterals() string {
	return "safesh: nothing was run and no files were deleted.\n" +
		"  What this line deletes is known only once it runs, and a hook cannot review it then.\n" +
		"Repeat the rm with its paths written out. Do not use another deletion tool.\n"
}
