package report

import (
	"fmt"
	"slices"
	"strings"

	"safesh/approval"
	"safesh/internal/text"
)

const nothingRun = "nothing was run and no files were deleted."

// Decision is the message for a line. For one that runs it is empty, unless the
// settings are broken.
func Decision(d approval.Decision) string {
	switch d.Verdict {
	case approval.Review:
		return review(d)
	case approval.Deny:
		return denial(d)
	}
	if d.Fault != nil {
		return "safesh: " + fault(d.Fault) + "\n"
	}
	return ""
}

// Verdict is the output of check.
func Verdict(d approval.Decision) string {
	out := string(d.Verdict) + unlessEmpty(": ", string(d.Reason), "") + "\n"
	if len(d.Roots) > 0 && d.Verdict == approval.Allow {
		out += "  deleted without review: " + names(d.Roots, 6) + "\n"
	}
	return out
}

func fault(err error) string {
	return "the settings are broken, so every recursive rm is refused until they are mended: " + phrase(err.Error())
}

// phrase shows running text from outside, shortened if it is long. No such text
// has a NUL, except where the gate has put one for a value that it does not know.
func phrase(s string) string {
	return clip(strings.ReplaceAll(s, "\x00", "$..."), 400)
}

func leftOut(missing, unmatched []string) string {
	return names(slices.Concat(missing, unmatched), 4)
}

// lateNote says what becomes of the names that a review cannot show.
func lateNote(late approval.Late) string {
	switch late {
	case approval.LateKept:
		return "What else the operands name by the time rm runs is deleted too, and kept for undo."
	case approval.LateRefused:
		return "If the operands name anything else by the time rm runs, it deletes nothing and fails."
	}
	return ""
}

// names shows the first few of a list on one line.
func names(list []string, most int) string {
	shown := each(list, most, func(item string) string { return text.Clip(text.Show(item), 100) })
	return strings.Join(shown, ", ") + more(", and # more", len(list)-most)
}

func opening(d approval.Decision) string {
	if d.Midway {
		return "safesh: this rm deleted no files. Any earlier part of the line has run."
	}
	return "safesh: " + nothingRun
}

// Declined follows any answer but yes.
func Declined(d approval.Decision) string { return opening(d) + "\n" }

func review(d approval.Decision) string {
	var out strings.Builder
	if d.ID == "" {
		out.WriteString("safesh: this line would be stopped for review.\n")
	} else {
		fmt.Fprintf(&out, "%s Next: validate_rm %s\n", opening(d), d.ID)
	}
	if d.Differs != nil {
		fmt.Fprintf(&out, "  %s\n", difference(*d.Differs))
	}
	label := "  rm -rf would remove  "
	if d.Unforced {
		label = "  rm -r would remove   "
	}
	const most = 6
	nextRow := "\n" + strings.Repeat(" ", len(label))
	roots := strings.Join(each(d.Roots, most, name), nextRow) + more(nextRow+"and # more", len(d.Roots)-most)
	out.WriteString(unlessEmpty(label, roots, "\n"))
	out.WriteString(unlessEmpty("  not there, left out  ", leftOut(d.Missing, d.Unmatched), "\n"))
	out.WriteString(unlessEmpty("  ", lateNote(d.Late), "\n"))
	for _, match := range head(d.Reviewed, 2) {
		fmt.Fprintf(&out, "  %s\n", ruleNote(match.Rule, match.Text))
	}
	if d.Fault != nil {
		fmt.Fprintf(&out, "  %s\n", fault(d.Fault))
	} else if len(d.Ignored) > 0 {
		fmt.Fprintf(&out, "  %s\n", text.Clip(phrase(d.Ignored[0].Error()), 200))
	}
	if d.Prose {
		out.WriteString(proseHint + "\n")
	}
	switch {
	case d.ID == "":
	case d.Fault != nil:
		fmt.Fprintf(&out, "Mend the settings, then: validate_rm %s\n", d.ID)
	case d.NeedsPerson:
		fmt.Fprintf(&out, "A person must approve this with `safesh review` in another terminal. To see where it stands: validate_rm %s\n", d.ID)
	default:
		out.WriteString("Going ahead takes two commands: the one below, and after it yours again, exactly as it was.\n")
		fmt.Fprintf(&out, "Read the summary first: validate_rm %s\n", d.ID)
	}
	return out.String()
}

func difference(d approval.Difference) string {
	var changes []string
	if len(d.Added) > 0 {
		changes = append(changes, "new: "+names(d.Added, 3))
	}
	if len(d.Removed) > 0 {
		changes = append(changes, "gone: "+names(d.Removed, 3))
	}
	switch d.Binding {
	case approval.BindingCommand:
		return "The command differs from the one that was validated: " + phrase(d.Was)
	case approval.BindingDir:
		return "The working directory differs from the one that was validated: " + name(d.Was)
	case approval.BindingSession:
		return "The validation of these files belongs to another session."
	case approval.BindingTime:
		return "The validation has expired."
	case approval.BindingPerson:
		return "The settings have changed since validation, and now ask for a person's approval."
	case approval.BindingRoots:
		return "The targets changed after validation; " + strings.Join(changes, "; ")
	case approval.BindingIdentity:
		return "The target changed after validation: " + name(d.Was) + " was replaced by another of that name."
	}
	switch {
	case d.Err != nil:
		return "The files changed after validation, or cannot be read: " + phrase(d.Err.Error())
	case len(changes) > 0:
		return "The files changed after validation; " + strings.Join(changes, "; ")
	}
	return fmt.Sprintf("The files changed after validation: %s had %s and has %s now, with other names or types.",
		name(d.Was), countAs(d.Before, "entry", "entries"), number(d.After))
}
