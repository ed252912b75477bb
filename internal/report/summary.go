package report

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"safesh/approval"
	"safesh/internal/store"
	"safesh/internal/text"
	"safesh/snapshot"
)

// maxMessage keeps a message whole in every agent's view of the output.
const maxMessage = 4000

// Summary is what validate_rm prints: what would go, or why it cannot be shown.
func Summary(s approval.Summary, colour bool) (message string) {
	if !s.Approvable() {
		return notValidated(s)
	}
	// Long names leave room for fewer examples.
	pages := []page{{most: 12, width: 200}, {most: 5, width: 100}, {most: 2, width: 60}}
	if s.Own {
		pages = pages[1:2]
	}
	for _, p := range pages {
		p.Summary = s
		p.colour = colour
		if message = p.write(); len(message) < maxMessage {
			break
		}
	}
	return message
}

// Progress is the line that is shown, and overwritten, during a long walk.
func Progress(entries int64) string {
	return "safesh: " + number(entries) + " entries so far; Ctrl-C cancels"
}

type page struct {
	approval.Summary
	colour bool
	// most and width bound each list and each name.
	most, width int
	out         []string
}

func (p *page) paint(code, s string) string { return paint(s, code, p.colour) }

func (p *page) add(parts ...string) { p.out = append(p.out, strings.Join(parts, "")) }

// note adds an indented line, unless it is empty.
func (p *page) note(line string) {
	if line != "" {
		p.add("  ", line)
	}
}

func (p *page) name(path string) string { return text.Clip(text.Show(path), p.width) }

// short shows a path from the line's directory, if it lies there.
func (p *page) short(path string) string { return p.name(strings.TrimPrefix(path, p.Dir+"/")) }

func (p *page) write() string {
	if len(p.Roots) == 0 {
		p.add(p.paint(bold, fmt.Sprintf("safesh: request %s runs a command that needs review.", p.ID)))
	} else {
		p.add(p.paint(bold, fmt.Sprintf("safesh: request %s would delete %s, %s. Nothing is deleted yet.",
			p.ID, countAs(p.Tree.Counts.Total, "entry", "entries"), size(p.Tree.Bytes))))
	}
	if p.Inspected && !p.Own {
		p.add("  command  ", clip(p.Command, 3*p.width))
		p.add("  in       ", p.name(p.Dir))
	}
	for _, match := range head(p.Reviewed, 2) {
		p.add("  ", p.paint(red, ruleNote(match.Rule, match.Text)))
	}
	if len(p.Roots) > 0 {
		p.risk()
		p.targets()
		if !p.Own {
			p.contents()
		}
		p.undo()
	}
	switch {
	case p.Inspected:
	case p.State == approval.StateNeedsPerson:
		p.add("Not approved yet (needs_person). Ask a person to run `safesh review` in another terminal; once they approve, repeat the exact command.")
	default:
		left := duration(time.Until(p.Expires).Round(time.Second))
		p.add("Validated. If this is what you mean to happen, repeat the exact command once, within ", left, ":")
		if p.Midway {
			p.add("  the whole line that led to this rm; its earlier part will run again")
			p.add("If that must not happen, send the rm as a line of its own, for a new review.")
		} else {
			p.add("  ", clip(p.Command, 3*p.width))
		}
	}
	return strings.Join(p.out, "\n") + "\n"
}

func (p *page) risk() {
	groups := []struct {
		snapshot.Group
		one, many string
	}{
		{p.Risk.Repositories, "repository with unpushed work", "repositories with unpushed work"},
		{p.Risk.Modified, "modified file", "modified files"},
		{p.Risk.Untracked, "untracked file", "untracked files"},
		{p.Risk.Unversioned, "file outside any repository", "files outside any repository"},
		{p.Risk.Ignored, "ignored file", "ignored files"},
	}
	var found []string
	for _, group := range groups {
		if group.Count > 0 {
			examples := each(group.Examples, p.most, p.short)
			found = append(found, "  "+p.paint(yellow, countAs(group.Count, group.one, group.many))+": "+strings.Join(examples, ", "))
		}
	}
	switch {
	case p.Risk.Unknown != nil:
		p.add(p.paint(red, "What git cannot give back: unknown"), " (", clip(p.Risk.Unknown.Error(), p.width), ")")
	case found == nil && p.Tree.Generated > 0:
		p.add(p.paint(green, "What git cannot give back: no files, besides those that a tool regenerates."))
	case found == nil:
		p.add(p.paint(green, "What git cannot give back: no files."))
	default:
		p.add(p.paint(red, "What git cannot give back:"))
	}
	p.out = append(p.out, found...)
}

func (p *page) targets() {
	c := p.Tree.Counts
	kinds := count(c.Files, "file") + ", " + count(c.Dirs, "folder")
	if c.Symlinks > 0 {
		kinds += ", " + count(c.Symlinks, "link")
	}
	p.add(p.paint(bold, "Targets"), " (", kinds, more(", # other", c.Other), "):")
	for _, root := range head(p.Roots, p.most) {
		p.add("  ", p.name(root))
	}
	p.note(more("and # more", len(p.Roots)-p.most))
	p.note(unlessEmpty("not there, left out: ", text.Clip(leftOut(p.Missing, p.Unmatched), 2*p.width), ""))
	p.note(lateNote(p.Late))
	if p.Tree.Generated > 0 {
		p.add("  ", countAs(p.Tree.Generated, "entry is", "entries are"), " in folders that a tool regenerates")
	}
}

func (p *page) contents() {
	tree := p.Tree
	if len(tree.Largest) > 0 && tree.Largest[0].Bytes > 0 {
		p.add(p.paint(bold, "Largest folders:"))
		for _, folder := range head(tree.Largest, p.most) {
			const cells = 10
			filled := int((folder.Bytes*cells + tree.Bytes - 1) / tree.Bytes)
			p.add(fmt.Sprintf("  %s%s %10s  %s", strings.Repeat("#", filled), strings.Repeat(".", cells-filled), size(folder.Bytes), p.short(folder.Path)))
		}
	}
	if len(tree.Newest) > 0 {
		p.add(p.paint(bold, "Newest files:"))
		for _, file := range head(tree.Newest, p.most) {
			p.add(fmt.Sprintf("  %-14s %s", age(file.Modified), p.short(file.Path)))
		}
	}
	if tree.OutsideCount > 0 {
		p.add(p.paint(bold, "Links that lead outside"), " (", number(tree.OutsideCount), "; the link goes, what it leads to stays):")
		for _, link := range head(tree.Outside, p.most) {
			p.add("  ", p.short(link.Path), " -> ", p.name(link.Target))
		}
	}
	if inside := tree.Sample[min(len(p.Roots), len(tree.Sample)):]; len(inside) > 0 {
		shown := head(inside, p.most)
		p.add(p.paint(bold, "Inside:"))
		for _, path := range shown {
			p.add("  ", p.short(filepath.Clean(path)))
		}
		p.note(more("and # more", tree.Counts.Total-int64(len(p.Roots)+len(shown))))
	}
}

func (p *page) undo() {
	if p.NoUndo != nil {
		p.add(p.paint(red, "Undo: not possible"), ", because ", clip(p.NoUndo.Error(), 2*p.width), ".")
		return
	}
	span := duration(p.Keep)
	switch routine := p.Routine; {
	case p.Keep <= store.RoutineSpan:
	case len(routine) > 0 && len(routine) == len(p.Tree.Parts):
		span = duration(store.RoutineSpan) + ", as a tool's output"
	case len(routine) > 0, p.Tree.Generated > 0:
		span += " (a tool's output, such as an ignored build folder: " + duration(store.RoutineSpan) + ")"
	}
	p.add(p.paint(green, "Undo: possible"), " with `safesh undo`, for up to ", span, ".")
	if len(p.Reviewed) > 0 {
		p.out[len(p.out)-1] += " That covers only what rm removes."
	}
}

// duration writes 5m rather than 5m0s.
func duration(d time.Duration) string {
	if day := 24 * time.Hour; d > day && d%day == 0 {
		return number(int64(d/day)) + "d"
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

func age(t time.Time) string {
	switch since := time.Since(t); {
	case since < -time.Minute:
		return "in the future"
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return count(int(since/time.Minute), "minute") + " ago"
	case since < 48*time.Hour:
		return count(int(since/time.Hour), "hour") + " ago"
	default:
		return count(int(since/(24*time.Hour)), "day") + " ago"
	}
}

const newRequest = "Run the rm command again to get a new request."

func notValidated(s approval.Summary) string {
	if s.ID == "" {
		return "safesh: this session has no request to validate (" + string(s.State) + "). No files were deleted.\n" + newRequest + "\n"
	}
	out := fmt.Sprintf("safesh: request %s is not validated (%s)", name(string(s.ID)), s.State)
	cause, next := whyNotValidated(s)
	return out + unlessEmpty(": ", cause, "") + ". No files were deleted.\n" + next + "\n"
}

func whyNotValidated(s approval.Summary) (cause, next string) {
	switch s.State {
	case approval.StateUnknown:
		return "there is no such request", "Check the ID. " + newRequest
	case approval.StateExpired:
		return "the request has expired", newRequest
	case approval.StateConsumed:
		return "its one retry has been used", "If there is more to delete, run the rm command again to get a new request."
	case approval.StateForeign:
		return "the request belongs to another session", "Run the rm command in this session to get a request of its own."
	case approval.StateRejected:
		return rejection(*s.Rejection), "Leave the files alone, or ask them what to do instead. " + noOtherTool
	case approval.StateNoTargets:
		return "none of the targets exists",
			"Check the paths and the working directory. If there is nothing to delete, run the line without its rm."
	case approval.StateCancelled:
		return "the walk was cancelled", "To start it again: validate_rm " + string(s.ID)
	case approval.StateTooMany:
		if errors.Is(s.Err, snapshot.ErrWalkLimit) {
			return "the targets hold " + s.Err.Error(), "Ask a person to delete it outside safesh. Do not split the deletion into batches."
		}
		return "the targets hold more than " + countAs(s.MaxEntries, "entry", "entries") + " (max_entries)",
			"Ask a person to approve it with `safesh review` in another terminal, then repeat the exact command.\n" +
				"Do not split the deletion into batches. " + noOtherTool
	}
	switch {
	case s.Denial != nil:
		return "", strings.TrimSuffix(denialBody(*s.Denial), "\n")
	case errors.As(s.Err, new(approval.StoreError)):
		return phrase(s.Err.Error()),
			"Requests cannot be read or stored there. Mend the cause, or set SAFESH_STATE_DIR to a folder that works. " + newRequest
	}
	return phrase(s.Err.Error()), "Mend the cause, then: validate_rm " + string(s.ID)
}
