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
func Summary(s approval.Summary, colour bool) string {
	if !s.Approvable() {
		return notValidated(s)
	}
	if s.Own {
		return (&page{Summary: s, colour: colour, most: 5, width: 100}).write()
	}
	// Long names leave room for fewer examples.
	for _, p := range []page{{most: 12, width: 200}, {most: 5, width: 100}, {most: 2, width: 60}} {
		p.Summary = s
		p.colour = colour
		if message := p.write(); len(message) < maxMessage || p.most == 2 {
			return message
		}
	}
	return ""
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

const (
	bold   = "1"
	red    = "1;31"
	green  = "32"
	yellow = "33"
)

func (p *page) paint(code, s string) string { return paint(s, code, p.colour) }

func (p *page) add(parts ...string) { p.out = append(p.out, strings.Join(parts, "")) }

// short shows a path from the line's directory, if it lies there.
func (p *page) short(path string) string {
	if rest, ok := strings.CutPrefix(path, p.Dir+"/"); ok {
		path = rest
	}
	return text.Clip(text.Show(path), p.width)
}

func (p *page) write() string {
	tree := p.Tree
	if len(p.Roots) == 0 {
		p.add(p.paint(bold, fmt.Sprintf("safesh: request %s runs a command that needs review.", p.ID)))
	} else {
		p.add(p.paint(bold, fmt.Sprintf("safesh: request %s would delete %s, %s. Nothing is deleted yet.",
			p.ID, count(tree.Counts.Total, "entry", "entries"), size(tree.Bytes))))
	}
	short := p.Own
	if p.Inspected && !short {
		p.add("  command  ", text.Clip(text.Escape(p.Command), 3*p.width))
		p.add("  in       ", text.Clip(text.Show(p.Dir), p.width))
	}
	for _, match := range p.Reviewed[:min(len(p.Reviewed), 2)] {
		p.add("  ", p.paint(red, ruleNote(match.Rule, match.Text)))
	}
	if len(p.Roots) > 0 {
		p.risk()
		p.targets()
		if !short {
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
		p.add("  ", text.Clip(text.Escape(p.Command), 3*p.width))
		if p.Midway {
			p.out[len(p.out)-1] = "  the whole line that led to this rm; its earlier part will run again"
			p.add("If that must not happen, send the rm as a line of its own, for a new review.")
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
			var examples []string
			for _, path := range group.Examples[:min(len(group.Examples), p.most)] {
				examples = append(examples, p.short(path))
			}
			found = append(found, "  "+p.paint(yellow, count(group.Count, group.one, group.many))+": "+strings.Join(examples, ", "))
		}
	}
	switch {
	case p.Risk.Unknown != nil:
		p.add(p.paint(red, "What git cannot give back: unknown"), " (", text.Clip(text.Escape(p.Risk.Unknown.Error()), p.width), ")")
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
	kinds := []string{count(c.Files, "file", "files"), count(c.Dirs, "folder", "folders")}
	if c.Symlinks > 0 {
		kinds = append(kinds, count(c.Symlinks, "link", "links"))
	}
	if c.Other > 0 {
		kinds = append(kinds, number(c.Other)+" other")
	}
	p.add(p.paint(bold, "Targets"), " (", strings.Join(kinds, ", "), "):")
	for _, root := range p.Roots[:min(len(p.Roots), p.most)] {
		p.add("  ", text.Clip(text.Show(root), p.width))
	}
	if more := len(p.Roots) - p.most; more > 0 {
		p.add("  and ", number(int64(more)), " more")
	}
	if left := leftOut(p.Missing, p.Unmatched); left != "" {
		p.add("  not there, left out: ", text.Clip(left, 2*p.width))
	}
	if note := lateNote(p.Late); note != "" {
		p.add("  ", note)
	}
	if p.Tree.Generated > 0 {
		p.add("  ", count(p.Tree.Generated, "entry is", "entries are"), " in folders that a tool regenerates")
	}
}

func (p *page) contents() {
	tree := p.Tree
	if len(tree.Largest) > 0 && tree.Largest[0].Bytes > 0 {
		p.add(p.paint(bold, "Largest folders:"))
		for _, folder := range tree.Largest[:min(len(tree.Largest), p.most)] {
			const cells = 10
			filled := int((folder.Bytes*cells + tree.Bytes - 1) / tree.Bytes)
			p.add(fmt.Sprintf("  %s%s %10s  %s", strings.Repeat("#", filled), strings.Repeat(".", cells-filled), size(folder.Bytes), p.short(folder.Path)))
		}
	}
	if len(tree.Newest) > 0 {
		p.add(p.paint(bold, "Newest files:"))
		for _, file := range tree.Newest[:min(len(tree.Newest), p.most)] {
			p.add(fmt.Sprintf("  %-14s %s", age(file.Modified), p.short(file.Path)))
		}
	}
	if tree.OutsideCount > 0 {
		p.add(p.paint(bold, "Links that lead outside"), " (", number(tree.OutsideCount), "; the link goes, what it leads to stays):")
		for _, link := range tree.Outside[:min(len(tree.Outside), p.most)] {
			p.add("  ", p.short(link.Path), " -> ", text.Clip(text.Show(link.Target), p.width))
		}
	}
	if inside := tree.Sample[min(len(p.Roots), len(tree.Sample)):]; len(inside) > 0 {
		shown := inside[:min(len(inside), p.most)]
		p.add(p.paint(bold, "Inside:"))
		for _, path := range shown {
			p.add("  ", p.short(filepath.Clean(path)))
		}
		if more := tree.Counts.Total - int64(len(p.Roots)+len(shown)); more > 0 {
			p.add("  and ", number(more), " more")
		}
	}
}

func (p *page) undo() {
	if p.NoUndo != nil {
		p.add(p.paint(red, "Undo: not possible"), ", because ", text.Clip(text.Escape(p.NoUndo.Error()), 2*p.width), ".")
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
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

func age(t time.Time) string {
	switch since := time.Since(t); {
	case since < -time.Minute:
		return "in the future"
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return count(int64(since/time.Minute), "minute ago", "minutes ago")
	case since < 48*time.Hour:
		return count(int64(since/time.Hour), "hour ago", "hours ago")
	default:
		return count(int64(since/(24*time.Hour)), "day ago", "days ago")
	}
}

func notValidated(s approval.Summary) string {
	const again = "Run the rm command again to get a new request."
	if s.ID == "" {
		return "safesh: this session has no request to validate (" + string(s.State) + "). No files were deleted.\n" + again + "\n"
	}
	var cause, next string
	switch s.State {
	case approval.StateUnknown:
		cause = "there is no such request"
		next = "Check the ID. " + again
	case approval.StateExpired:
		cause = "the request has expired"
		next = again
	case approval.StateConsumed:
		cause = "its one retry has been used"
		next = "If there is more to delete, run the rm command again to get a new request."
	case approval.StateForeign:
		cause = "the request belongs to another session"
		next = "Run the rm command in this session to get a request of its own."
	case approval.StateRejected:
		cause = rejection(*s.Rejection)
		next = "Leave the files alone, or ask them what to do instead. " + noOtherTool
	case approval.StateNoTargets:
		cause = "none of the targets exists"
		next = "Check the paths and the working directory. If there is nothing to delete, run the line without its rm."
	case approval.StateCancelled:
		cause = "the walk was cancelled"
		next = "To start it again: validate_rm " + string(s.ID)
	case approval.StateTooMany:
		cause = "the targets hold more than " + count(s.MaxEntries, "entry", "entries") + " (max_entries)"
		next = "Ask a person to approve it with `safesh review` in another terminal, then repeat the exact command.\n" +
			"Do not split the deletion into batches. " + noOtherTool
		if errors.Is(s.Err, snapshot.ErrWalkLimit) {
			cause = "the targets hold " + s.Err.Error()
			next = "Ask a person to delete it outside safesh. Do not split the deletion into batches."
		}
	default:
		if s.Denial != nil {
			return fmt.Sprintf("safesh: request %s is not validated (%s). No files were deleted.\n%s", name(string(s.ID)), s.State, denialBody(*s.Denial))
		}
		cause = phrase(s.Err.Error())
		next = "Mend the cause, then: validate_rm " + string(s.ID)
		if errors.As(s.Err, new(approval.StoreError)) {
			next = "Requests cannot be read or stored there. Mend the cause, or set SAFESH_STATE_DIR to a folder that works. " + again
		}
	}
	return fmt.Sprintf("safesh: request %s is not validated (%s): %s. No files were deleted.\n%s\n", name(string(s.ID)), s.State, cause, next)
}
